import { explainChange } from "../../../provider/form/change";
import type { Finding } from "../../../provider/form/change/finding";
import { say } from "../../../provider/form/change/phrase";
import { HELD_FIELDS, isSet, SCOPE_CHOICES } from "../../../provider/form/fields";
import type { Catalogue } from "../../../provider/form/flags";
import { lastSeen } from "../../../provider/form/ownership";
import { without } from "../../../provider/form/parse";
import { applyPatch, planPatch } from "../../../provider/form/patch";
import type { Draft, FieldName, Form } from "../../../provider/form/types";
import { hasUnknown, isBag, UNKNOWN } from "../../../provider/form/values";
import { type Entry, finding, toEntry } from "../report/report";
import type { Step } from "./steps";
import { baseUrlIn, draftIn, visibleText } from "./stored";

/** What the service told of a step's template, if it could be asked. */
export interface Sight {
  live?: { name?: string; form: Form };
  catalogue: Catalogue | undefined;
}

/** The uuid of the existing template that a step writes to. */
export function targetOf({ action, old, inputs }: Step): string | undefined {
  return action === "update" || action === "same" ? old.id : visibleText(inputs.uuid);
}

/** @returns `result` is the template as a launch in the same run would find it. */
export function reviewTemplate(step: Step, { live, catalogue }: Sight): { entry: Entry; result?: Draft } {
  const { action, urn, old, inputs } = step;
  const dropped = finding(
    "caution",
    "template-dropped",
    say`Stops managing the template ${old.id}. It stays in the portal as it is.`,
  );
  if (action === "delete") return { entry: toEntry(urn, "OpTemplate", action, [dropped]) };

  const declared = draftIn(inputs);
  const isKept = action === "update" || action === "same";
  const findings: Finding[] = action === "replace" ? [dropped] : [];
  if (!isKept && inputs.uuid === undefined) {
    const name = visibleText(inputs.templateName);
    findings.push(
      finding(
        "caution",
        "template-created",
        name ? say`Creates the template ${name}.` : say`Creates a template.`,
      ),
      ...explainChange({ after: declared, unseen: declared.unknown, catalogue, isExistingTemplate: false }),
    );
    return {
      entry: toEntry(urn, "OpTemplate", action === "replace" ? action : "create", findings),
      result: declared,
    };
  }

  const owned = isKept ? draftIn(old.outputs) : { form: {}, unknown: [] };
  const held = live?.form ?? (isKept ? old.held?.form : undefined);
  const { before, after, result } = predict(declared, owned, held);
  const unseen = declared.unknown.filter(
    (path) => !owned.unknown.includes(path) || mayHaveChanged(step, path),
  );
  if (!isKept) findings.push(adoption(visibleText(inputs.uuid), live));
  findings.push(...explainChange({ before, after, unseen, catalogue, isExistingTemplate: true }));
  const baseUrl = baseUrlIn(inputs);
  if (isKept && baseUrl !== undefined && baseUrl !== baseUrlIn(old.outputs))
    findings.push(finding("info", "connection", say`Is now managed through ${baseUrl}.`));
  if (findings.length === 0)
    findings.push(finding("info", "no-effect", say`Changes nothing that a pentest does.`));
  return {
    entry: toEntry(urn, "OpTemplate", isKept ? "update" : action === "replace" ? action : "adopt", findings),
    result,
  };
}

/** Plans the patch as the provider will, and lays it over what is known of the template. */
function predict(
  declared: Draft,
  owned: Draft,
  held: Form | undefined,
): Record<"before" | "after" | "result", Draft> {
  const hidden = [...owned.unknown, ...declared.unknown];
  const seen = without(lastSeen(owned.form, held ?? {}), owned.unknown);
  const patch = planPatch({ declared: declared.form, owned: without(owned.form, hidden), held: seen });
  const declares = ({ form, unknown }: Draft, name: FieldName): boolean =>
    isSet(form, name) || unknown.includes(name);
  const hasScope = (draft: Draft): boolean => SCOPE_CHOICES.some((name) => declares(draft, name));

  // Without the service's form, what the code did not own is out of sight. That matters for the scope, and
  // for what is about to be overwritten.
  const portalScope = held === undefined && !hasScope(owned) ? ["opParamMaxScope"] : [];
  const overwritten = held
    ? []
    : HELD_FIELDS.filter((name) => name !== "featureFlags" && name in declared.form && !(name in owned.form));
  const unknown = [...declared.unknown, ...(hasScope(declared) ? [] : portalScope)];
  const patched = (form: Form): Draft => ({ form: without(applyPatch(form, patch), unknown), unknown });
  return {
    before: { form: seen, unknown: [...owned.unknown, ...overwritten, ...portalScope] },
    after: patched(seen),
    // A portal edit that this update leaves alone is still there at launch.
    result: patched(held ? without(held, owned.unknown) : seen),
  };
}

/** Whether a value that is hidden before and after is, or could be, another one. */
function mayHaveChanged({ inputs, old }: Step, path: string): boolean {
  const [field = ""] = path.split(".");
  if (inputs.secrets === UNKNOWN || hasUnknown(inputs[field])) return true;
  const revisionIn = (revisions: unknown): unknown => (isBag(revisions) ? revisions[field] : undefined);
  return (
    revisionIn(inputs.secrets) === undefined || revisionIn(inputs.secrets) !== revisionIn(old.outputs.secrets)
  );
}

function adoption(uuid: string | undefined, live: Sight["live"]): Finding {
  if (uuid && live)
    return finding("info", "template-adopted", say`Adopts the template ${live.name ?? uuid}.`);
  const which = uuid ? say`the template ${uuid}` : say`a template`;
  return finding(
    "danger",
    "adoption-unseen",
    say`Adopts ${which} unseen: what it holds, and what this overwrites, could not be read.`,
  );
}
