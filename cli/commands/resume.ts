import { PentestError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { requirePentest, resume } from "../../provider/pentests/control";
import { isLive } from "../../provider/pentests/states";
import { connect } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";

export async function run(io: Io, options: ServiceOptions, opId: string): Promise<ExitCode> {
  const service = await connect(io, options);
  const pentest = await requirePentest(service, opId);
  const subject = `The pentest ${printable(opId)}`;
  if (!isLive(pentest.state))
    throw new PentestError(
      `${subject} cannot be resumed: it has stopped (${pentest.state}). Launch another.`,
    );
  await resume(service, pentest);
  printLines(io.stdout, `${subject} ${pentest.state === "running" ? "is running already" : "was resumed"}.`);
  return EXIT.fine;
}
