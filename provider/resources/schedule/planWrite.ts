/** The calls that leave a schedule enabled, with the wanted lines and pin. */
import type { RunParams } from "../../api/wire/params";
import { parseUrn } from "../../host/contract";
import { formatInstant, WEEK } from "../../model/calendar";
import { omit } from "../../model/form/fields";
import { applyPatch, differences } from "../../model/form/patch";
import { compareLaunch } from "../../model/form/shownForm";
import type { Form } from "../../model/form/types";
import { describeFreeze } from "../../model/guardrails";
import {
  asLaunched,
  attackTimes,
  type Call,
  callsToEnable,
  callsToWrite,
  excess,
  freezeClashes,
  withCancellation,
} from "../../model/schedule";
import type { LiveLaunch } from "../../pentests/launch";
import { scheduleTag } from "../../pentests/scheduled";
import { isPaused } from "../../pentests/states";
import { readTag, tagName } from "../../pentests/tag";
import { type Plan, type Refusal, refusal } from "../definition";
import type { LinkedTemplate } from "../template/link";
import type { Situation } from "./plan";
import { NOT_WRITTEN, strangerWarnings, unlessAdopted } from "./planClaim";
import { describePaths, hasPinOf, type Pin } from "./planPin";
import { lastPinOf } from "./state";

export interface WritePlan extends Plan, Situation {
  action: "write";
  /** If there are none, only the record is rewritten. */
  calls: readonly Call[];
  template: LinkedTemplate;
  pin: Pin;
  /** The pin under its tagged name. */
  params: Omit<RunParams, "isWhole">;
  /** What it launches now, if that is known. It may hold secrets. */
  launched?: Form;
  isPinChanged: boolean;
  /** Its live pentest reaches more than the pin, or may. */
  cancels: boolean;
}

export function planWrite(situation: Situation, pin: Pin, template: LinkedTemplate): WritePlan | Refusal {
  const { inputs, prior, existing, observed, timing } = situation;
  const tag = scheduleTag(inputs.scheduleName, pin.form);
  const opName = tagName(pin.form.opName ?? parseUrn(inputs.declaredAs).name, tag);
  const params = { templateName: template.name, form: { ...pin.form, opName } };
  const isExact = pin.ceiling !== undefined;
  const isPinChanged = isExact
    ? !holdsPin(existing?.params, params, observed.remote !== undefined)
    : mayChange(situation);
  const taken =
    !prior && existing?.params && isExact && !pin.isPartial && isPinChanged && unlessAdopted(inputs);
  if (taken) return taken;
  const [stranger] = strangerWarnings(observed);
  if (stranger) return refusal(`${NOT_WRITTEN} ${stranger}`);

  const launched = existing?.params ? launchedFormOf(existing.params, template) : lastPinOf(prior)?.form;
  const isNarrowed = isExact && launched !== undefined && excess(launched, pin.form).length > 0;
  const reachesMore = ({ op, shown }: LiveLaunch): boolean =>
    compareLaunch(pin, shown).wider.length > 0 || (!launched && readTag(op.name)?.inputs !== tag.inputs);
  const cancels = isNarrowed || (observed.live?.some(reachesMore) ?? false);

  const [lines, wanted] = [existing?.cron ?? {}, timing?.cron ?? {}];
  const writes = (existing && !existing.enabled ? callsToEnable : callsToWrite)(lines, wanted, isPinChanged);
  // A pentest that ran on while the schedule was disabled has missed its pause.
  const timetable = { cron: wanted, maximumRunTime: pin.form.maximumRunTime };
  const hasOverrun =
    existing?.enabled === false &&
    observed.live?.some(({ op }) => !isPaused(op.state)) &&
    attackTimes(timetable, { start: observed.now, end: observed.now + 1 }).length === 0;
  const calls: Call[] = cancels
    ? withCancellation(writes)
    : hasOverrun
      ? [{ kind: "pauseLive" }, ...writes]
      : writes;

  const soon = freezeClashes(inputs.rules ?? {}, timetable, observed.now).filter(
    ({ firstAttack }) => firstAttack < observed.now + WEEK,
  );
  const warnings = [
    ...keptWarnings(pin.kept),
    ...soon.map(
      ({ freeze, firstAttack }) =>
        `It may attack in ${describeFreeze(freeze)}, from ${formatInstant(firstAttack, freeze.timeZone)}. Cron cannot skip a freeze: set enabled: false until it is over.`,
    ),
  ];
  const notice =
    !prior && existing?.isEmpty === false ? "Adopted the schedule that had this name already." : undefined;
  return {
    ...situation,
    action: "write",
    calls,
    template,
    pin,
    params,
    launched,
    isPinChanged,
    cancels,
    warnings,
    notice,
  };
}

export function keptWarnings(kept: readonly string[] = []): string[] {
  if (kept.length === 0) return [];
  return [
    `The portal has changed ${describePaths(kept)} of its template, in a way that only code may. The schedule keeps its own values until the OpTemplate declares those.`,
  ];
}

/** @param isRead `existing` is the service's own, and not what state recalls, which lacks the names */
export function holdsPin(
  existing: RunParams | undefined,
  wanted: Omit<RunParams, "isWhole">,
  isRead = true,
): boolean {
  if (!existing?.isWhole) return false;
  const ignored = isRead ? [] : ["opName"];
  return (
    (!isRead || existing.templateName === (wanted.templateName ?? existing.templateName)) &&
    differences(omit(existing.form, ignored), omit(wanted.form, ignored)).length === 0
  );
}

/** What a run action launches. One that is not ours leaves fields to a template, which may be another. */
export function launchedFormOf(
  params: RunParams,
  template: { name?: string; form: Form } | undefined,
): Form | undefined {
  if (params.isWhole || params.templateName === undefined) return params.form;
  return template?.name === params.templateName
    ? asLaunched(applyPatch(template.form, params.form))
    : undefined;
}

/** Where the pin cannot be seen, it is known to stay only if the template's code does. */
function mayChange({ inputs, prior }: Situation): boolean {
  const { __templateRevision: revision } = inputs;
  const isSameCode = typeof revision === "number" && revision === prior?.__templateRevision;
  return !hasPinOf(prior, inputs) || prior?.stalePin === true || !isSameCode;
}
