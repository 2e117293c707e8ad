import { explainChange } from "../../../provider/form/change";
import type { Finding } from "../../../provider/form/change/finding";
import { launchFinding } from "../../../provider/form/change/launchFinding";
import { listed, ours, say, spell } from "../../../provider/form/change/phrase";
import { FIELD_NAMES, HELD_FIELDS, isSet, omit, pickForm, rivalsOf } from "../../../provider/form/fields";
import type { Catalogue } from "../../../provider/form/flags";
import { withRiskyFlagsOff } from "../../../provider/form/guardrails";
import { mergeLaunchForm } from "../../../provider/form/launchForm";
import { without } from "../../../provider/form/parse";
import { hidesReach } from "../../../provider/form/reach";
import type { Draft, FieldName, Form } from "../../../provider/form/types";
import { isBag, tryJson } from "../../../provider/form/values";
import type { HeldForm } from "../../../provider/form/wire";
import { isLive } from "../../../provider/ops/states";
import { unpackHeldForm } from "../../../provider/resources/heldForm";
import { callsForResume } from "../../../provider/resources/op/diff";
import type { OpState } from "../../../provider/resources/op/state";
import { type Entry, finding, toEntry } from "../report/report";
import type { Step } from "./steps";
import { draftIn, isHidden, visibleText } from "./stored";

/** A template as a launch would find it. */
export interface LaunchTemplate extends Draft {
  /** What the same review says of it already. */
  reported?: Finding[];
}

const UNSEEN_TEMPLATE: Draft = { form: {}, unknown: HELD_FIELDS };

/** The template's form as of its last write, which an Op's inputs carry. */
export function handedOver({ inputs }: Step): HeldForm | undefined {
  return unpackHeldForm(visibleText(Object(tryJson(visibleText(inputs.__templateState) ?? "")).heldForm));
}

/** The template of a launch, if the same preview does not show it. */
export function templateOf(step: Step, live: Form | undefined): Draft {
  // The Op knows only that some field is secret, not which.
  const form = step.inputs.templateSealed ? undefined : (live ?? handedOver(step)?.form);
  return form ? { form, unknown: [] } : UNSEEN_TEMPLATE;
}

export function reviewOp(
  step: Step,
  template: LaunchTemplate | undefined,
  catalogue: Catalogue | undefined,
): Entry {
  const { action, urn } = step;
  if (action === "same" || action === "update") return toEntry(urn, "Op", "update", [inPlace(step)]);
  return toEntry(urn, "Op", action, [
    ...(action === "delete" ? [] : launch(step, template, catalogue)),
    ...(action === "create" ? [] : [ending(step)]),
  ]);
}

function inPlace({ old, inputs }: Step): Finding {
  const state = { launchedForm: {}, ...old.outputs } as OpState;
  const mayResume =
    callsForResume(state, inputs as OpState) || isHidden([state.startPaused, inputs.startPaused]);
  return mayResume && isLive(visibleText(state.opState))
    ? finding("caution", "resume", say`Resumes the pentest ${old.id}, if it is paused.`)
    : finding(
        "info",
        "no-effect",
        say`Updates only the record of the pentest ${old.id}. Nothing is launched.`,
      );
}

function ending({ old }: Step): Finding {
  if (!isLive(visibleText(old.outputs.opState)))
    return finding(
      "info",
      "op-forgotten",
      say`Forgets the pentest ${old.id}, which has stopped. Its results stay in the portal.`,
    );
  return old.isRetained
    ? finding(
        "caution",
        "op-retained",
        say`Forgets the pentest ${old.id} without cancelling it (retainOnDelete).`,
      )
    : finding("caution", "cancel", say`Cancels the pentest ${old.id}, if it is still live.`);
}

function launch(
  step: Step,
  template: LaunchTemplate | undefined,
  catalogue: Catalogue | undefined,
): Finding[] {
  const { action, old, inputs, replaceReasons } = step;
  const own = draftIn(inputs);
  const after = merge(step, template, own, catalogue);
  const last =
    isBag(old.outputs.launchedForm) && !isHidden(old.outputs.launchedForm)
      ? draftIn(old.outputs.launchedForm)
      : undefined;
  const before = last ?? template;
  const lead = ours(last ? "Since the last launch: " : template ? "On top of the template: " : "");
  const unseen = own.unknown.filter(
    (path) => path !== "passwordsToSpray" || action === "create" || replaceReasons.includes(path),
  );
  const comparable = ({ form, unknown }: Draft): Draft => ({
    form: omit(form, ["opName", "allAuthorizedAssets"]),
    unknown,
  });
  const reported = new Set(template?.reported?.map(({ message }) => spell(message, String)));
  const changes = explainChange({
    before: before && comparable(before),
    after: comparable(after),
    unseen,
    catalogue,
    isExistingTemplate: false,
  })
    // The launch itself tells what a first form holds, and nobody needs to read of flags that stay off.
    .filter(
      ({ level, kind, details }) => level !== "info" || (before && (kind !== "flag-off" || details?.before)),
    )
    .filter(({ kind }) => !(hidesReach(after) && kind === "scope-unseen"))
    .filter(({ message }) => !reported.has(spell(message, String)))
    .map((item) => ({ ...item, message: [...lead, ...item.message] }));

  const launched = launchFinding(after, catalogue);
  const why = replaceReasons.length > 0 ? say` The cause is a change to ${listed(replaceReasons)}.` : [];
  const blind = finding(
    "danger",
    "scope-unseen",
    say`What this launch attacks cannot be seen: its scope or its template is secret, unknown or unreadable.`,
  );
  return [
    { ...launched, message: [...launched.message, ...why] },
    ...(hidesReach(after) ? [blind] : []),
    ...changes,
  ];
}

/** The form that the launch would send, as far as it can be seen. */
function merge(
  { inputs }: Step,
  template: Draft | undefined,
  own: Draft,
  catalogue: Catalogue | undefined,
): Draft {
  const unset = FIELD_NAMES.filter((name) => Array.isArray(inputs.unset) && inputs.unset.includes(name));
  const isOverridden = (name: FieldName): boolean =>
    name !== "featureFlags" &&
    name !== "opParamBlacklist" &&
    (name in own.form || unset.includes(name) || rivalsOf(name).some((rival) => isSet(own.form, rival)));
  const overridden: string[] = FIELD_NAMES.filter(isOverridden);
  const unknown = [...own.unknown, ...(template?.unknown ?? []).filter((path) => !overridden.includes(path))];
  const form = mergeLaunchForm(pickForm(template?.form ?? {}), { form: own.form, unset });
  return { form: without(withRiskyFlagsOff(form, Object(inputs.guardrails), catalogue), unknown), unknown };
}
