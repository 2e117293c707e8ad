/**
 * Whether a schedule is written, suspended, left alone or deleted.
 *
 * The service's switch belongs to people, and the actions to the code. A schedule that is disabled is *stopped*, and
 * no plan writes to it. One that must not launch is *suspended*: it stays enabled, without its run and its resume.
 * @module
 */

import type { PinnedParams, RunParams } from "../../api/wire/params";
import { PentestError } from "../../common/error";
import { describeProblem, type Problem } from "../../common/problem";
import { listSome, printable, quote } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { formatInstant } from "../../model/calendar";
import { fullyKnown, isWhole } from "../../model/form/partial";
import { compareLaunch } from "../../model/form/shownForm";
import type { Form } from "../../model/form/types";
import { type Breach, describeFreeze, type Freeze, freezesOf, holdBreaches } from "../../model/guardrails";
import {
  type Cron,
  callsToDelete,
  callsToSuspend,
  callsToWrite,
  changedActions,
  compareHours,
  excess,
  type FreezeSuspension,
  hasStarts,
  nextSuspension,
  parseTiming,
  runnerWarnings,
  type ScheduleCall,
  type Timing,
  timetableOf,
  WARNING_MARKS,
  withCancellation,
} from "../../model/schedule";
import type { LiveLaunch } from "../../pentests/launch";
import { hasTagOf, scheduleTag } from "../../pentests/scheduled";
import { staysPaused } from "../../pentests/states";
import { readTag, tagName } from "../../pentests/tag";
import { type CreateStep, type Plan, type Prior, type Refusal, refusal, refusalOf } from "../definition";
import type { LinkedTemplate } from "../template/link";
import { nameTaken, refuseBesideReplaced, refuseIfNameTaken, refuseOtherAccount } from "./identity";
import { type ObservedSchedule, offersSchedules, type ScheduleStep } from "./observe";
import {
  comparableTo,
  describePaths,
  formToLaunch,
  type HeldSchedule,
  holdsPin,
  isPinnedFromSameCode,
  judgePin,
  launchedFormOf,
  type Pin,
  planPin,
  recalledSchedule,
} from "./pin";
import {
  lastPinOf,
  type ScheduleInputs,
  type ScheduleState,
  type SuspensionReason,
  scheduleIdOf,
  secretFieldsOf,
  writtenTimetable,
} from "./state";

/** What a create or an update starts from. */
export interface Change {
  inputs: ScheduleInputs;
  prior?: ScheduleState;
  replaces?: Prior<ScheduleState>;
  observed: ObservedSchedule;
  /** As the service shows it, or else as state last saw it. Absent if there is none. */
  existing?: HeldSchedule;
  /** Absent while it cannot be seen, and if this service cannot take it. */
  timing?: Timing;
  timingProblems: Problem[];
}

/** The run that the code asks for. */
export interface WantedRun {
  template: LinkedTemplate;
  pin: Pin;
  /** The form to launch, under its tagged name. */
  params: PinnedParams;
  /** What it launches now, or launched last, if that is known. It may hold secrets. */
  launched?: Form;
  isPinChanged: boolean;
  breaches: Breach[];
  /** Why it cannot be written as the code stands. */
  refusal?: Refusal;
}

export interface Suspension {
  reason: SuspensionReason;
  warnings: string[];
  freeze?: FreezeSuspension;
}

export interface ChangePlan extends Plan, Change {
  /** `wait`: it is stopped, so nothing is written to it. */
  action: "write" | "suspend" | "wait";
  /** If there are none, only the record is rewritten. */
  calls: readonly ScheduleCall[];
  /** It is written only by `write`. Absent if the template was not needed, or could not be read. */
  wanted?: WantedRun;
  /** Why it is suspended, or would be if it were not stopped. */
  suspension?: Suspension;
  /** Those that govern it. */
  freezes: Freeze[];
  /** Why its live pentest is cancelled: it may reach more than the pin, or its schedule has gone from the portal. */
  cancels?: "wider" | "orphaned";
}

export interface DeletePlan extends Plan {
  /** `leave`: it is stopped. `spare`: another resource holds it. `abandon`: Pulumi will not call `delete`. */
  action: "delete" | "leave" | "spare" | "abandon";
  deleted: Prior<ScheduleState>;
  observed: ObservedSchedule;
  calls: readonly ScheduleCall[];
}

export type SchedulePlan = ChangePlan | DeletePlan;

const NOT_WRITTEN = "The schedule was not changed.";
const NOT_OFFERED =
  "This service has no operations for schedules, or none to read templates. Launch an Op from a scheduled pipeline instead.";
