import { listFeatureFlags } from "../../provider/api/operations/catalogue";
import { PentestError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { connect } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { columns } from "../render/style";

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const flags = await listFeatureFlags(await connect(io, options));
  if (flags.length === 0)
    throw new PentestError(
      "No flags can be listed, as no template of this account shows any. Save one in the portal first.",
    );
  const rows = flags.map(({ name, type = "unknown", risk = "unknown", title = "", description = title }) => [
    printable(name),
    type,
    risk,
    printable(description.replace(/\s+/g, " "), 1000),
  ]);
  printLines(io.stdout, ...columns([["NAME", "TYPE", "RISK", "DESCRIPTION"], ...rows]));
  return EXIT.fine;
}
