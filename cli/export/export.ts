import { listSchedules } from "../../provider/api/operations/schedules";
import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { templateListing } from "../../provider/api/operations/templates";
import { count } from "../../provider/common/text";
import { mergeCatalogues } from "../../provider/model/form/flags";
import { connect, describeAccount } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { toAdoption } from "./adoption";
import { toScheduleAdoption } from "./schedules";
import { writeProgram } from "./source";

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const service = await connect(io, options);
  const { templates, unlisted } = await templateListing(service);
  const catalogue = mergeCatalogues(templates.map((template) => template.catalogue)) ?? {};
  const adoptions = templates.map((template) => toAdoption(template, service.dialect, catalogue));
  const remote = service.dialect.can("schedules") ? await listSchedules(service) : [];
  const schedules = remote
    .filter(({ isEmpty }) => !isEmpty)
    .map((schedule) => toScheduleAdoption(schedule, adoptions, service.runtime.now()));
  printLines(io.stdout, writeProgram(adoptions, schedules));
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
