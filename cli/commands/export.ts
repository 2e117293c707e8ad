import { listTemplates } from "../../provider/api/operations/templates";
import { count } from "../../provider/common/text";
import { mergeCatalogues } from "../../provider/model/form/flags";
import { connect } from "../connect";
import { toAdoption } from "../export/adoption";
import { writeProgram } from "../export/source";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const service = await connect(io, options);
  const templates = await listTemplates(service);
  const catalogue = mergeCatalogues(templates.map((template) => template.catalogue)) ?? {};
  const adoptions = templates.map((template) => toAdoption(template, service.dialect, catalogue));
  printLines(io.stdout, writeProgram(adoptions));
  const partial = adoptions.filter(({ leftOut }) => leftOut.length > 0).length;
  const note = partial > 0 ? ` Comments in ${partial} say what is left to the portal.` : "";
  printLines(io.stderr, `Exported ${count(adoptions.length, "template")}.${note}`);
  return EXIT.fine;
}
