import * as z from "zod";
import type { Client } from "../transport/client";
import { failedWith } from "../transport/serviceError";
import { Dialect } from "./dialect";
import { type Members, SPECIFICATION, type TypeName } from "./specification";

const TYPES = Object.keys(SPECIFICATION) as TypeName[];

/** Names go into queries, so anything that is not a GraphQL name is dropped. */
const memberNames = z
  .object({ fields: z.array(z.object({ name: z.string() })).nullish() })
  .nullish()
  .transform((def) =>
    (def?.fields ?? []).map(({ name }) => name).filter((name) => /^[_A-Za-z]\w*$/.test(name)),
  );

/** Asks `graphql_def` what the service has. What it won't tell is taken from the specification. */
export async function discover(client: Client, warn: (message: string) => void): Promise<Dialect> {
  // One unknown id may null the whole reply, so after a refusal each is asked alone.
  const answers =
    (await ask(client, TYPES)) ??
    Object.assign({}, ...(await Promise.all(TYPES.map((type) => ask(client, [type])))));
  const untold = TYPES.filter((type) => !answers[type]?.length);
  if (untold.length > 0) {
    const what = untold.length === TYPES.length ? "itself" : untold.join(", ");
    warn(
      `The service would not describe ${what} through graphql_def, so only what the specification promises is used.`,
    );
  }
  return new Dialect({
    ...answers,
    ...Object.fromEntries(untold.map((type) => [type, SPECIFICATION[type]])),
  });
}

async function ask(client: Client, types: TypeName[]): Promise<Partial<Members> | undefined> {
  try {
    return await client.request({
      what: "graphql_def",
      isPublic: true,
      query: `query { ${types.map((type) => `${type}: graphql_def(id: "${type}") { fields { name } }`).join(" ")} }`,
      reply: z.record(z.string(), memberNames),
    });
  } catch (error) {
    if (failedWith(error, "rejected")) return undefined;
    throw error;
  }
}
