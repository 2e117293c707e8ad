import { z } from "zod";
import { listTemplates } from "../../provider/api/operations/templates";
import { requireAbility } from "../../provider/api/service";
import { PentestError } from "../../provider/common/error";
import { listed, ours, say } from "../../provider/common/phrase";
import { count, listSome, quote } from "../../provider/common/text";
import type { JsonObject } from "../../provider/common/values";
import { resourceTypeOf } from "../../provider/host/contract";
import { mergeCatalogues } from "../../provider/model/form/flags";
import { confirmGone } from "../../provider/resources/account";
import { refuseNewerFormat } from "../../provider/resources/state";
import { connect } from "../connect";
import { readJsonInput } from "../input";
import type { ExitCode, Io } from "../io";
import { printReport, type ReportOptions } from "../render/report/print";
import { type Entry, remark, toEntry } from "../render/report/report";
import { driftRemarks } from "../review/drift";
import { bag, baseUrlIn, visibleText } from "../review/stored";

const resource = z.object({
  urn: z.string().startsWith("urn:pulumi:"),
  id: z.string().default(""),
  outputs: bag.default({}),
  /** Replaced already, and about to leave state. */
  delete: z.boolean().optional(),
});

const stackExport = z.object({
  version: z.int().min(3),
  deployment: z.object({ manifest: bag, resources: z.array(resource).default([]) }),
});

export async function run(io: Io, options: ReportOptions, file?: string): Promise<ExitCode> {
  const managed = templatesIn(await readJsonInput(io, file, "pulumi stack export"));
  const service = await connect(io, options);
  requireAbility(service, "readTemplates", "read templates", "Drift can be seen only in the portal.");
  const here = managed.filter(({ outputs }) => baseUrlIn(outputs) === service.baseUrl);
  const elsewhere = [...new Set(managed.map(({ outputs }) => baseUrlIn(outputs) ?? "a secret URL"))].filter(
    (url) => url !== service.baseUrl,
  );
  if (here.length === 0 && elsewhere.length > 0) {
    throw new PentestError(
      `None of the stack's templates is at ${service.baseUrl}: state names ${listSome(elsewhere.map(quote))}. Check the stack, and set --base-url and the key for its region.`,
    );
  }

  const templates = await listTemplates(service);
  const catalogue = mergeCatalogues(templates.map((template) => template.catalogue));
  const byUuid = new Map(templates.map((template) => [template.uuid.toLowerCase(), template]));
  const entries: Entry[] = [];
  for (const { urn, id, outputs } of here) {
    const live = byUuid.get(id.toLowerCase());
    if (live === undefined) await confirmGone(service, "template", id, visibleText(outputs.companyName));
    const findings = live
      ? driftRemarks(outputs, live, catalogue)
      : [remark("caution", "template-gone", say`The template ${id} was deleted in the portal.`)];
    if (findings.length > 0) entries.push(toEntry(urn, "OpTemplate", "drift", findings));
  }

  const ids = new Set(here.map(({ id }) => id.toLowerCase()));
  const unmanaged = templates
    .filter(({ uuid }) => !ids.has(uuid.toLowerCase()))
    .map(({ uuid, name }) => ({ uuid, name }));
  const notes = [ours(`Compared ${count(here.length, "template")} with the portal.`)];
  if (elsewhere.length > 0)
    notes.push(
      say`Not compared: ${ours(count(managed.length - here.length, "template"))} at ${listed(elsewhere)}. Run drift again for each region.`,
    );
  return printReport(io, { command: "drift", entries, notes, unmanaged }, options);
}

function templatesIn(document: JsonObject): z.infer<typeof resource>[] {
  const { data } = stackExport.safeParse(document);
  if (data === undefined) {
    const cause =
      "steps" in document ? "is a preview, which is for `pulumi-pentest review`" : "is not a stack export";
    throw new PentestError(`The input ${cause}. Give it the output of \`pulumi stack export\`.`);
  }
  const templates = data.deployment.resources.filter(
    (item) => resourceTypeOf(item.urn) === "OpTemplate" && !item.delete,
  );
  for (const { outputs } of templates) refuseNewerFormat(outputs);
  return templates;
}
