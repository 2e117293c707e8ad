import * as z from "zod";
import { cached } from "../caching";
import { fieldsAt } from "../discovery/nested";
import { optional, type Service } from "../service";
import { readPages } from "./paging";

/** A host that a pentest saw. */
export interface ListedHost {
  /** Its main address comes first. */
  addresses: string[];
  name?: string;
  isInScope: boolean;
}

/** Only third parties show these fields, so one of another shape counts as not shown. */
const OPTIONAL_FIELDS = ["uuid", "host_name", "ip_addresses"];

const hostReply = z.object({
  ip: optional(z.string()),
  is_in_scope: optional(z.boolean()),
  uuid: optional(z.string()).catch(undefined),
  host_name: optional(z.string()).catch(undefined),
  ip_addresses: optional(z.array(z.string())).catch(undefined),
});
const pageReply = z.object({ hosts_page: z.object({ hosts: z.array(hostReply) }) });

const offeredFields = cached(async ({ client }) => {
  const fields = await fieldsAt(client, "Query", ["hosts_page", "hosts"]);
  return OPTIONAL_FIELDS.filter((name) => fields.has(name));
});

/**
 * The hosts of a pentest, in its scope or not. The service must have the ability `hosts`.
 * @param expected about how many hosts there are, so that the pages can be read side by side
 */
export async function listHosts(
  service: Service,
  opId: string,
  { expected, limit }: { expected?: number; limit?: number } = {},
): Promise<ListedHost[]> {
  const what = "hosts_page";
  const offered = await offeredFields(service);
  const order = [{ field: offered.includes("uuid") ? "uuid" : "ip" }];
  const idOf = (row: z.infer<typeof hostReply>): string => row.uuid ?? `${row.ip} ${row.is_in_scope}`;
  const list = { what, query: { limit }, order, idOf, expected };
  const rows = await readPages(service.dialect, list, async (page_input) => {
    const data = await service.client.request({
      what,
      query: `query ($input: OpInput!, $page_input: PageInput) { hosts_page(input: $input, page_input: $page_input) { hosts { ip is_in_scope ${offered.join(" ")} } } }`,
      variables: { input: { op_id: opId }, page_input },
      reply: pageReply,
    });
    return data.hosts_page.hosts;
  });
  return rows.map(({ ip, ip_addresses = [], host_name, is_in_scope }) => ({
    addresses: [...new Set([ip ?? "", ...ip_addresses])].filter(Boolean),
    name: host_name,
    isInScope: is_in_scope === true,
  }));
}
