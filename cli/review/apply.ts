/**
 * Applies a plan that `review` saved. It previews again first, and refuses whatever the reviewer did not read before
 * any step is taken. Pulumi then checks each step against the plan as well.
 * @module
 */
import { writeFile } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { PentestError } from "../../provider/common/error";
import { describeNotice, parseNotice } from "../../provider/common/notice";
import { count, listSome, printable, quote } from "../../provider/common/text";
import { tryJson } from "../../provider/common/values";
import { parseUrn, resourceTypeOf } from "../../provider/review";
import { printFailures } from "../connect";
import { EXIT, type ExitCode, type Io, printLines } from "../io";
import { inScratchFolder } from "../scratch";
import { pulumiFailure, runPulumi } from "./pulumi/cli";
import { errorLinesOf, ownWarningsIn } from "./pulumi/preview";
import { run as reconcile } from "./reconcile";
import { PLAN_ENV, previewFailure, previewStack, reviewPreview } from "./review";
import { type ReviewedChanges, readPlan, reviewedChangesOf, unreviewedChanges } from "./savedPlan";

export interface ApplyOptions {
  stack: string;
  plan: string;
  undoPortalEdits?: true;
}

const SAVE_AGAIN = "Save a new plan with `pulumi-pentest review`, or run the pipeline again.";

export async function run(io: Io, options: ApplyOptions): Promise<ExitCode> {
  const { pulumiPlan, reviewed } = await readPlan(io, options.plan);
  if (reviewed.undoesPortalEdits.length > 0 && !options.undoPortalEdits) {
    throw new PentestError(
      `Nothing was applied: the plan undoes portal edits that made ${namesOf(reviewed.undoesPortalEdits)} attack less. ` +
        "To keep them, put them in the code, as the review shows. To undo them, add --undo-portal-edits.",
    );
  }
  await requireSameChanges(io, options, reviewed);

  const progress = new Progress(io);
  const result = await inScratchFolder(async (folder) => {
    const file = path.join(folder, "plan.json");
    await writeFile(file, JSON.stringify(pulumiPlan));
    const args = ["up", "--refresh", "--yes", "--skip-preview", "--json", `--plan=${file}`];
    return runPulumi(io, {
      stack: options.stack,
      args,
      env: PLAN_ENV,
      beforeRetry: () => requireSameChanges(io, options, reviewed),
      onLine: (line) => progress.read(line),
    });
  });
  progress.printWarnings();
  const applied = count(progress.changed.size, "change");
  if (result.isOk) {
    printLines(io.stdout, `Applied ${applied} to ${printable(reviewed.stack)}.`);
    return EXIT.fine;
  }
  if (!progress.hasStarted) throw pulumiFailure(["up"], result);
  const errors = [...progress.errors].slice(0, 20).map((line) => `  ${line}`);
  const cause = errors.length > 0 ? "" : " Pulumi's own messages are not shown, as they can hold secrets.";
  throw new PentestError([`The apply failed after ${applied}.${cause} ${SAVE_AGAIN}`, ...errors].join("\n"));
}

async function requireSameChanges(io: Io, { stack }: ApplyOptions, saved: ReviewedChanges): Promise<void> {
  let unreviewed = await findUnreviewed(io, stack, saved);
  // A schedule's lines move with the clock, as around a freeze. That needs no review, and must not spoil a plan.
  const mayHaveMoved = (urn: string): boolean =>
    resourceTypeOf(urn) === "Schedule" && !(urn in saved.changes);
  if (unreviewed.length > 0 && unreviewed.every(mayHaveMoved)) {
    await reconcile(io, { stack });
    unreviewed = await findUnreviewed(io, stack, saved);
  }
  if (unreviewed.length === 0) return;
  throw new PentestError(
    `Nothing was applied: the plan is out of date for ${namesOf(unreviewed)}. The code, the stack or the portal has changed since it was saved. ${SAVE_AGAIN}`,
  );
}

