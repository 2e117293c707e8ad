import { describeAccount, locate } from "../../programme/accounts";
import { PentestError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { resume } from "../../provider/pentests/control";
import { isLive } from "../../provider/pentests/states";
import { regionsOf, warnerOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";

export async function run(io: Io, options: ServiceOptions, opId: string): Promise<ExitCode> {
  const { service, pentest } = await locate(regionsOf(io, options), opId, warnerOf(io));
  const subject = `The pentest ${printable(opId)}`;
  if (!isLive(pentest.state))
    throw new PentestError(
      `${subject} cannot be resumed: it has stopped (${pentest.state}). Launch another.`,
    );
  await resume(service, pentest);
  const outcome = pentest.state === "running" ? "is running already" : "was resumed";
  printLines(io.stdout, `${await describeAccount(service)}: ${subject} ${outcome}.`);
  return EXIT.fine;
}
