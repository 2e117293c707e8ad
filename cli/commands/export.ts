import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { templateListing } from "../../provider/api/operations/templates";
import { count } from "../../provider/common/text";
import { mergeCatalogues } from "../../provider/model/form/flags";
import { connect, describeAccount } from "../connect";
import { toAdoption } from "../export/adoption";
import { writeProgram } from "../export/source";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const service = await connect(io, options);
  const { templates, unlisted } = await templateListing(service);
  const catalogue = mergeCatalogues(templates.map((template) => template.catalogue)) ?? {};
  const adoptions = templates.map((template) => toAdoption(template, service.dialect, catalogue));
  printLines(io.stdout, writeProgram(adoptions));
  if (unlisted.length > 0) {
    const gap = `${describeUnlisted(unlisted)}, so any such are left out.`;
    printLines(io.stdout, "", `// ${gap}`);
    printLines(io.stderr, `warning: ${gap}`);
  }
  const partial = adoptions.filter(({ leftOut }) => leftOut.length > 0).length;
  const note = partial > 0 ? ` Comments in ${partial} say what is left to the portal.` : "";
  printLines(
    io.stderr,
    `Exported ${count(adoptions.length, "template")} from ${await describeAccount(service)}.${note}`,
  );
  return EXIT.fine;
}
