import assert from "node:assert/strict";
import { closeStacks, Stack } from "../support/engine/stack";

const OP_URN = "urn:pulumi:dev::test::pulumi-nodejs:dynamic/pentest:Op::o";
const launch = (args = "", name = "o") =>
  `new pentest.Op("${name}", { opParamMaxScope: ["10.0.0.0/24"], ${args} });`;
const liveIds = (stack: Stack) => stack.sandbox.portal.liveOps.map(({ id }) => id).sort();
const opIds = async (stack: Stack) =>
  (await stack.resources())
    .filter(({ type }) => type.endsWith(":Op"))
    .map(({ id }) => id)
    .sort();

describe("Op on the real engine", () => {
  afterEach(closeStacks);

  it("has one live op for each declaration, whatever becomes of the reply, and through --replace", async () => {
    const replies = ["reset", "html-504", "error-500", "redirect", "data-with-errors"] as const;
    let mostLive = 0;
    const stack = await Stack.open({
      faults: replies.map((reply) => ({ operation: "create_op", reply, takesEffect: true })),
      quirks: { bareOpReply: true, searchFindsNothing: true },
      cancelMs: 2000,
      onRequest: () => (mostLive = Math.max(mostLive, stack.sandbox.portal.liveOps.length)),
    });
    // Five meet a fault and two get a reply with only the id. The last two share a name.
    stack.program(`${[...replies, "o"].map((name) => launch("", name)).join("\n")}
      const parent = new pulumi.ComponentResource("test:index:Site", "site");
      new pentest.Op("o", { opParamMaxScope: ["10.0.0.0/24"] }, { parent });`);
    assert.deepEqual((await stack.up()).operations, Array(7).fill("create_op"));
    assert.deepEqual((await stack.up("--replace", OP_URN)).operations, ["cancel_op", "create_op"]);
    assert.deepEqual(await opIds(stack), liveIds(stack));
    assert.equal(mostLive, 7);

    assert.deepEqual((await stack.destroy()).operations, Array(7).fill("cancel_op"));
    assert.deepEqual(liveIds(stack), []);
  });

  it("after kill -9, refuses other triggers and adopts the same ones, behind 250 newer ops", async () => {
    const stack = await Stack.open();
    stack.program(launch('triggers: ["v1"]'));
    assert.equal((await stack.tryUp({ killAt: ({ operation }) => operation === "create_op" })).code, null);
    const [orphan] = stack.sandbox.portal.ops;
    for (let count = 0; count < 250; count++) stack.sandbox.portal.addOp({ op_name: `Newer ${count}` });

    stack.program(launch('triggers: ["v2"]'));
    const { output } = await stack.upFails();
    assert.ok(output.includes(`already has a live pentest with other inputs (${orphan.id})`), output);

    stack.program(launch('triggers: ["v1"]'));
    assert.match((await stack.up()).output, /Adopted the live pentest/);
    assert.deepEqual(await opIds(stack), [orphan.id]);
    assert.equal(stack.sandbox.mutations.length, 1);
  });

  it("is not launched again by a recreated or replaced template, an alias, a 403 or a service that forgets it", async () => {
    const stack = await Stack.open();
    const { portal } = stack.sandbox;
    const program = (name: string, aliases = "") => `
      const t = new pentest.OpTemplate("t", { opParamMaxScope: ["10.0.0.0/24"] }, { deleteBeforeReplace: true });
      new pentest.Op("${name}", { template: t, triggers: [new Date(0)] }, { aliases: [${aliases}] });`;
    stack.program(program("o"));
    await stack.up();
    portal.deleteTemplate(portal.templates[1].uuid);
    assert.deepEqual(
      (await stack.preview("--refresh")).changes.filter((change) => change.endsWith(" o")),
      ["update o"],
    );
    assert.deepEqual((await stack.up("--refresh")).operations, ["save_op_template"]);

    stack.program(program("renamed", '{ name: "o" }'));
    assert.deepEqual((await stack.up("--replace", OP_URN.replace("Op::o", "OpTemplate::t"))).sent, []);
    assert.deepEqual(await opIds(stack), [portal.ops[0].id]);

    stack.sandbox.addFault({ reply: "forbidden", skip: 2, times: Number.POSITIVE_INFINITY });
    const refused = await stack.fails("refresh", "--yes", "--skip-preview");
    assert.match(refused.output, /\[403\] You are not authorized/);
    stack.sandbox.clearFaults();
    portal.deleteOp(portal.ops[0].id);
    assert.match((await stack.refresh()).output, /It stays in state, so that it is not launched again/);
    await stack.upAgain();
  });
});