const STOPPED = `${WARNING_MARKS["schedule-stopped"]}: a person, or an earlier release, disabled it. It launches nothing, and any changes wait. To end that, run \`pulumi-pentest enable\` once, with its scheduleName or --all, and then \`pulumi up --refresh\`.`;
const STOPPED_IN_PORTAL =
  "It is disabled, so it launches nothing, and any changes wait. Its run is still the portal's: enable it there, and then run `pulumi up --refresh`.";

export function planSchedule(step: ScheduleStep, observed: ObservedSchedule): SchedulePlan | Refusal {
  if (observed.service && !offersSchedules(observed.service.dialect)) return refusal(NOT_OFFERED);
  if (step.action === "delete") return planDelete(step.prior, observed);
  if (step.action === "update") {
    const { inputs, prior } = step;
    const existing = observed.remote === undefined ? recalledSchedule(prior) : (observed.remote ?? undefined);
    return (
      refuseOtherAccount(prior, observed, inputs) ?? planChange(changeOf(inputs, observed, existing, prior))
    );
  }
  return planCreate(step, observed);
}

function changeOf(
  inputs: ScheduleInputs,
  observed: ObservedSchedule,
  existing: Change["existing"],
  prior?: ScheduleState,
): Change {
  const allowsLists = observed.service?.allowsLists ?? !prior?.__lacksLists;
  const { value: timing, problems: timingProblems } = parseTiming(inputs, observed.now, allowsLists);
  return { inputs, prior, observed, existing, timing, timingProblems };
}

function planCreate(
  step: CreateStep<ScheduleInputs, ScheduleState>,
  observed: ObservedSchedule,
): ChangePlan | Refusal {
  const { inputs, replaces, forced } = step;
  const isDeletedFirst = replaces?.state.scheduleName === inputs.scheduleName && !replaces.outlives;
  const found = observed.remote ?? undefined;
  // The delete cancels its pentest, and takes its actions unless it is stopped.
  const existing = isDeletedFirst && found?.enabled ? undefined : found;
  const change = {
    ...changeOf(inputs, isDeletedFirst ? { ...observed, live: [] } : observed, existing),
    replaces,
  };
  // Pulumi does not tell the provider of a forced replace, whose check therefore meets the old schedule.
  const refused =
    forced === undefined
      ? (refuseBesideReplaced(step, observed) ?? refuseIfNameTaken(change))
      : refuseIfNameTaken(forced === "hidden" ? { ...change, existing: found } : change);
  const plan = refused ?? planChange(change);
  if (plan.action === "refuse" || existing?.isEmpty !== false || !observed.service) return plan;
  const notice = plan.action === "wait" ? undefined : "Adopted the schedule that had this name already.";
  return { ...plan, adopts: scheduleIdOf(inputs.scheduleName, observed.service), notice };
}

function planChange(change: Change): ChangePlan | Refusal {
  const { inputs, prior, existing, observed } = change;
  const { template } = observed;
  const isRead = template !== undefined && !(template instanceof PentestError) && !("cause" in template);
  const wanted = isRead ? wantedRun(change, template) : undefined;
  const refused = isRead ? wanted?.refusal : template && unreadTemplate(template);
  // While the new pin is not written, the old one is what a freeze must keep from attacking.
  const last = wanted && !refused ? undefined : lastPinOf(prior);
  const pins = [wanted?.pin, last && fullyKnown(last.form)].filter((pin) => pin !== undefined);
  const freezes = [...new Set(pins.flatMap((pin) => freezesOf(inputs.rules ?? {}, pin)))];
  const suspension = suspensionOf(change, wanted, freezes);
  const plan = { ...change, wanted, suspension, freezes };
  const mayAttack = observed.live?.some(({ op }) => !staysPaused(op.state));

  if (existing?.enabled === false) {
    const isPortals =
      observed.remote?.params && !hasTagOf(inputs.scheduleName, observed.remote.params.form.opName);
    const warnings = [isPortals ? STOPPED_IN_PORTAL : STOPPED, ...untaggedWarnings(observed)];
    // A disabled schedule's pause does not fire, so nothing else would pause its pentest.
    return { ...plan, action: "wait", calls: mayAttack ? [{ kind: "suspendLive" }] : [], warnings };
  }
  const lines = existing?.cron ?? {};
  // No refusal may keep a schedule from a freeze.
  if (refused && !(suspension?.freeze && hasStarts(lines))) return refused;
  // The service forgets which pentest was a schedule's when the schedule goes, so a new one would never pause it.
  const isOrphaned = existing?.isEmpty !== false;
  if (wanted && !suspension) return planWrite({ ...plan, wanted }, isOrphaned);

  const steps = callsToSuspend(lines);
  const isSettled = steps.every(({ kind }) => kind === "suspendLive") && !mayAttack;
  return {
    ...plan,
    action: "suspend",
    calls: isSettled ? [] : isOrphaned ? cancelInPlaceOfPause(steps) : steps,
    cancels: isOrphaned ? "orphaned" : undefined,
    warnings: [...(suspension?.warnings ?? []), ...(refused?.reasons ?? []), ...untaggedWarnings(observed)],
  };
}

