import { PentestError } from "../../provider/common/error";
import { ours, renderPhrase } from "../../provider/common/phrase";
import { count, printable } from "../../provider/common/text";
import { type KnownGuardrails, reviewSteps } from "../../provider/review";
import { connectAll, regionsIfAny } from "../connect";
import { readJsonInput, readTextInput } from "../input";
import { type ExitCode, type Io, printLines } from "../io";
import { readConfigFiles } from "../stackConfig";
import { type FailedPreview, readPreview } from "./pulumi/preview";
import { sayOnce } from "./render/blocks";
import { failureToMarkdown } from "./render/markdown";
import { formatOf, printReport, type ReportOptions } from "./render/print";

export interface ReviewOptions extends ReportOptions {
  baseConfig?: string[];
}

export async function run(io: Io, options: ReviewOptions, file?: string): Promise<ExitCode> {
  const preview = readPreview(await readJsonInput(io, file, "pulumi preview --json"));
  if ("refusals" in preview) throw reportFailure(io, options, preview);
  const { stack, steps, otherChanges } = preview;
  const base = options.baseConfig === undefined ? undefined : await readBaseConfig(io, options.baseConfig);
  const { services, failures } = await connectAll(steps.length > 0 ? regionsIfAny(io, options) : []);

  const now = io.runtime?.now() ?? Date.now();
  const config = base && { base, next: preview.guardrails };
  const review = await reviewSteps({ steps, warnings: preview.warnings, services, now, config });
  if (preview.hidesSames)
    review.unseen.push({
      why: "unread",
      what: "unchanged resources and their guardrails (preview with --show-sames)",
    });
  if (preview.hidesReplacementSteps)
    review.unseen.push({
      why: "unread",
      what: "what a replacement deletes (preview with --show-replacement-steps)",
    });
  if (otherChanges > 0)
    review.notes.push(
      ours(`Not reviewed: changes to ${count(otherChanges, "resource")} of other providers.`),
    );
  return printReport(io, { ...review, command: "review", stack }, options, failures);
}

async function readBaseConfig(io: Io, files: string[]): Promise<KnownGuardrails> {
  const limit = {
    subject: "--base-config:",
    mebibytes: 4,
    fix: "Give it Pulumi.<stack>.yaml or Pulumi.yaml.",
  };
  return readConfigFiles(
    await Promise.all([...new Set(files)].map((file) => readTextInput(io, file, limit))),
  );
}

/** The comment is printed all the same, so that the pull request says why. */
function reportFailure(io: Io, options: ReviewOptions, preview: FailedPreview): PentestError {
  if (formatOf(io, options) === "markdown") printLines(io.stdout, failureToMarkdown(preview));
  const headline = `The preview failed with ${count(preview.errorCount, "error")}, so there is nothing to review. Run \`pulumi preview\` to see why.`;
  const lines = sayOnce(preview.refusals)
    .slice(0, 20)
    .map((refusal) => `  ${renderPhrase(refusal, printable)}`);
  return new PentestError([headline, ...lines].join("\n"));
}
