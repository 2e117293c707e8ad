import assert from "node:assert/strict";
import { listAssetGroups } from "../../provider/api/operations/account";
import { getCatalogue } from "../../provider/api/operations/catalogue";
import { findPentest, listPentests } from "../../provider/api/operations/pentests";
import { cachedTemplateListing, findCachedTemplate } from "../../provider/api/operations/templateCache";
import { findTemplate, templateNameListing } from "../../provider/api/operations/templates";
import { listWeaknesses } from "../../provider/api/operations/weaknesses";
import { World } from "../support/simulator/world";

describe("pages that come in no order of their own", () => {
  it("lose no pentest, weakness or asset group, whatever the user sorts by", async () => {
    const finding = { vulnId: "V", name: "n", severity: "LOW", score: 1, ip: "192.0.2.1" };
    const world = new World({ quirks: { unstablePages: true }, findings: Array(250).fill(finding) });
    for (let at = 0; at < 250; at++) {
      world.portal.addOp().finish();
      world.portal.addAssetGroup("same");
    }
    const service = await world.service();
    for (const query of [{}, { sort: [{ field: "name" }] }]) {
      assert.equal((await listPentests(service, query)).length, 250);
      assert.equal((await listWeaknesses(service, world.portal.ops[0].id, query)).length, 250);
    }
    assert.equal((await listAssetGroups(service)).length, 251);
  });

  it("are sorted by the user's criteria first, and by none twice", async () => {
    const world = new World();
    await listPentests(await world.service(), { sort: [{ field: "scheduledAt", order: "ASC" }] });
    assert.deepEqual(Object(world.sandbox.requests.at(-1).variables.page_input).sort_inputs, [
      { order_by: "scheduled_at", sort_order: "ASC" },
      { order_by: "op_id" },
    ]);
  });
});

describe("a pentest's scopes", () => {
  for (const [dialect, expected] of [
    ["full", [["10.0.0.0/24", "10.0.2.0/24"], undefined, ["10.0.0.9"]]],
    ["spec", [undefined, undefined, undefined]],
  ] as const) {
    it(`are read as far as the ${dialect} dialect shows them`, async () => {
      const world = new World({ dialect });
      const form = { op_param_max_scope: "10.0.0.0/24,10.0.2.0/24", op_param_blacklist: "10.0.0.9" };
      const found = await findPentest(await world.service(), world.portal.addOp(form).id);
      assert.deepEqual([found.maxScope, found.minScope, found.excludeScope], expected);
    });
  }
});

describe("an op type that the service refuses to list", () => {
  async function refusing() {
    const world = new World({ quirks: { unlistedTypes: ["Phishing"] } });
    const hidden = world.portal.addTemplate("Hidden", { op_type: "Phishing" });
    return { world, hidden, service: await world.service() };
  }

  it("is named, and the other types are listed", async () => {
    const { service } = await refusing();
    for (const { templates, unlisted } of [
      await templateNameListing(service),
      await cachedTemplateListing(service),
    ])
      assert.deepEqual([templates.map(({ name }) => name), unlisted], [["Default"], ["Phishing"]]);
    assert.equal(Object.keys(await getCatalogue(service)).length, 60);
  });

  it("is not asked for again", async () => {
    const { world, service } = await refusing();
    await templateNameListing(service);
    const before = world.count("op_templates");
    assert.deepEqual((await templateNameListing(service)).unlisted, ["Phishing"]);
    assert.equal(world.count("op_templates"), before + 1);
  });

  it("does not hide a template that is asked for by uuid", async () => {
    const { service, hidden } = await refusing();
    assert.equal((await findCachedTemplate(service, hidden.uuid)).template.name, "Hidden");
  });

  it("is never proof that a template is gone", async () => {
    const { world, service, hidden } = await refusing();
    world.sandbox.addFault({ operation: "op_template", reply: "forbidden", times: 2 });
    for (const lastOpType of [undefined, "Phishing"])
      await assert.rejects(findTemplate(service, hidden.uuid, lastOpType), /may still exist.*type Phishing/);
  });

  it("leaves no doubt about a template of a type that is listed", async () => {
    const { world, service } = await refusing();
    const { uuid } = world.portal.templates.shift();
    assert.equal(await findTemplate(service, uuid, "Agent"), undefined);
  });

  it("is an error if no type can be listed", async () => {
    const world = new World({ faults: [{ operation: "op_templates", reply: "forbidden", times: 99 }] });
    await assert.rejects(templateNameListing(await world.service()), /op_templates failed.*\[403\]/);
  });

  it("is said by export, in the program too, and by doctor", async () => {
    const { world } = await refusing();
    const exported = await world.command(["export", "--include-default"]);
    assert.equal(exported.code, 0);
    assert.match(exported.stdout, /templateName: "Default"/);
    for (const text of [exported.stdout, exported.stderr, (await world.command(["doctor"])).stdout])
      assert.match(text, /refused to list its templates of type Phishing/);
  });
});

describe("a refresh", () => {
  async function account() {
    const world = new World();
    const made = Array.from({ length: 200 }, (_, at) => world.portal.addTemplate(`site ${at}`));
    const service = await world.service();
    const read = async ({ uuid, name }) =>
      assert.equal((await findCachedTemplate(service, uuid)).template.name, name);
    return { requests: world.sandbox.requests, made, read };
  }

  it("of many templates takes three requests", async () => {
    const { requests, made, read } = await account();
    await Promise.all(made.map(read));
    assert.equal(requests.length, 3);
  });

  it("of many, one after another, turns to the list after the third", async () => {
    const { requests, made, read } = await account();
    for (const template of made) await read(template);
    assert.equal(requests.length, 7);
  });

  it("of a few templates does not read all the others", async () => {
    const { requests, made, read } = await account();
    await Promise.all(made.slice(0, 3).map(read));
    assert.deepEqual(
      requests
        .slice(2)
        .map(({ operation }) => operation)
        .sort(),
      ["op_template", "op_template", "op_template", "session_user_account"],
    );
  });
});
