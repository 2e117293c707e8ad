import { say } from "../../provider/common/phrase";
import { hasUnknown, isObject, UNKNOWN } from "../../provider/common/values";
import { isSet, REMOTE_FIELDS, SCOPE_CHOICES } from "../../provider/model/form/fields";
import type { Catalogue } from "../../provider/model/form/flags";
import { lastSeen } from "../../provider/model/form/ownership";
import { without } from "../../provider/model/form/parse";
import { applyPatch, planPatch } from "../../provider/model/form/patch";
import type { FieldName, Form, PartialForm } from "../../provider/model/form/types";
import { explainChange } from "../../provider/model/risk";
import type { Remark } from "../../provider/model/risk/remark";
import { type Entry, remark, toEntry } from "../render/report/report";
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
export function reviewTemplate(
  step: Step,
  { live, catalogue }: Sight,
): { entry: Entry; result?: PartialForm } {
  const { action, urn, old, inputs } = step;
  const dropped = remark(
    "caution",
    "template-dropped",
    say`Stops managing the template ${old.id}. It stays in the portal as it is.`,
  );
  if (action === "delete") return { entry: toEntry(urn, "OpTemplate", action, [dropped]) };

  const declared = draftIn(inputs);
  const isKept = action === "update" || action === "same";
  const findings: Remark[] = action === "replace" ? [dropped] : [];
  if (!isKept && inputs.uuid === undefined) {
    const name = visibleText(inputs.templateName);
    findings.push(
      remark(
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
  const remote = live?.form ?? (isKept ? old.remote?.form : undefined);
  const { before, after, result } = predict(declared, owned, remote);
  const unseen = declared.unknown.filter(
    (path) => !owned.unknown.includes(path) || mayHaveChanged(step, path),
  );
  if (!isKept) findings.push(adoption(visibleText(inputs.uuid), live));
  findings.push(...explainChange({ before, after, unseen, catalogue, isExistingTemplate: true }));
  const baseUrl = baseUrlIn(inputs);
  if (isKept && baseUrl !== undefined && baseUrl !== baseUrlIn(old.outputs))
    findings.push(remark("info", "connection", say`Is now managed through ${baseUrl}.`));
  if (findings.length === 0)
    findings.push(remark("info", "no-effect", say`Changes nothing that a pentest does.`));
  return {
    entry: toEntry(urn, "OpTemplate", isKept ? "update" : action === "replace" ? action : "adopt", findings),
    result,
  };
}

/** Plans the patch as the provider will, and lays it over what is known of the template. */
function predict(
  declared: PartialForm,
  owned: PartialForm,
  remote: Form | undefined,
): Record<"before" | "after" | "result", PartialForm> {
  const hidden = [...owned.unknown, ...declared.unknown];
  const seen = without(lastSeen(owned.form, remote ?? {}), owned.unknown);
  const patch = planPatch({ desired: declared.form, prior: without(owned.form, hidden), remote: seen });
  const declares = ({ form, unknown }: PartialForm, name: FieldName): boolean =>
    isSet(form, name) || unknown.includes(name);
  const hasScope = (draft: PartialForm): boolean => SCOPE_CHOICES.some((name) => declares(draft, name));

  // Without the service's form, what the code did not own is out of sight. That matters for the scope, and
  // for what is about to be overwritten.
  const portalScope = remote === undefined && !hasScope(owned) ? ["opParamMaxScope"] : [];
  const overwritten = remote
    ? []
    : REMOTE_FIELDS.filter(
        (name) => name !== "featureFlags" && name in declared.form && !(name in owned.form),
      );
  const unknown = [...declared.unknown, ...(hasScope(declared) ? [] : portalScope)];
  const patched = (form: Form): PartialForm => ({ form: without(applyPatch(form, patch), unknown), unknown });
  return {
    before: { form: seen, unknown: [...owned.unknown, ...overwritten, ...portalScope] },
    after: patched(seen),
    // A portal edit that this update leaves alone is still there at launch.
    result: patched(remote ? without(remote, owned.unknown) : seen),
  };
}

/** Whether a value that is hidden before and after is, or could be, another one. */
function mayHaveChanged({ inputs, old }: Step, path: string): boolean {
  const [field = ""] = path.split(".");
  if (inputs.secrets === UNKNOWN || hasUnknown(inputs[field])) return true;
  const revisionIn = (revisions: unknown): unknown => (isObject(revisions) ? revisions[field] : undefined);
  return (
    revisionIn(inputs.secrets) === undefined || revisionIn(inputs.secrets) !== revisionIn(old.outputs.secrets)
  );
}

function adoption(uuid: string | undefined, live: Sight["live"]): Remark {
  if (uuid && live) return remark("info", "template-adopted", say`Adopts the template ${live.name ?? uuid}.`);
  const which = uuid ? say`the template ${uuid}` : say`a template`;
  return remark(
    "danger",
    "adoption-unseen",
    say`Adopts ${which} unseen: what it holds, and what this overwrites, could not be read.`,
  );
}
