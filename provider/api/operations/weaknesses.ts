import * as z from "zod";
import { defined } from "../../common/values";
import { cached } from "../caching";
import { fieldsAt } from "../discovery/nested";
import { optional, type Service } from "../service";
import type { ListQuery, Weakness } from "../types";
import { readPages } from "./paging";

export interface WeaknessWithFix extends Weakness {
  /** The service's mitigations, one on a line. */
  fix?: string;
}

const text = optional(z.string());
const texts = optional(z.array(text)).transform((items) =>
  (items ?? []).filter((item) => item !== undefined),
);

/** It only informs, so one of another shape counts as not shown, and cannot keep a pentest from being judged. */
function detail<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return optional(schema).catch(undefined);
}

const weaknessReply = z.object({
  uuid: z.string(),
  name: text,
  vuln_id: text,
  vuln_name: text,
  severity: text,
  ip: text,
  port: optional(z.union([z.number(), z.string()])),
  affected_asset_display_name: text,
  score: optional(z.number()),
  has_proof: detail(z.boolean()),
  vuln_cisa_kev: detail(z.boolean()),
  portal_url: detail(z.string()),
  vuln: optional(
    z.object({
      id: text,
      name: text,
      description: text,
      mitigations: detail(z.array(z.object({ description: text }))),
    }),
  ),
  affected_host: optional(z.object({ ip: text, host_names: texts, os_names: texts })),
});

const pageReply = z.object({ weaknesses_page: z.object({ weaknesses: z.array(weaknessReply) }) });

function toWeakness(reply: z.infer<typeof weaknessReply>): WeaknessWithFix {
  const { uuid, name, severity, score, vuln, affected_host: host } = reply;
  const port = Number.parseInt(String(reply.port), 10);
  return defined({
    uuid,
    name,
    severity,
    score,
    vulnId: vuln?.id ?? reply.vuln_id,
    vulnName: vuln?.name ?? reply.vuln_name,
    vulnDescription: vuln?.description,
    ip: reply.ip || host?.ip,
    port: Number.isNaN(port) ? undefined : port,
    asset: reply.affected_asset_display_name,
    affectedHost: host && defined({ ip: host.ip, hostNames: host.host_names, osNames: host.os_names }),
    hasProof: reply.has_proof,
    isKnownExploited: reply.vuln_cisa_kev,
    link: reply.portal_url,
    fix: vuln?.mitigations?.flatMap(({ description }) => description || []).join("\n") || undefined,
  });
}

const showsFixes = cached(async ({ client }: Service) =>
  (await fieldsAt(client, "Weakness", ["vuln", "mitigations"])).has("description"),
);

export interface WeaknessOptions {
  /** How many there are, if that is known, so that the pages can be read side by side. */
  expected?: number;
  withFixes?: boolean;
  /** Leaves out the vulnerability's description, which is most of a list's bytes, and which no report shows. */
  brief?: boolean;
}

export async function listWeaknesses(
  service: Service,
  opId: string,
  query: ListQuery,
  { expected = 0, withFixes = false, brief = false }: WeaknessOptions = {},
): Promise<WeaknessWithFix[]> {
  const what = "weaknesses_page";
  const fixes = withFixes && (await showsFixes(service)) ? " mitigations { description }" : "";
  const selection = service.dialect.select("Weakness", [
    ...["uuid", "name", "vuln_id", "vuln_name", "severity", "score", "ip", "port"],
    ...["affected_asset_display_name", "has_proof", "vuln_cisa_kev", "portal_url"],
    `vuln { id name${brief ? "" : " description"}${fixes} }`,
    `affected_host { ip host_names${brief ? "" : " os_names"} }`,
  ]);
  return readPages(
    service.dialect,
    { what, query, expected, order: [{ field: "uuid" }], idOf: (row: WeaknessWithFix) => row.uuid },
    async (page_input) => {
      const data = await service.client.request({
        what,
        query: `query ($input: OpInput!, $page_input: PageInput) { weaknesses_page(input: $input, page_input: $page_input) { weaknesses { ${selection} } } }`,
        variables: { input: { op_id: opId }, page_input },
        reply: pageReply,
      });
      return data.weaknesses_page.weaknesses.map(toWeakness);
    },
  );
}
