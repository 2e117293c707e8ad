import assert from "node:assert/strict";
import { type Sandbox, startSandbox } from "../../sandbox";
import * as pentest from "../../sdk";
import { uuid } from "../support/simulator/declarations";

describe("a look-up", () => {
  let sandbox: Sandbox;
  let connection: pentest.Connection;
  before(async () => {
    sandbox = await startSandbox({ dialect: "product", now: () => Date.UTC(2026, 0, 1) });
    connection = { baseUrl: sandbox.baseUrl, apiKey: sandbox.readOnlyKey };
    for (let at = 0; at < 230; at++) sandbox.portal.addOp({ op_name: `op ${String(at).padStart(3, "0")}` });
    for (const done of sandbox.portal.ops.slice(0, 3)) done.finish();
  });
  after(() => sandbox.close());
  afterEach(() => assert.deepEqual(sandbox.mutations, []));

  it("reads one pentest, with its times in UTC and Agent for the product's name", async () => {
    const { id: opId } = sandbox.portal.ops[0];
    const at = "2026-01-01T00:00:00Z";
    const times = { scheduledAt: at, launchedAt: at, completedAt: at, etlCompletedAt: at };
    assert.deepEqual(await pentest.getPentest({ opId, connection }), {
      opId,
      opType: "Agent",
      name: "op 000",
      state: "done",
      hostsCount: 12,
      weaknessesCount: 4,
      ...times,
    });
    await assert.rejects(pentest.getPentest({ opId: uuid(1), connection }), /getPentest: .* has no pentest/);
  });

  it("filters, sorts and searches over all pages, without order_by", async () => {
    const names = async (query: pentest.GetPentestsArgs) =>
      (await pentest.getPentests({ ...query, connection })).map(({ name }) => name);
    assert.equal((await names({ filters: [{ field: "opType", values: ["Agent"] }] })).length, 230);
    assert.deepEqual(
      await names({
        filters: [{ field: "hostsCount", greaterThan: 11, lessThanOrEqual: 12 }],
        sort: [{ field: "name" }],
      }),
      ["op 000", "op 001", "op 002"],
    );
    assert.deepEqual(
      await names({
        filters: [
          { field: "completedAt", isNull: false },
          { field: "name", notValues: ["op 001"] },
        ],
      }),
      ["op 002", "op 000"],
    );
    assert.deepEqual(
      await names({
        filters: [
          { field: "name", lessThan: "op 001" },
          { field: "name", greaterThanOrEqual: "op 229" },
        ],
        filterMode: "OR",
      }),
      ["op 229", "op 000"],
    );
    assert.deepEqual(
      await names({
        search: "op 11",
        sort: [{ field: "hostsCount", order: "DESC", nullsFirst: true }],
        limit: 2,
      }),
      ["op 119", "op 118"],
    );
    assert.ok(sandbox.requests.every(({ variables }) => !("order_by" in Object(variables.page_input))));
  });

  it("lists weaknesses with their hosts", async () => {
    const found = await pentest.getWeaknesses({
      opId: sandbox.portal.ops[0].id,
      filters: [{ field: "severity", values: ["HIGH"] }],
      connection,
    });
    assert.deepEqual(
      found.map(({ vulnId, affectedHost }) => [vulnId, affectedHost.ip]),
      [
        ["SANDBOX-001", "192.0.2.10"],
        ["SANDBOX-001", "192.0.2.11"],
      ],
    );
  });

  it("reads a template by uuid or name, without passwords", async () => {
    const held = sandbox.portal.addTemplate("DMZ", {
      op_param_max_scope: "10.0.0.0/24",
      passwords_to_spray: ["hunter2"],
    });
    const found = await pentest.getOpTemplate({ name: "DMZ", connection });
    assert.deepEqual(found, await pentest.getOpTemplate({ uuid: held.uuid, connection }));
    assert.deepEqual([found.uuid, found.scheduleOpForm.opParamMaxScope], [held.uuid, ["10.0.0.0/24"]]);
    assert.doesNotMatch(JSON.stringify(found), /hunter2/);
    await assert.rejects(pentest.getOpTemplate({ connection }), /Give either uuid or name/);
  });

  it("lists flags and names the user", async () => {
    const { type, risk } = (await pentest.getFeatureFlags({ connection })).find(
      ({ name }) => name === "scan_rate",
    );
    assert.deepEqual(
      [type, risk, (await pentest.getSessionUser({ connection })).companyName],
      ["float", "low", "Sandbox Inc."],
    );
  });

  it("finds a Runner or an asset group by name, and refuses to guess", async () => {
    for (let at = 0; at < 120; at++) sandbox.portal.addAssetGroup(`Group ${at}`);
    assert.equal(
      (await pentest.getAssetGroup({ name: "Group 119", connection })).uuid,
      sandbox.portal.assetGroups.at(-1).uuid,
    );
    assert.equal(
      (await pentest.getRunner({ name: "sandbox-runner", connection })).uuid,
      sandbox.portal.runners[0].uuid,
    );
    await assert.rejects(
      pentest.getAssetGroup({ name: "public website", connection }),
      /Did you mean Public websites\?/,
    );
    const twin = sandbox.portal.addRunner("sandbox-runner");
    await assert.rejects(
      pentest.getRunner({ name: "sandbox-runner", connection }),
      new RegExp(`2 Runners are called "sandbox-runner" .*${twin.uuid}`),
    );
  });

  it("refuses misspelt arguments, which would match everything", async () => {
    await assert.rejects(
      pentest.getPentests({ filter: [], connection } as never),
      /filter: is not a known name\. Did you mean filters\?/,
    );
    await assert.rejects(
      pentest.getPentests({ filters: [{ field: "state", value: ["done"] }], connection } as never),
      /filters\[0\]: is not valid \(Unrecognized key: "value"\)/,
    );
  });

  it("has an Output twin", () => {
    const plain = Object.keys(pentest).filter((name) => name.startsWith("get") && !name.endsWith("Output"));
    assert.equal(plain.length, 8);
    for (const name of plain) assert.equal(typeof Reflect.get(pentest, `${name}Output`), "function", name);
  });
});
