import { PentestError } from "../../provider/common/error";
import { ours } from "../../provider/common/phrase";
import { count, printable } from "../../provider/common/text";
import { type KnownGuardrails, reviewSteps } from "../../provider/review";
import { connectAll, regionsIfAny } from "../connect";
import { readJsonInput, readTextInput } from "../input";
import { type ExitCode, type Io, printLines } from "../io";
import { type FailedPreview, readPreview } from "./pulumi/preview";
import { failureToMarkdown } from "./render/markdown";
import { formatOf, printReport, type ReportOptions } from "./render/print";

export interface ReviewOptions extends ReportOptions {
  baseConfig?: string;
}

export async function run(io: Io, options: ReviewOptions, file?: string): Promise<ExitCode> {
  const preview = readPreview(await readJsonInput(io, file, "pulumi preview --json"));
  if ("refusals" in preview) throw reportFailure(io, options, preview);
  const { stack, steps, otherChanges } = preview;
  const base = options.baseConfig === undefined ? undefined : await readBaseConfig(io, options.baseConfig);
  const hasChanges = steps.some(({ action }) => action !== "same");
  const { services, failures } = await connectAll(hasChanges ? regionsIfAny(io, options) : []);

  const now = io.runtime?.now() ?? Date.now();
  const review = await reviewSteps(steps, services, now, base && { base, next: preview.guardrails });
  if (preview.hidesReplacementSteps)
    review.unseen.push({
      why: "unread",
      what: "what a replacement deletes (preview with --show-replacement-steps)",
    });
  if (otherChanges > 0)
    review.notes.push(
      ours(`Not reviewed: changes to ${count(otherChanges, "resource")} of other providers.`),
    );
  const warnings = [...new Set([...preview.warnings, ...review.warnings])];
  return printReport(io, { ...review, command: "review", stack, warnings }, options, failures);
}

async function readBaseConfig(io: Io, file: string): Promise<KnownGuardrails> {
  // The YAML library is slow to load, and most reviews do without it.
  const { readStackGuardrails }: typeof import("./pulumi/stackConfig") = require("./pulumi/stackConfig");
  const limit = { subject: "--base-config:", mebibytes: 4, fix: "Give it the stack's Pulumi.<stack>.yaml." };
  return readStackGuardrails(await readTextInput(io, file, limit));
}

/** The comment is printed all the same, so that the pull request says why. */
function reportFailure(io: Io, options: ReviewOptions, preview: FailedPreview): PentestError {
  if (formatOf(io, options) === "markdown") printLines(io.stdout, failureToMarkdown(preview));
  const headline = `The preview failed with ${count(preview.errorCount, "error")}, so there is nothing to review. Run \`pulumi preview\` to see why.`;
  const lines = preview.refusals
    .slice(0, 20)
    .map(({ name, message }) => `  ${printable(name)}: ${printable(message, 600)}`);
  return new PentestError([headline, ...lines].join("\n"));
}
