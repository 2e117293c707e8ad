import { describeAccount, inEachRegion } from "../../programme/accounts";
import { listFeatureFlags } from "../../provider/api/operations/catalogue";
import type { Service } from "../../provider/api/service";
import { PentestError } from "../../provider/common/error";
import { oneLine, printable } from "../../provider/common/text";
import { columns } from "../../report/formats/text";
import { printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const regions = regionsOf(io, options);
  const { results, failures } = await inEachRegion(regions, async (service) => {
    const heading = regions.length > 1 ? [`${await describeAccount(service)}:`] : [];
    return [...heading, ...(await flagTable(service))].join("\n");
  });
  if (results.length > 0) printLines(io.stdout, results.join("\n\n"));
  printFailures(io, failures);
  return failures.length === 0 ? EXIT.fine : EXIT.failed;
}

async function flagTable(service: Service): Promise<string[]> {
  const flags = await listFeatureFlags(service);
  if (flags.length === 0)
    throw new PentestError(
      "No flags can be listed, as no template of this account shows any. Save one in the portal first.",
    );
  const rows = flags.map(({ name, type = "unknown", risk = "unknown", title = "", description = title }) => [
    printable(name),
    type,
    risk,
    printable(oneLine(description), 1000),
  ]);
  return columns([["NAME", "TYPE", "RISK", "DESCRIPTION"], ...rows]);
}
