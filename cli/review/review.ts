import { readFile } from "node:fs/promises";
import path from "node:path";
import type { ReadFailure } from "../../programme/accounts";
import { PentestError } from "../../provider/common/error";
import { ours, renderPhrase } from "../../provider/common/phrase";
import { count, printable } from "../../provider/common/text";
import type { JsonObject } from "../../provider/common/values";
import { type Assessment, type KnownGuardrails, reviewSteps } from "../../provider/review";
import { connectAll, regionsIfAny } from "../connect";
import { readJsonInput } from "../input";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { inScratchFolder } from "../scratch";
import { readBaseCommit, readBaseFiles } from "./baseConfig";
import { pulumiFailure, pulumiJson } from "./pulumi/cli";
import { type FailedPreview, type Preview, readPreview } from "./pulumi/preview";
import { sayOnce } from "./render/blocks";
import { failureToMarkdown } from "./render/markdown";
import { formatOf, type PrintOptions, printReport } from "./render/print";
import { clearPlan, reviewedChangesOf, savePlan } from "./savedPlan";

export interface ReviewOptions extends PrintOptions {
  stack?: string;
  base?: string;
  baseConfig?: string[];
  savePlan?: string;
}

/** Older CLIs take `--save-plan` and `--plan` only with this. */
export const PLAN_ENV = { PULUMI_EXPERIMENTAL: "true" };

export async function run(io: Io, options: ReviewOptions, file?: string): Promise<ExitCode> {
  refuseMixedOptions(options, file);
  const { stack, savePlan: planFile } = options;
  // If this review fails, an earlier one's plan must not pass for its own.
  if (planFile !== undefined) await clearPlan(planFile);
  const base =
    stack !== undefined && options.base !== undefined
      ? await readBaseCommit(io, options.base, stack)
      : options.baseConfig && (await readBaseFiles(io, options.baseConfig));
  const { preview, plan } =
    stack === undefined
      ? { preview: readPreview(await readJsonInput(io, file, "pulumi preview --json")), plan: undefined }
      : await previewStack(io, { ...options, stack }, planFile !== undefined);
  if ("refusals" in preview) {
    // The comment is printed all the same, so that the pull request says why.
    if (formatOf(io, options) === "markdown") printLines(io.stdout, failureToMarkdown(preview));
    throw previewFailure(preview, { showsOtherErrors: stack !== undefined });
  }
  const { review, failures } = await reviewPreview(io, options, preview, base);
  const code = printReport(io, { ...review, command: "review", stack: preview.stack }, options, failures);
  if (planFile !== undefined && plan && code !== EXIT.failed)
    await savePlan(planFile, plan, reviewedChangesOf(preview, review));
  return code;
}

function refuseMixedOptions({ stack, base, baseConfig, savePlan }: ReviewOptions, file?: string): void {
  if (stack !== undefined && file !== undefined)
    throw new PentestError("--stack: runs the preview itself, so it takes no file. Keep one of the two.");
  if (stack === undefined && (base ?? savePlan) !== undefined)
    throw new PentestError(
      `${base === undefined ? "--save-plan" : "--base"}: needs --stack. Name the stack.`,
    );
  if (base !== undefined && baseConfig !== undefined)
    throw new PentestError("--base: cannot be used with --base-config. Keep one of the two.");
}

/** Runs a preview that shows all that a review needs. */
export function previewStack(
  io: Io,
  { stack, baseUrl }: ServiceOptions & { stack: string },
  savesPlan = false,
): Promise<{ preview: Preview | FailedPreview; plan?: JsonObject }> {
  return inScratchFolder(async (folder) => {
    const file = path.join(folder, "plan.json");
    const args = ["preview", "--refresh", "--json", "--show-sames", "--show-replacement-steps"];
    if (savesPlan) args.push(`--save-plan=${file}`);
    const env = { ...PLAN_ENV, ...(baseUrl !== undefined && { PENTEST_BASE_URL: baseUrl }) };
    const { document, result } = await pulumiJson(io, { stack, args, env });
    if (!result.isOk && !JSON.stringify(document.diagnostics ?? []).includes('"severity":"error"'))
      throw pulumiFailure(args, result);
    const preview = readPreview(document);
    return { preview, plan: savesPlan && result.isOk ? JSON.parse(await readFile(file, "utf8")) : undefined };
  });
}

export async function reviewPreview(
  io: Io,
  options: ServiceOptions,
  preview: Preview,
  base?: KnownGuardrails,
): Promise<{ review: Assessment; failures: ReadFailure[] }> {
  const { steps, otherChanges } = preview;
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
  if (otherChanges.length > 0)
    review.notes.push(
      ours(`Not reviewed: changes to ${count(otherChanges.length, "resource")} of other providers.`),
    );
  return { review, failures };
}

/** @param showsOtherErrors whether to repeat what the program said. Nobody else has shown it if we ran the preview. */
export function previewFailure(preview: FailedPreview, { showsOtherErrors = false } = {}): PentestError {
  const lines = [
    ...sayOnce(preview.refusals).map((refusal) => renderPhrase(refusal, printable)),
    ...(showsOtherErrors ? preview.otherErrors.map((line) => printable(line, 500)) : []),
  ];
  const advice = showsOtherErrors && lines.length > 0 ? "" : " Run `pulumi preview` to see why.";
  const headline = `The preview failed with ${count(preview.errorCount, "error")}, so there is nothing to review.${advice}`;
  return new PentestError([headline, ...lines.slice(0, 20).map((line) => `  ${line}`)].join("\n"));
}
