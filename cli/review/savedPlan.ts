/** The file that `review` saves and `apply` applies: Pulumi's own plan, with a member that says what was reviewed. */
import { writeFile } from "node:fs/promises";
import * as z from "zod";
import { digest } from "../../provider/common/digest";
import { codeOf, PentestError } from "../../provider/common/error";
import { quote } from "../../provider/common/text";
import { isObject, type JsonObject, tryJson } from "../../provider/common/values";
import type { Assessment } from "../../provider/review";
import { readTextInput } from "../input";
import type { Io } from "../io";
import type { Preview } from "./pulumi/preview";

/** Pulumi ignores the members of a plan that it does not know. */
const MEMBER = "pentestReview";

const reviewedSchema = z.object({
  version: z.literal(1),
  /** `project/stack`. */
  stack: z.string(),
  /** For each of our resources that changes, by URN: a digest of its step. A preview shows no secret. */
  changes: z.record(z.string(), z.string()),
  /** The URNs of the other providers' resources that change. */
  otherChanges: z.array(z.string()),
  /** The URNs of the resources whose change undoes a portal edit that attacked less. */
  undoesPortalEdits: z.array(z.string()),
});

export type ReviewedChanges = z.infer<typeof reviewedSchema>;

export function reviewedChangesOf(
  { stack, steps, otherChanges }: Preview,
  { entries }: Assessment,
): ReviewedChanges {
  const changes = steps
    .filter(({ action }) => action !== "same")
    .map(({ urn, action, inputs, refreshedInputs }) => [urn, digest([action, refreshedInputs, inputs], 16)]);
  return {
    version: 1,
    stack: `${stack?.project}/${stack?.stack}`,
    changes: Object.fromEntries(changes),
    otherChanges,
    undoesPortalEdits: entries
      .filter(({ remarks }) => remarks.some(({ kind }) => kind === "portal-edit-undone"))
      .map(({ urn }) => urn),
  };
}

/** The URNs of the changes that the reviewer did not read. One that is no longer needed is no difference. */
export function unreviewedChanges(saved: ReviewedChanges, current: ReviewedChanges): string[] {
  const missingIn = (known: string[]) => (urn: string) => !known.includes(urn);
  return [
    ...new Set([
      ...Object.keys(current.changes).filter((urn) => current.changes[urn] !== saved.changes[urn]),
      ...current.otherChanges.filter(missingIn(saved.otherChanges)),
      ...current.undoesPortalEdits.filter(missingIn(saved.undoesPortalEdits)),
    ]),
  ];
}

export function savePlan(file: string, pulumiPlan: JsonObject, reviewed: ReviewedChanges): Promise<void> {
  return write(file, `${JSON.stringify({ ...pulumiPlan, [MEMBER]: reviewed })}\n`);
}

/** Leaves an empty file, which `apply` refuses. */
export function clearPlan(file: string): Promise<void> {
  return write(file, "");
}

async function write(file: string, text: string): Promise<void> {
  await writeFile(file, text).catch((error: unknown) => {
    throw new PentestError(
      `--save-plan: ${quote(file)} cannot be written (${codeOf(error)}). Check the path.`,
    );
  });
}

export async function readPlan(
  io: Io,
  file: string,
): Promise<{ pulumiPlan: JsonObject; reviewed: ReviewedChanges }> {
  const plan = tryJson(
    await readTextInput(io, file, { subject: "--plan:", mebibytes: 256, fix: "Split the stack." }),
  );
  const { [MEMBER]: member, ...pulumiPlan } = isObject(plan) ? plan : {};
  const reviewed = reviewedSchema.safeParse(member).data;
  if (reviewed && isObject(pulumiPlan.resourcePlans)) return { pulumiPlan, reviewed };
  throw new PentestError(
    `--plan: ${quote(file)} is not a plan that this release's review saved. Save one with \`pulumi-pentest review --stack NAME --save-plan FILE\`.`,
  );
}
