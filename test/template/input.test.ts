import assert from "node:assert/strict";
import { UNKNOWN } from "../../provider/common/values";
import { op, SCOPE, secret, template, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("bad input", () => {
  const CASES: [object, RegExp][] = [
    [{ maxScope: ["10.0.0.0/24"] }, /maxScope: is not a known name\. Did you mean opParamMaxScope\?/],
    [{ op_param_max_scope: "10.0.0.1" }, /Did you mean opParamMaxScope\?/],
    [{ opParamMaxScope: [] }, /opParamMaxScope: is empty/],
    [{ opParamMinScope: "" }, /opParamMinScope: is empty/],
    [{ ...SCOPE, opParamMinScope: "10.0.0.1" }, /opParamMinScope: cannot be set with opParamMaxScope/],
    [{ ...SCOPE, intelligentScope: true }, /intelligentScope: cannot be set with opParamMaxScope/],
    [
      { opType: "ExternalAttack", assetGroupUuid: uuid(1), inventoryOpScopeUuids: [uuid(2)] },
      /cannot be set with assetGroupUuid/,
    ],
    [{ opType: "ExternalAttack" }, /assetGroupUuid: is missing/],
    [{ opType: "ExternalAttack", assetGroupUuid: "Public websites" }, /Give a UUID, not a name/],
    [
      { opType: "ExternalAttack", assetGroupUuid: uuid(1), ...SCOPE },
      /opParamMaxScope: does not apply to the op type ExternalAttack/,
    ],
    [{ ...SCOPE, opType: "K8sPentest" }, /k8sDeployment: must be true/],
    [
      { ...SCOPE, opType: "Phising" },
      /opType: "Phising" is not an op type of this service\. Did you mean Phishing\?/,
    ],
    [{ ...SCOPE, opType: "Scout" }, /is this service's name for the internal type\. Write Agent\./],
    [{ ...SCOPE, awsAccountIds: [123456789012] }, /awsAccountIds\[0\]: 123456789012 is not valid here/],
    [{ ...SCOPE, minimumRunTime: 9, maximumRunTime: 8 }, /minimumRunTime: is more than maximumRunTime/],
    [
      { ...SCOPE, maximumRunTime: "60" },
      /maximumRunTime: "60" is not valid here\. Give a whole number of minutes/,
    ],
    [{ ...SCOPE, gitAccounts: [{ name: "a b", source: "GitHub" }] }, /gitAccounts\[0\]\.name/],
    [
      { ...SCOPE, featureFlags: { zerologon: "false" } },
      /featureFlags\.zerologon: has the wrong type.*true or false, without quotes/,
    ],
    [{ ...SCOPE, featureFlags: { spray_attempts: 1.5 } }, /Give a whole number/],
    [{ ...SCOPE, featureFlags: { zerologn: UNKNOWN } }, /Did you mean zerologon\?/],
    [{ opParamMaxScope: [UNKNOWN, "10.1"] }, /"10\.1" is not an address/],
    [{ ...SCOPE, azureRoleName: "x" }, /azureRoleName: is not offered by this service/],
    [
      { ...SCOPE, passwordsToSpray: "hunter2" },
      /^passwordsToSpray: a secret value is not valid here\. Give a list of strings\.$/,
    ],
    [
      { opParamMaxScope: secret("10.9.9.9/24") },
      /^opParamMaxScope: a secret value has host bits set\.[^9]*$/,
    ],
    [{ ...SCOPE, "x\u001b[2J": 1 }, /^x\\u001b\[2J: is not a known name/],
    [{ ...SCOPE, connection: { baseUrl: "http://service.example/v1" } }, /plain http is for loopback only/],
    [{ ...SCOPE, connection: { baseUrl: "https://service.example" } }, /does not end in \/v1/],
    [
      { ...SCOPE, connection: { apikey: "k" } },
      /connection\.apikey: is not a known name\. Did you mean apiKey\?/,
    ],
  ];
  for (const [args, message] of CASES) {
    it(`fails the preview of both resources: ${message.source}`, async () => {
      const sim = new Simulator({ dialect: "product", quirks: { withoutFields: ["azure_role_name"] } });
      for (const declare of [template, op]) await sim.fails([declare(args)], message, { preview: true });
      assert.deepEqual(sim.sandbox.mutations, []);
    });
  }

  it("checks at apply what a preview could not know", async () => {
    const sim = new Simulator();
    await sim.preview([op({ opType: UNKNOWN, opParamMaxScope: UNKNOWN, featureFlags: UNKNOWN })]);
    assert.deepEqual((await sim.fails([op({ opParamMaxScope: "" })], /is empty/)).sent, []);
  });

  it("refuses a misspelt config key", async () => {
    const sim = new Simulator();
    sim.config = { guardrail: "x" };
    await sim.fails([template(SCOPE)], /pentest:guardrail: is not a known name\. Did you mean guardrails\?/);
  });

  it("puts nothing of the service's into inputs", async () => {
    const [online, offline] = [new Simulator(), new Simulator()];
    offline.env.PENTEST_API_KEY = undefined;
    const program = [template({ ...SCOPE, featureFlags: { scan_rate: 2 } }), op(SCOPE)];
    assert.deepEqual((await online.preview(program)).steps, (await offline.preview(program)).steps);
  });
});

describe("the connection", () => {
  const program = (connection) => {
    const t = template({ ...SCOPE, connection });
    return [t, op({ template: t })];
  };

  it("never falls back from an unset apiKeyEnv", async () => {
    const sim = new Simulator();
    await sim.fails(program({ apiKeyEnv: "EU_KEY" }), /the variable EU_KEY is not set/);
    assert.deepEqual(sim.sandbox.requests, []);
  });

  it("takes a new key as an update that sends nothing", async () => {
    const sim = new Simulator();
    await sim.up(program({ apiKey: sim.sandbox.apiKey }));
    const apiKey = sim.portal.addKey();
    sim.portal.keys.delete(sim.sandbox.apiKey);
    const { changes, sent } = await sim.up(program({ apiKey }));
    assert.deepEqual([changes, sent], [["update t", "update o"], []]);
    assert.deepEqual((await sim.up([])).operations, ["cancel_op"]);
  });

  it("refreshes and destroys at the base URL in state, and refuses a new one that lacks the object", async () => {
    const sim = new Simulator();
    await sim.up(program({}));
    const other = sim.addRegion();
    await sim.fails(
      program({ baseUrl: other.baseUrl, apiKey: other.apiKey }),
      /is not a template that this key can see at/,
    );
    sim.env.PENTEST_BASE_URL = other.baseUrl;
    assert.equal((await sim.refresh()).error, undefined);
    assert.deepEqual((await sim.up([])).operations, ["cancel_op"]);
    assert.deepEqual(other.mutations, []);
  });

  it("moves to a new base URL that knows the objects, without a mutation", async () => {
    const sim = new Simulator();
    await sim.up(program({}));
    const other = sim.addRegion();
    Object.assign(other.portal, { templates: sim.portal.templates, ops: sim.portal.ops });
    await sim.up(program({ baseUrl: other.baseUrl, apiKey: other.apiKey }));
    assert.deepEqual([other.mutations, sim.outputs("o").connection.baseUrl], [[], other.baseUrl]);
  });
});
