import { PentestError } from "../../provider/common/error";
import { gradeDrift } from "../../provider/review";
import { connectAll, regionsOf } from "../connect";
import { readJsonInput } from "../input";
import type { ExitCode, Io } from "../io";
import { readStackExport } from "./pulumi/stackExport";
import { printReport, type ReportOptions } from "./render/print";

export async function run(io: Io, options: ReportOptions, file?: string): Promise<ExitCode> {
  const { stack, resources } = readStackExport(await readJsonInput(io, file, "pulumi stack export"));
  const { services, failures } = await connectAll(regionsOf(io, options));
  if (services.length === 0)
    throw new PentestError(failures.map(({ baseUrl, message }) => `${baseUrl}: ${message}`).join("\n"));
  const drift = await gradeDrift(resources, services);
  return printReport(io, { ...drift, command: "drift", stack }, options, failures);
}
