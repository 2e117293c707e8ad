import assert from "node:assert/strict";
import { SCOPE, template, uuid } from "../support/simulator/declarations";
import { Simulator } from "../support/simulator/simulator";

describe("creating and adopting a template", () => {
  it("names it after the project, stack and resource, for good", async () => {
    const sim = new Simulator();
    await sim.up([template(SCOPE)]);
    assert.equal(sim.template("t").name, "test-dev-t");
    await sim.fails(
      [template({ ...SCOPE, templateName: "Other" })],
      /nothing can rename a template\. Write "test-dev-t"/,
    );
  });

  it("sends only what differs, and always the passwords", async () => {
    const sim = new Simulator();
    const held = sim.portal.addTemplate("Old", {
      op_param_min_scope: "10.0.0.1",
      op_name: "same",
      passwords_to_spray: ["p"],
    });
    const { forms } = await sim.up([
      template({
        uuid: held.uuid,
        ...SCOPE,
        opName: "same",
        passwordsToSpray: ["p"],
        featureFlags: { udp_scan: true },
      }),
    ]);
    assert.deepEqual(forms, [
      { op_param_max_scope: "10.0.0.0/24", op_param_min_scope: null, passwords_to_spray: ["p"] },
    ]);
    assert.ok(sim.sandbox.requests.every(({ query }) => !query?.includes("passwords_to_spray")));
  });

  it("needs a uuid, sends all that is declared and finds no drift where templates cannot be read", async () => {
    const sim = new Simulator({ dialect: "spec" });
    await sim.fails([template(SCOPE)], /no operation to create a template.*give its uuid/, { preview: true });
    const held = sim.portal.addTemplate("Old", { op_name: "same" });
    assert.deepEqual((await sim.up([template({ uuid: held.uuid, opName: "same" })])).forms, [
      { op_name: "same" },
    ]);
    assert.deepEqual(sim.warnings, [
      "This service cannot read templates, so refresh keeps their state and finds no drift. [service-limit]",
    ]);
  });

  it("refuses two resources with one uuid, a wrong name and an unknown uuid", async () => {
    const sim = new Simulator();
    const { uuid: held } = sim.portal.addTemplate("Old");
    await sim.fails(
      [template({ uuid: held }, "a"), template({ uuid: held }, "b")],
      /uuid: names the template that .*::a manages too/,
      { preview: true },
    );
    await sim.fails(
      [template({ uuid: held, templateName: "New" })],
      /templateName: is not the template's name/,
    );
    await sim.fails([template({ uuid: uuid(9) })], /is not a template that this key can see/);
    assert.deepEqual(sim.sandbox.mutations, []);
  });

  it("replaces when the uuid changes, and leaves the first template as it is", async () => {
    const sim = new Simulator();
    const [first, second] = ["A", "B"].map((name) => sim.portal.addTemplate(name));
    await sim.up([template({ uuid: first.uuid, opName: "x" })]);
    assert.deepEqual((await sim.up([template({ uuid: second.uuid, opName: "x" })])).changes, ["replace t"]);
    assert.deepEqual([first.form.op_name, second.form.op_name], ["x", "x"]);
  });

  it("adopts a namesake that has the declared values, and never overwrites another", async () => {
    const sim = new Simulator();
    const held = sim.portal.addTemplate("test-dev-t", { op_name: "theirs" });
    await sim.fails(
      [template({ opName: "ours" })],
      new RegExp(`already taken by the template ${held.uuid}, which differs in opName`),
    );
    assert.deepEqual((await sim.up([template({ opName: "theirs" })])).sent, []);
    assert.equal(sim.outputs("t").uuid, held.uuid);
    assert.deepEqual(sim.sandbox.mutations, []);
  });

  it("refuses a name that differs from another's only in case or outer spaces", async () => {
    for (const taken of ["Test-Dev-T", " test-dev-t "]) {
      const sim = new Simulator();
      sim.portal.addTemplate(taken, { op_name: "theirs" });
      await sim.fails([template({ opName: "ours" })], /templateName: /);
      assert.deepEqual(sim.sandbox.mutations, []);
    }
  });

  for (const reply of ["reset", "html-504", "error-500", "redirect"] as const) {
    it(`makes one template when the reply to save_op_template is a ${reply}`, async () => {
      const sim = new Simulator({
        faults: [{ operation: "save_op_template", reply, takesEffect: true }],
        quirks: { duplicatesNames: true },
      });
      assert.deepEqual((await sim.up([template(SCOPE)])).operations, ["save_op_template"]);
      assert.equal(sim.portal.templates.length, 2);
    });
  }
});

