import { z } from "zod";
import { PentestError } from "../../provider/common/error";
import { count, printable, quote } from "../../provider/common/text";
import type { JsonObject } from "../../provider/common/values";
import { parseUrn, type ResourceType, resourceTypeOf } from "../../provider/host/contract";
import type { RemoteForm } from "../../provider/model/form/flags";
import { unpackRemoteForm } from "../../provider/resources/template/packedForm";
import { bag, visibleText } from "./stored";

const resourceState = z.object({
  id: z.string().optional(),
  inputs: bag.optional(),
  outputs: bag.optional(),
  retainOnDelete: z.boolean().optional(),
});

const previewSchema = z.object({
  steps: z
    .array(
      z.object({
        op: z.string(),
        urn: z.string().startsWith("urn:pulumi:"),
        oldState: resourceState.nullish(),
        newState: resourceState.nullish(),
        replaceReasons: z.array(z.string()).nullish(),
      }),
    )
    .default([]),
  diagnostics: z
    .array(
      z.object({
        urn: z.string().default(""),
        message: z.string().default(""),
        severity: z.string().optional(),
      }),
    )
    .default([]),
  changeSummary: z.record(z.string(), z.number()).optional(),
});

type Preview = z.infer<typeof previewSchema>;

type Action = "same" | "create" | "update" | "replace" | "delete";

/** What a preview would do to one of our resources. */
export interface Step {
  action: Action;
  urn: string;
  kind: ResourceType;
  /** Empty on a create. */
  old: { id: string; outputs: JsonObject; remote?: RemoteForm; isRetained: boolean };
  /** Empty on a delete. */
  inputs: JsonObject;
  replaceReasons: string[];
}

const ACTIONS = new Map<string, Action>([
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
  "remove-pending-replace",
];
const HOW = "Give it the output of `pulumi preview --json`.";

/** Our steps in a preview. Whatever is not plainly a whole, successful preview is refused. */
export function readSteps(document: JsonObject): { steps: Step[]; otherChanges: number } {
  const all = requireWhole(document).steps.filter(({ op }) => op !== "refresh");
  const urnsOf = (op: string): Set<string> =>
    new Set(all.filter((step) => step.op === op).map(({ urn }) => urn));
  const [replaced, created] = [urnsOf("replace"), urnsOf("create")];
  const steps: Step[] = [];
  const others = new Set<string>();
  for (const { op, urn, oldState, newState, replaceReasons } of all) {
    const kind = resourceTypeOf(urn);
    const action = ACTIONS.get(op);
    const { name, type } = parseUrn(urn);
    if (action === undefined && (kind !== undefined || !FOREIGN_OPS.includes(op))) {
      throw new PentestError(
        `The preview has an unfamiliar step, ${quote(op)} of ${quote(name)}, so it cannot be reviewed. Upgrade pulumi-pentest, or read the preview yourself.`,
      );
    }
    if (kind === undefined || action === undefined) {
      if (op !== "same" && !type.startsWith("pulumi:")) others.add(urn);
      continue;
    }
    const isPartOfReplace = op !== action && replaced.has(urn);
    // Newer engines show a template that a refresh found gone as a delete.
    const hasVanished = op === "delete" && kind === "OpTemplate" && created.has(urn);
    if (isPartOfReplace || hasVanished) continue;
    const needsOld = action !== "create" && action !== "same";
    if ((needsOld && !oldState?.outputs) || (action !== "delete" && !newState?.inputs))
      throw new PentestError(`The preview's step for ${quote(name)} lacks its state or inputs. ${HOW}`);
    steps.push({
      action,
      urn,
      kind,
      old: {
        id: oldState?.id ?? "",
        outputs: oldState?.outputs ?? {},
        remote: unpackRemoteForm(visibleText(oldState?.outputs?.__heldForm)),
        isRetained: oldState?.retainOnDelete ?? false,
      },
      inputs: newState?.inputs ?? {},
      replaceReasons: replaceReasons ?? [],
    });
  }
  return { steps, otherChanges: others.size };
}

function requireWhole(document: JsonObject): Preview {
  if ("deployment" in document)
    throw new PentestError(`The input is a stack export, which is for \`pulumi-pentest drift\`. ${HOW}`);
  if ("sequence" in document) throw new PentestError(`The input is an engine event. ${HOW}`);
  if ("result" in document && "summary" in document)
    throw new PentestError(`The input is the summary of \`--output json\`, which lacks the values. ${HOW}`);
  const { data: preview, error } = previewSchema.safeParse(document);
  if (preview === undefined)
    throw new PentestError(
      `The input is not a preview (${printable(error.issues[0]?.path.join(".") ?? "")} is wrong). ${HOW}`,
    );
  refuseFailure(preview);
  if (preview.changeSummary === undefined)
    throw new PentestError(`The input is not a finished preview: it has no changeSummary. ${HOW}`);
  const isChange = (op: string): boolean => op !== "same" && op !== "refresh";
  const claimsChanges = Object.entries(preview.changeSummary).some(
    ([op, amount]) => isChange(op) && amount > 0,
  );
  if (claimsChanges && !preview.steps.some(({ op }) => op !== "same"))
    throw new PentestError(`The preview counts changes and lists none. ${HOW}`);
  return preview;
}

/** Only this provider's errors are repeated: a program's own may quote anything. */
function refuseFailure({ diagnostics }: Preview): void {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length === 0) return;
  const lines = errors
    .filter(({ urn }) => resourceTypeOf(urn) !== undefined)
    .flatMap(({ message }) => message.trim().split("\n"))
    .slice(0, 20)
    .map((line) => `  ${printable(line.replace(/^error: /, "").trim(), 600)}`);
  const headline = `The preview failed with ${count(errors.length, "error")}, so there is nothing to review. Run \`pulumi preview\` to see why.`;
  throw new PentestError([headline, ...lines].join("\n"));
}
