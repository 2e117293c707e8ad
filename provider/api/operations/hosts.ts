import { z } from "zod";
import { optional, type Service } from "../service";
import { readPages } from "./paging";

const hostReply = z.object({ ip: optional(z.string()), is_in_scope: optional(z.boolean()) });
const pageReply = z.object({ hosts_page: z.object({ hosts: z.array(hostReply) }) });

/**
 * The addresses that a pentest reached within its scope. There are none if the service does not list them.
 * @param expected about how many hosts there are
 */
export async function listReachedHosts(service: Service, opId: string, expected?: number): Promise<string[]> {
  if (!service.dialect.can("hosts")) return [];
  const what = "hosts_page";
  const idOf = (row: z.infer<typeof hostReply>): string => `${row.ip} ${row.is_in_scope}`;
  const list = { what, query: {}, order: [{ field: "ip" }], idOf, expected };
  const hosts = await readPages(service.dialect, list, async (page_input) => {
    const data = await service.client.request({
      what,
      query:
        "query ($input: OpInput!, $page_input: PageInput) { hosts_page(input: $input, page_input: $page_input) { hosts { ip is_in_scope } } }",
      variables: { input: { op_id: opId }, page_input },
      reply: pageReply,
    });
    return data.hosts_page.hosts;
  });
  return hosts.flatMap(({ ip, is_in_scope }) => (ip && is_in_scope ? [ip] : []));
}