describe("refreshing and deleting a template", () => {
  let sim: Simulator;
  const args = { ...SCOPE, opName: "ours", passwordsToSpray: ["p"], featureFlags: { zerologon: false } };
  beforeEach(async () => {
    sim = new Simulator();
    await sim.up([template(args)]);
  });

  it("restores just the declared values that the portal changed, and passwords are not drift", async () => {
    const edits = {
      op_param_max_scope: null,
      op_param_min_scope: "10.9.9.9",
      passwords_to_spray: ["other"],
      feature_flags: { zerologon: true, bluekeep: true },
    };
    sim.portal.editTemplate(sim.template("t").uuid, edits);
    await sim.refresh();
    const restored = {
      op_param_max_scope: "10.0.0.0/24",
      op_param_min_scope: null,
      feature_flags: [{ name: "zerologon", value: false }],
    };
    assert.deepEqual((await sim.up([template(args)])).forms, [restored]);
  });

  it("hands an ignored value to the portal, even one that code could not have written", async () => {
    sim.portal.editTemplate(sim.template("t").uuid, { op_param_max_scope: "db01.corp,10.0.0.5/24" });
    await sim.refresh();
    assert.deepEqual((await sim.up([template(args, "t", { ignoreChanges: ["opParamMaxScope"] })])).sent, []);
  });

  for (const missingTemplate of ["403", "404", "null"] as const) {
    it(`drops a template that the lists confirm is gone (${missingTemplate}), and makes it again`, async () => {
      sim.sandbox.quirks.missingTemplate = missingTemplate;
      sim.portal.deleteTemplate(sim.template("t").uuid);
      await sim.refresh();
      assert.equal(sim.state.size, 0);
      assert.deepEqual((await sim.up([template(args)])).operations, ["save_op_template"]);
    });
  }

  it("keeps it when the key is another company's, or too weak", async () => {
    sim.env.PENTEST_API_KEY = sim.portal.addKey("User", "Other Ltd.");
    assert.match(
      (await sim.refresh()).error,
      /belongs to "Sandbox Inc\.", and this key is for "Other Ltd\.", so it stays in state/,
    );
    sim.env.PENTEST_API_KEY = sim.portal.addKey("Runner");
    assert.match((await sim.refresh()).error, /\[403\]/);
    assert.equal(sim.state.size, 1);
  });

  it("refreshes and previews with a Read-only key, which cannot apply", async () => {
    sim.env.PENTEST_API_KEY = sim.sandbox.readOnlyKey;
    assert.equal((await sim.refresh()).error, undefined);
    assert.deepEqual((await sim.preview([template({ ...args, opName: "new" })])).changes, ["update t"]);
    await sim.fails([template({ ...args, opName: "new" })], /a Read-only key cannot write/);
  });

  it("forgets a deleted template, and says that it remains", async () => {
    assert.deepEqual((await sim.up([])).sent, []);
    assert.equal(sim.portal.templates.length, 2);
    assert.match(sim.warnings.join(), /It remains in the portal/);
  });

  it("refuses state of a later format, and damaged state", async () => {
    sim.state.get("t").outputs.formatVersion = 2;
    assert.match((await sim.refresh()).error, /has format 2, and this release reads up to 1\. Upgrade/);
    sim.state.get("t").outputs = { formatVersion: 1 };
    assert.match((await sim.refresh()).error, /state is damaged/);
  });
});
