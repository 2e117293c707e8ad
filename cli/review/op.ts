import { listed, ours, renderPhrase, say } from "../../provider/common/phrase";
import { isObject, tryJson } from "../../provider/common/values";
import {
  conflictsOf,
  FIELD_NAMES,
  isSet,
  omit,
  pickForm,
  REMOTE_FIELDS,
} from "../../provider/model/form/fields";
import type { Catalogue, RemoteForm } from "../../provider/model/form/flags";
import { mergeLaunchForm } from "../../provider/model/form/launchForm";
import { without } from "../../provider/model/form/parse";
import { hidesReach } from "../../provider/model/form/reach";
import type { FieldName, Form, PartialForm } from "../../provider/model/form/types";
import { withRiskyFlagsOff } from "../../provider/model/guardrails/breaches";
import { explainChange } from "../../provider/model/risk";
import { launchRemark } from "../../provider/model/risk/launch";
import type { Remark } from "../../provider/model/risk/remark";
import { isLive } from "../../provider/pentests/states";
import { callsForResume } from "../../provider/resources/op/diff";
import type { OpState } from "../../provider/resources/op/state";
import { unpackRemoteForm } from "../../provider/resources/template/packedForm";
import { type Entry, remark, toEntry } from "../render/report/report";
import type { Step } from "./steps";
import { draftIn, isHidden, visibleText } from "./stored";

/** A template as a launch would find it. */
export interface LaunchTemplate extends PartialForm {
  /** What the same review says of it already. */
  reported?: Remark[];
}

const UNSEEN_TEMPLATE: PartialForm = { form: {}, unknown: REMOTE_FIELDS };

/** The template's form as of its last write, which an Op's inputs carry. */
export function handedOver({ inputs }: Step): RemoteForm | undefined {
  return unpackRemoteForm(visibleText(Object(tryJson(visibleText(inputs.__templateState) ?? "")).heldForm));
}

/** The template of a launch, if the same preview does not show it. */
export function templateOf(step: Step, live: Form | undefined): PartialForm {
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

function inPlace({ old, inputs }: Step): Remark {
  const state = { launchedForm: {}, ...old.outputs } as OpState;
  const mayResume =
    callsForResume(state, inputs as OpState) || isHidden([state.startPaused, inputs.startPaused]);
  return mayResume && isLive(visibleText(state.opState))
    ? remark("caution", "resume", say`Resumes the pentest ${old.id}, if it is paused.`)
    : remark(
        "info",
        "no-effect",
        say`Updates only the record of the pentest ${old.id}. Nothing is launched.`,
      );
}

function ending({ old }: Step): Remark {
  if (!isLive(visibleText(old.outputs.opState)))
    return remark(
      "info",
      "op-forgotten",
      say`Forgets the pentest ${old.id}, which has stopped. Its results stay in the portal.`,
    );
  return old.isRetained
    ? remark(
        "caution",
        "op-retained",
        say`Forgets the pentest ${old.id} without cancelling it (retainOnDelete).`,
      )
    : remark("caution", "cancel", say`Cancels the pentest ${old.id}, if it is still live.`);
}

function launch(
  step: Step,
  template: LaunchTemplate | undefined,
  catalogue: Catalogue | undefined,
): Remark[] {
  const { action, old, inputs, replaceReasons } = step;
  const own = draftIn(inputs);
  const after = merge(step, template, own, catalogue);
  const last =
    isObject(old.outputs.launchedForm) && !isHidden(old.outputs.launchedForm)
      ? draftIn(old.outputs.launchedForm)
      : undefined;
  const before = last ?? template;
  const lead = ours(last ? "Since the last launch: " : template ? "On top of the template: " : "");
  const unseen = own.unknown.filter(
    (path) => path !== "passwordsToSpray" || action === "create" || replaceReasons.includes(path),
  );
  const comparable = ({ form, unknown }: PartialForm): PartialForm => ({
    form: omit(form, ["opName", "allAuthorizedAssets"]),
    unknown,
  });
  const reported = new Set(template?.reported?.map(({ message }) => renderPhrase(message, String)));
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
    .filter(({ message }) => !reported.has(renderPhrase(message, String)))
    .map((item) => ({ ...item, message: [...lead, ...item.message] }));

  const launched = launchRemark(after, catalogue);
  const why = replaceReasons.length > 0 ? say` The cause is a change to ${listed(replaceReasons)}.` : [];
  const blind = remark(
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
  template: PartialForm | undefined,
  own: PartialForm,
  catalogue: Catalogue | undefined,
): PartialForm {
  const unset = FIELD_NAMES.filter((name) => Array.isArray(inputs.unset) && inputs.unset.includes(name));
  const isOverridden = (name: FieldName): boolean =>
    name !== "featureFlags" &&
    name !== "opParamBlacklist" &&
    (name in own.form ||
      unset.includes(name) ||
      conflictsOf(name).some((conflict) => isSet(own.form, conflict)));
  const overridden: string[] = FIELD_NAMES.filter(isOverridden);
  const unknown = [...own.unknown, ...(template?.unknown ?? []).filter((path) => !overridden.includes(path))];
  const form = mergeLaunchForm(pickForm(template?.form ?? {}), { form: own.form, unset });
  return { form: without(withRiskyFlagsOff(form, Object(inputs.guardrails), catalogue), unknown), unknown };
}
