import { describeAccount } from "../../programme/accounts";
import { confirmsLines, listSchedules } from "../../provider/api/operations/schedules";
import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { templateListing } from "../../provider/api/operations/templates";
import { compare, count, quote } from "../../provider/common/text";
import { mergeCatalogues } from "../../provider/model/form/flags";
import { connect } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { isDefaultTemplate, toAdoption } from "./adoption";
import { toScheduleAdoption } from "./schedules";
import { writeProgram } from "./source";

interface ExportOptions extends ServiceOptions {
  allFlags?: true;
  includeDefault?: true;
}

export async function run(io: Io, options: ExportOptions): Promise<ExitCode> {
  const service = await connect(io, options);
  const { templates, unlisted } = await templateListing(service);
  const catalogue = mergeCatalogues(templates.map((template) => template.catalogue)) ?? {};
  const defaults = templates.filter(isDefaultTemplate).sort((a, b) => compare(a.uuid, b.uuid));
  const standard = options.allFlags ? undefined : (defaults[0]?.form ?? {});
  const skipped = options.includeDefault ? [] : defaults;
  const adoptions = templates
    .filter((template) => !skipped.includes(template))
    .map((template) => toAdoption(template, service.dialect, catalogue, standard));
  const remote = service.dialect.can("schedules") ? await listSchedules(service) : [];
  const allowsLists = remote.length > 0 && (await confirmsLines(service));
  const schedules = remote
    .filter(({ isEmpty }) => !isEmpty)
    .map((schedule) => toScheduleAdoption(schedule, adoptions, service.runtime.now(), allowsLists));
  printLines(io.stdout, writeProgram(adoptions, schedules));
  for (const { name = "" } of skipped)
    printLines(
      io.stdout,
      "",
      `// Left to the portal: the service's own template ${quote(name)}. --include-default adopts it.`,
    );
  if (unlisted.length > 0) {
    const gap = `${describeUnlisted(unlisted)}, so any such are left out.`;
    printLines(io.stdout, "", `// ${gap}`);
    printLines(io.stderr, `warning: ${gap}`);
  }
  const adopted = schedules.filter(({ template }) => template).length;
  const partial = adoptions.filter(({ leftOut }) => leftOut.length > 0).length + schedules.length - adopted;
  const note = partial > 0 ? ` Comments on ${partial} say what is left to the portal.` : "";
  const also = schedules.length > 0 ? ` and ${count(adopted, "schedule")}` : "";
  printLines(
    io.stderr,
    `Exported ${count(adoptions.length, "template")}${also} from ${await describeAccount(service)}.${note}`,
  );
  return EXIT.fine;
}