/** Whether a schedule is suspended follows from the code, the guardrails, the template and the clock alone. */
function suspensionOf(
  { inputs, prior, observed: { now } }: Change,
  wanted: WantedRun | undefined,
  freezes: Freeze[],
): Suspension | undefined {
  const { rules = { isSecret: true } } = inputs;
  const because = (reason: SuspensionReason, lead: string, problems: Problem[]): Suspension => ({
    reason,
    warnings: problems.map((problem) => `${lead} ${describeProblem(problem, secretFieldsOf(inputs, prior))}`),
  });
  if (inputs.enabled === false) return { reason: "code", warnings: [] };
  if (inputs.onHold) return because("hold", "It is suspended.", holdBreaches({ hold: "", ...rules }));
  const freeze = nextSuspension(freezes, now);
  if (freeze && freeze.start <= now) {
    const until = `${describeFreeze(freeze.freeze)}, until the first up after ${formatInstant(freeze.end, freeze.freeze.timeZone)}`;
    return {
      reason: "freeze",
      freeze,
      warnings: [`${WARNING_MARKS["schedule-suspended"]} ${rules.isSecret ? "a freeze" : until}.`],
    };
  }
  if (wanted?.pin.obstacle) return because("template", "It is suspended.", [wanted.pin.obstacle]);
  if (wanted?.breaches.length)
    return because("breach", "It is suspended until it meets the guardrails.", wanted.breaches);
  return undefined;
}

function wantedRun(change: Change, template: LinkedTemplate): WantedRun {
  const { inputs, prior, existing, observed, timing } = change;
  const pin = planPin(inputs, prior, template, observed);
  const form = formToLaunch(pin.form, timing);
  const opName = tagName(
    form.opName ?? parseUrn(inputs.declaredAs).name,
    scheduleTag(inputs.scheduleName, form),
  );
  const params = { templateName: template.name, form: { ...form, opName } };
  // Where the pin cannot be seen, it is known to stay only if the template's code does.
  const isPinChanged = pin.isExact
    ? !holdsPin(existing?.params, params, observed.remote !== undefined)
    : !isPinnedFromSameCode(prior, inputs);
  const lastForm = existing?.params ? launchedFormOf(existing.params, template) : lastPinOf(prior)?.form;
  const launched = lastForm && comparableTo(pin, lastForm);

  const breaches = pin.obstacle ? [] : judgePin(inputs.rules ?? {}, pin, timing, observed.now);
  // What was never written is refused. What was is suspended, unless the code has taken it further since.
  const isNew = prior?.__pin === undefined;
  const problems = [
    ...change.timingProblems,
    ...(pin.obstacle ? (isNew ? [pin.obstacle] : []) : pin.problems),
    ...(breaches.length > 0 && (isNew || widens(change, pin)) ? breaches : []),
  ];
  const refused = refusalOf(NOT_WRITTEN, problems, secretFieldsOf(inputs, prior));
  return { template, pin, params, launched, isPinChanged, breaches, refusal: refused };
}

function widens({ prior, timing, observed }: Change, pin: Pin): boolean {
  const [last, before] = [lastPinOf(prior), writtenTimetable(prior)];
  if (last === undefined || before === undefined || !pin.isExact || timing === undefined) return false;
  const after = timetableOf(timing.cron, formToLaunch(pin.form, timing));
  return (
    excess(pin.form, last.form).length > 0 || compareHours(before, after, observed.now).gained.length > 0
  );
}

