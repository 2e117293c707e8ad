/** Finds our resources among a preview's steps, one step for each. */
import * as z from "zod";
import { PentestError } from "../../../provider/common/error";
import { quote } from "../../../provider/common/text";
import type { JsonObject } from "../../../provider/common/values";
import { type PreviewStep, parseUrn } from "../../../provider/review";
import { listOf, ownTypeOf, properties, urn } from "./resources";

export const HOW = "Give it the output of `pulumi preview --json`.";

const resourceState = z.object({
  urn: z.string().optional(),
  custom: z.boolean().optional(),
  inputs: properties.optional(),
  outputs: properties.optional(),
  dependencies: listOf(z.string()).nullish(),
  retainOnDelete: z.boolean().optional(),
  deletedWith: z.string().optional(),
  /** Its replacement has been created, perhaps by an earlier run. */
  delete: z.boolean().optional(),
});

export const stepSchema = z.object({
  op: z.string(),
  urn,
  oldState: resourceState.nullish(),
  newState: resourceState.nullish(),
  replaceReasons: listOf(z.string()).nullish(),
});

type RawStep = z.infer<typeof stepSchema>;

export interface Steps {
  /** `refreshedInputs` are the old inputs, with the portal's edits if the preview refreshed. */
  steps: (PreviewStep & { refreshedInputs?: JsonObject })[];
  /** The URNs of the other providers' resources that change. */
  otherChanges: string[];
  /** Something is replaced, and the steps of that are not listed. They may hide the deletion of one of ours. */
  hidesReplacementSteps: boolean;
}

const ACTIONS = new Map<string, PreviewStep["action"]>([
  ...(["same", "create", "update", "replace", "delete"] as const).map((op) => [op, op] as const),
  ["create-replacement", "replace"],
  ["delete-replaced", "delete"],
]);

/** Steps that Pulumi has for other providers' resources, and that ours never take. */
const FOREIGN_OPS = [
  "read",
  "read-replacement",
  "discard",
  "discard-replaced",
  "import",
  "import-replacement",
];

export function readSteps(all: RawStep[]): Steps {
  // Under an alias, the old half of a replace is listed by its old URN.
  const urnsOf = (...ops: string[]): Set<string> =>
    new Set(
      all.filter(({ op }) => ops.includes(op)).flatMap((step) => [step.urn, step.oldState?.urn ?? step.urn]),
    );
  const [replaced, created, deleted] = [
    urnsOf("replace"),
    urnsOf("create"),
    urnsOf("delete", "delete-replaced"),
  ];
  const deletedFirst = new Set(
    all.filter(({ op, oldState }) => op === "delete-replaced" && !oldState?.delete).map((step) => step.urn),
  );
  const stepsOf = (op: string): Map<string, RawStep> =>
    new Map(all.filter((step) => step.op === op).map((step) => [step.urn, step]));
  const [refreshes, replacements] = [stepsOf("refresh"), stepsOf("create-replacement")];
  // An earlier run may have left an old copy under the same URN. Its delete says nothing of this replace.
  const isOldCopy = ({ urn: name, oldState }: RawStep): boolean =>
    oldState?.delete === true && deletedFirst.has(name);
  const order = new Map(
    all
      .filter((step) => step.op !== "delete-replaced" || !isOldCopy(step))
      .map(({ op, urn: name }, at) => [`${op} ${name}`, at]),
  );
  const deletesLast = (newUrn: string, oldUrn = newUrn): boolean =>
    (order.get(`delete-replaced ${oldUrn}`) ?? -1) >
    (order.get(`create-replacement ${newUrn}`) ?? all.length);
  /** Pulumi uses the options in state. Those of a parent are inherited in the engine, where the SDK cannot remove them. */
  const skipsDelete = ({ op, urn: own, oldState }: RawStep): PreviewStep["skipsDelete"] => {
    if (oldState?.retainOnDelete) return "retainOnDelete";
    const other = oldState?.deletedWith ?? "";
    // A delete that comes before its create cannot know of those that Pulumi plans once the program has ended.
    const isEarly = op !== "delete" && replaced.has(own) && !deletesLast(own, oldState?.urn);
    const isKnown = !isEarly || (replaced.has(other) && !deletesLast(other));
    return deleted.has(other) && isKnown ? "deletedWith" : undefined;
  };
  const steps: Steps["steps"] = [];
  const others = new Set<string>();
  for (const step of all) {
    const { op, oldState, newState } = step;
    const type = ownTypeOf(step.urn, (newState ?? oldState)?.custom);
    if (op === "refresh") continue;
    const action = ACTIONS.get(op);
    const { name, type: token } = parseUrn(step.urn);
    if (action === undefined && (type !== undefined || !FOREIGN_OPS.includes(op))) {
      throw new PentestError(
        `The preview has an unfamiliar step, ${quote(op)} of ${quote(name)}, so it cannot be reviewed. Upgrade pulumi-pentest, or read the preview yourself.`,
      );
    }
    if (type === undefined || action === undefined) {
      if (op !== "same" && !token.startsWith("pulumi:") && (newState ?? oldState)?.custom !== false)
        others.add(step.urn);
      continue;
    }
    const isPartOfReplace = op !== action && replaced.has(step.urn);
    // Newer engines show an object that a refresh found gone as a delete.
    const hasVanished = op === "delete" && created.has(step.urn);
    // With --target, a resource that is skipped is listed as the same, even if it is new or has just been deleted.
    const isSkipped =
      action === "same" && (!(oldState?.outputs && newState?.inputs) || deletedFirst.has(step.urn));
    if (isPartOfReplace || hasVanished || isSkipped) continue;
    if ((action !== "create" && !oldState?.outputs) || (action !== "delete" && !newState?.inputs))
      throw new PentestError(`The preview's step for ${quote(name)} lacks its state or inputs. ${HOW}`);
    const oldUrn = oldState?.urn ?? step.urn;
    steps.push({
      action,
      urn: step.urn,
      type,
      inputs: action === "delete" ? undefined : newState?.inputs,
      outputs: action === "create" ? undefined : oldState?.outputs,
      lastInputs: (refreshes.get(oldUrn)?.oldState ?? oldState)?.inputs,
      refreshedInputs: oldState?.inputs,
      skipsDelete: skipsDelete(step),
      // `pendingReplacement` cannot tell, as a preview also sets it for the deletes that it plans.
      wasDeleted: replacements.has(step.urn) && !deleted.has(oldUrn),
      deletesLast: deletesLast(step.urn, oldUrn),
      deletedFor: newState?.dependencies?.filter(
        (other) =>
          (order.get(`delete-replaced ${oldUrn}`) ?? all.length) <
          (order.get(`create-replacement ${other}`) ?? -1),
      ),
      // A replace that a dependency's causes has its reasons only on the create.
      replaceReasons: step.replaceReasons ?? replacements.get(step.urn)?.replaceReasons ?? [],
      dependencies: newState?.dependencies ?? [],
    });
  }
  const hidesReplacementSteps = replaced.size > 0 && urnsOf("create-replacement").size === 0;
  return { steps, otherChanges: [...others], hidesReplacementSteps };
}
