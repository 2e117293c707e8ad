import { z } from "zod";
import { defined } from "../../common/values";
import { optional, type Service } from "../service";
import type { ListQuery, Weakness } from "../types";
import { readPages } from "./paging";

const text = optional(z.string());
const texts = optional(z.array(text)).transform((items) =>
  (items ?? []).filter((item) => item !== undefined),
);

const weaknessReply = z
  .object({
    uuid: z.string(),
    name: text,
    vuln_name: text,
    severity: text,
    ip: text,
    affected_asset_display_name: text,
    score: optional(z.number()),
    vuln: optional(z.object({ id: text, name: text, description: text })),
    affected_host: optional(z.object({ ip: text, host_names: texts, os_names: texts })),
  })
  .transform(
    ({
      uuid,
      name,
      vuln_name,
      severity,
      score,
      vuln,
      affected_host: host,
      ip,
      affected_asset_display_name: asset,
    }): Weakness =>
      defined({
        uuid,
        name,
        severity,
        score,
        vulnId: vuln?.id,
        vulnName: vuln?.name ?? vuln_name,
        vulnDescription: vuln?.description,
        ip: ip || host?.ip,
        asset,
        affectedHost: host && defined({ ip: host.ip, hostNames: host.host_names, osNames: host.os_names }),
      }),
  );

export async function listWeaknesses(service: Service, opId: string, query: ListQuery): Promise<Weakness[]> {
  const what = "weaknesses_page";
  const selection = service.dialect.select("Weakness", [
    ...["uuid", "name", "vuln_name", "severity", "score", "ip", "affected_asset_display_name"],
    "vuln { id name description }",
    "affected_host { ip host_names os_names }",
  ]);
  return readPages(
    service.dialect,
    { what, query, order: [{ field: "uuid" }], idOf: (row: Weakness) => row.uuid },
    async (page_input) => {
      const data = await service.client.request({
        what,
        query: `query ($input: OpInput!, $page_input: PageInput) { weaknesses_page(input: $input, page_input: $page_input) { weaknesses { ${selection} } } }`,
        variables: { input: { op_id: opId }, page_input },
        reply: z.object({ weaknesses_page: z.object({ weaknesses: z.array(weaknessReply) }) }),
      });
      return data.weaknesses_page.weaknesses;
    },
  );
}