function planWrite(
  plan: Omit<ChangePlan, "action" | "calls"> & { wanted: WantedRun },
  isOrphaned: boolean,
): ChangePlan | Refusal {
  const { inputs, prior, existing, observed, timing, wanted } = plan;
  const { pin, params, launched, isPinChanged } = wanted;
  const mustBeFree = !prior && !inputs.adopt && !observed.mayYetBeDeleted;
  if (mustBeFree && existing?.params && isAnothersRun(existing.params, wanted)) return nameTaken(inputs);
  const [untagged] = untaggedWarnings(observed);
  if (untagged) return refusal(`${NOT_WRITTEN} ${untagged}`);

  const isNarrowed = pin.isExact && launched !== undefined && excess(launched, pin.form).length > 0;
  const reachesMore = ({ op, shown }: LiveLaunch): boolean =>
    compareLaunch(pin, shown).wider.length > 0 ||
    (!launched && pin.isExact && readTag(op.name)?.inputs !== readTag(params.form.opName)?.inputs);
  const isWider = isNarrowed || observed.live?.some(reachesMore);

  // A line that fires at other times than it says is written again, as if it were another.
  const misread = (existing?.misread ?? []).map((action) => [action, "misread"]);
  const held: Cron = { ...existing?.cron, ...Object.fromEntries(misread) };
  const lines = timing?.cron ?? held;
  const isSameHours = (): boolean => {
    const { gained, lost } = compareHours({ cron: held }, { cron: lines }, observed.now);
    return gained.length + lost.length === 0;
  };
  const isPauseOnly = String(changedActions(held, lines)) === "pause";
  const writes = callsToWrite(held, lines, { isPinChanged, isSameHours: isPauseOnly && isSameHours() });
  return {
    ...plan,
    action: "write",
    calls: isOrphaned ? cancelInPlaceOfPause(writes) : isWider ? withCancellation(writes) : writes,
    cancels: isOrphaned ? "orphaned" : isWider ? "wider" : undefined,
    warnings: [
      ...keptWarnings(pin.kept),
      ...runnerWarnings(pin.form, observed.runners, secretFieldsOf(inputs, prior)),
    ],
  };
}

/** Whether a run surely launches something else. With a new template, only what its code declares can show that. */
function isAnothersRun(held: RunParams, { pin, params, isPinChanged }: WantedRun): boolean {
  if (!pin.isExact || !isWhole(pin)) return false;
  if (pin.rest === undefined) return isPinChanged;
  return !holdsPin({ ...held, form: comparableTo(pin, held.form) }, params, false);
}

function cancelInPlaceOfPause(calls: readonly ScheduleCall[]): ScheduleCall[] {
  return [{ kind: "cancelLive" }, ...calls.filter((call) => "action" in call)];
}

function planDelete(deleted: Prior<ScheduleState>, observed: ObservedSchedule): DeletePlan | Refusal {
  const { holder, remote } = observed;
  const plan = { deleted, observed, calls: [] };
  const name = quote(deleted.state.scheduleName);
  if (holder) {
    const notice = `The schedule ${name} was not deleted, as ${quote(parseUrn(holder).name)} holds it now.`;
    return { ...plan, action: "spare", notice };
  }
  if (deleted.skipsDelete) return { ...plan, action: "abandon" };
  const refused = refuseOtherAccount(deleted.state, observed);
  if (refused) return refused;
  const warnings = untaggedWarnings(observed);
  const isStopped = remote === undefined ? deleted.state.stopped : remote?.enabled === false;
  if (!isStopped) return { ...plan, action: "delete", calls: callsToDelete(remote?.cron ?? {}), warnings };
  const notice = `The schedule ${name} is stopped, so it stays in the portal, disabled. Enabling it there would start it again; \`pulumi-pentest enable\` takes its run away first.`;
  return { ...plan, action: "leave", calls: [{ kind: "cancelLive" }], warnings, notice };
}

function unreadTemplate(template: NonNullable<ObservedSchedule["template"]>): Refusal {
  const reasons =
    template instanceof PentestError
      ? [template.message]
      : "cause" in template
        ? [describeProblem(template)]
        : [];
  return { ...refusal(NOT_WRITTEN), reasons };
}

function untaggedWarnings({ untaggedPentests = [] }: ObservedSchedule): string[] {
  if (untaggedPentests.length === 0) return [];
  const ids = untaggedPentests.map(({ opId }) => printable(opId));
  return [
    `It may have launched the live pentest ${listSome(ids)}, which has no tag to tell by, so nothing here can pause or cancel it. Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`.`,
  ];
}

function keptWarnings(kept: readonly string[]): string[] {
  if (kept.length === 0) return [];
  return [
    `The portal has changed ${describePaths(kept)} of its template, in a way that only code may. The schedule keeps its own values until the OpTemplate declares those.`,
  ];
}