/** The URNs of the changes that an `up` would make now, and that the saved review does not have. */
async function findUnreviewed(io: Io, stack: string, saved: ReviewedChanges): Promise<string[]> {
  const { preview } = await previewStack(io, { stack });
  if ("refusals" in preview)
    throw new PentestError(`Nothing was applied. ${previewFailure(preview).message}`);
  const { review, failures } = await reviewPreview(io, {}, preview);
  if (failures.length + review.failures.length > 0) {
    printFailures(io, failures);
    throw new PentestError(
      ["Nothing was applied, as the service could not be read.", ...review.failures].join(" "),
    );
  }
  const current = reviewedChangesOf(preview, review);
  if (current.stack !== saved.stack)
    throw new PentestError(
      `--plan: was saved for ${quote(saved.stack)}, not ${quote(current.stack)}. ${SAVE_AGAIN}`,
    );
  return unreviewedChanges(saved, current);
}

function namesOf(urns: string[]): string {
  return listSome([...new Set(urns.map((urn) => quote(parseUrn(urn).name)))]);
}

const stepEvent = z.object({
  metadata: z.object({
    op: z.string(),
    urn: z.string(),
    old: z.object({ custom: z.boolean().optional() }).nullish(),
    new: z.object({ custom: z.boolean().optional() }).nullish(),
  }),
});

const engineEvent = z.object({
  resourcePreEvent: stepEvent.optional(),
  resOutputsEvent: stepEvent.optional(),
  diagnosticEvent: z
    .object({ urn: z.string().default(""), message: z.string(), severity: z.string() })
    .optional(),
});

const DONE = new Map([
  ["create", "created"],
  ["update", "updated"],
  ["delete", "deleted"],
  ["create-replacement", "replaced"],
  ["delete-replaced", "deleted the old"],
]);

/** Follows the events of `pulumi up --json`. It prints names and this provider's own messages, and never a value. */
class Progress {
  hasStarted = false;
  readonly changed = new Set<string>();
  readonly errors = new Set<string>();
  readonly #warnings = new Set<string>();
  /** A refresh that finds a difference ends as an "update", so only a step's start tells what it is. */
  readonly #started = new Map<string, string>();
  readonly #io: Io;

  constructor(io: Io) {
    this.#io = io;
  }

  read(line: string): void {
    const { data: event } = engineEvent.safeParse(tryJson(line));
    if (event === undefined) return;
    this.hasStarted = true;
    const { resourcePreEvent: start, resOutputsEvent: end, diagnosticEvent: diagnostic } = event;
    if (start) this.#started.set(start.metadata.urn, start.metadata.op);
    if (end && this.#started.get(end.metadata.urn) !== "refresh") this.#printStep(end.metadata);
    if (diagnostic === undefined) return;
    for (const warning of ownWarningsIn(diagnostic.message)) this.#warnings.add(warning);
    if (diagnostic.severity !== "error") return;
    const { urn, message } = diagnostic;
    // The rest of such a message holds the inputs that differ, even secret ones.
    if (message.includes("violates plan")) {
      const [, violator = urn] = /resource (urn:pulumi:.*?) violates plan/.exec(message) ?? [];
      this.errors.add(`${quote(parseUrn(violator).name)} differs from the plan.`);
    } else if (resourceTypeOf(urn) !== undefined)
      for (const text of errorLinesOf(message))
        this.errors.add(`${quote(parseUrn(urn).name)}: ${printable(text, 1000)}`);
  }

  #printStep({ op, urn, old, new: next }: z.infer<typeof stepEvent>["metadata"]): void {
    const { type, name } = parseUrn(urn);
    if (!DONE.has(op) || type.startsWith("pulumi:") || !(next ?? old)?.custom) return;
    this.changed.add(urn);
    printLines(this.#io.stdout, `${DONE.get(op)} ${resourceTypeOf(urn) ?? printable(type)} ${quote(name)}`);
  }

  /** Only those about what has changed. The review has shown the rest. */
  printWarnings(): void {
    const names = new Set([...this.changed].map((urn) => printable(parseUrn(urn).name, 80)));
    for (const warning of Array.from(this.#warnings, parseNotice))
      if (names.has(warning.resource ?? ""))
        printLines(this.#io.stderr, `warning: ${printable(describeNotice(warning), 1000)}`);
  }
}
