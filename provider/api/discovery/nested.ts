import { z } from "zod";
import type { Client } from "../transport/client";
import { failedWith } from "../transport/serviceError";

const members = z.object({
  graphql_def: z
    .object({ fields: z.array(z.object({ name: z.string(), type_name: z.string() })).nullish() })
    .nullish(),
});

/**
 * Whether a type has a chain of fields, such as `vuln { mitigations }`. The names of the types on the way are
 * not known in advance, so each step is a request. What the service will not describe counts as absent.
 */
export async function hasNestedField(
  client: Client,
  type: string,
  path: readonly string[],
): Promise<boolean> {
  const [name, ...rest] = path;
  if (name === undefined) return true;
  try {
    const { graphql_def: def } = await client.request({
      what: "graphql_def",
      isPublic: true,
      query: "query ($id: String!) { graphql_def(id: $id) { fields { name type_name } } }",
      variables: { id: type },
      reply: members,
    });
    const field = def?.fields?.find((member) => member.name === name);
    return field !== undefined && (await hasNestedField(client, field.type_name, rest));
  } catch (error) {
    if (failedWith(error, "rejected")) return false;
    throw error;
  }
}
