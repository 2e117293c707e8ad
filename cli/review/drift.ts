import { PentestError } from "../../provider/common/error";
import { gradeDrift } from "../../provider/review";
import { connectAll, regionsOf } from "../connect";
import { readJsonInput } from "../input";
import type { ExitCode, Io } from "../io";
import { exportStack, identifyStack } from "./pulumi/cli";
import { readStackExport } from "./pulumi/stackExport";
import { type PrintOptions, printReport } from "./render/print";

export interface DriftOptions extends PrintOptions {
  stack?: string;
}

export async function run(io: Io, options: DriftOptions, file?: string): Promise<ExitCode> {
  if (options.stack !== undefined && file !== undefined)
    throw new PentestError("--stack: exports the state itself, so it takes no file. Keep one of the two.");
  const { stack, resources } = readStackExport(
    options.stack === undefined
      ? await readJsonInput(io, file, "pulumi stack export")
      : await exportStack(io, options.stack),
  );
  const { services, failures } = await connectAll(regionsOf(io, options));
  if (services.length === 0)
    throw new PentestError(failures.map(({ baseUrl, message }) => `${baseUrl}: ${message}`).join("\n"));
  const identity = options.stack === undefined ? stack : await identifyStack(io, options.stack, stack);
  const drift = await gradeDrift(resources, services, identity);
  return printReport(
    io,
    { ...drift, command: "drift", stack: identity && { project: identity.project, stack: identity.stack } },
    options,
    failures,
  );
}
