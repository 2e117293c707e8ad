// The sandbox against the specification, with plain requests: none of our client is involved.
import assert from "node:assert/strict";
import { type Sandbox, startSandbox } from "../../sandbox";

describe("the sandbox", () => {
  let sandbox: Sandbox;
  let now = 0;
  const post = async (path: string, body: object, headers = {}) => {
    const response = await fetch(sandbox.baseUrl + path, {
      method: "POST",
      body: JSON.stringify(body),
      headers,
    });
    return { status: response.status, ...Object(await response.json()) };
  };
  const signIn = async (key = sandbox.apiKey) => {
    const { token } = await post("/auth", { key });
    return (query: string) => post("/graphql", { query }, { authorization: `Bearer ${token}` });
  };
  beforeEach(async () => {
    sandbox = await startSandbox({ dialect: "spec", now: () => now });
  });
  afterEach(() => sandbox.close());

  it("answers hello and graphql_def without a token, and nothing else", async () => {
    const { data } = await post("/graphql", {
      query: '{ hello graphql_def(id: "Mutation") { fields { name } } }',
    });
    assert.deepEqual(data, {
      hello: "world!",
      graphql_def: { fields: [{ name: "create_op" }, { name: "update_op_template" }] },
    });
    assert.equal((await post("/graphql", { query: "{ pentests_count }" })).status, 401);
  });

  it("refuses a bad key, and a token after an hour", async () => {
    assert.equal((await post("/auth", { key: "wrong" })).status, 401);
    const ask = await signIn();
    now += 3_600_000;
    assert.equal((await ask("{ pentests_count }")).message, "The incoming token has expired");
  });

  it("lets a Read-only key read and not write", async () => {
    const ask = await signIn(sandbox.readOnlyKey);
    assert.deepEqual((await ask("{ pentests_count }")).data, { pentests_count: 0 });
    assert.equal(
      (await ask("mutation { create_op { op { op_id } } }")).errors[0].message,
      "[403] You are not authorized",
    );
    assert.deepEqual(sandbox.portal.ops, []);
  });

  it("pages newest first, by 20 and at most by 100", async () => {
    for (let at = 0; at < 130; at++) sandbox.portal.addOp({ op_name: String(at) });
    const ask = await signIn();
    const names = async (input: string) =>
      (await ask(`{ pentests_page(page_input: {${input}}) { pentests { name } } }`)).data.pentests_page
        .pentests;
    assert.deepEqual(
      [(await names("")).length, (await names("page_size: 500")).length, (await names("page_num: 2"))[0]],
      [20, 100, { name: "109" }],
    );
  });

  it("refuses an invalid query with 400, introspection, and a field that cannot be sorted", async () => {
    const ask = await signIn();
    for (const query of ["{ op_templates { uuid } }", "{ __schema { types { name } } }"])
      assert.equal((await ask(query)).status, 400);
    assert.match(
      (await ask('{ pentests_count(page_input: { sort_inputs: [{ order_by: "x" }] }) }')).errors[0].message,
      /not sortable/,
    );
  });
});
