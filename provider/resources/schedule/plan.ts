/**
 * Decides whether a schedule is written, suspended, left alone or deleted.
 *
 * Only people enable or disable a schedule. One that is disabled is *stopped*, and no plan writes to it. One that the
 * code or the guardrails keep from launching is *suspended*: it stays enabled, without its run and its resume.
 * @module
 */

import type { RemoteSchedule } from "../../api/operations/schedules";
import type { PinnedParams, RunParams } from "../../api/wire/params";
import { PentestError } from "../../common/error";
import { type Notice, notice } from "../../common/notice";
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
  compareHours,
  excess,
  type FreezePeriod,
  hasStarts,
  nextFreezePeriod,
  parseTiming,
  RUN_KEPT_FOR,
  runnerWarnings,
  type ScheduleCall,
  sameLine,
  type Timing,
  timetableOf,
  withCancellation,
} from "../../model/schedule";
import type { LiveLaunch } from "../../pentests/launch";
import { hasTagOf, scheduleTag } from "../../pentests/scheduled";
import { staysPaused } from "../../pentests/states";
import { readTag, tagName } from "../../pentests/tag";
import {
  type CreateStep,
  type Plan,
  type Prior,
  type Refusal,
  type Replaced,
  refusal,
  refusalOf,
} from "../definition";
import type { LinkedTemplate } from "../template/link";
import { heldLines, planLines, type WantedLines } from "./lines";
import { type ObservedSchedule, offersSchedules, type ScheduleStep } from "./observe";
import { isLost, nameTaken, ownerOf, refuseIfElsewhere, refuseIfNameTaken } from "./ownership";
import {
  comparableTo,
  describePaths,
  findBreaches,
  formToLaunch,
  holdsPin,
  isPinnedFromSameCode,
  launchedFormOf,
  type Pin,
  planPin,
  scheduleInState,
} from "./pin";
import {
  type HeldSchedule,
  lastPinOf,
  type ScheduleInputs,
  type ScheduleState,
  type SuspensionReason,
  scheduleIdOf,
  secretFieldsOf,
  writtenTimetable,
} from "./state";
import { describeStopsOver, type FirstRun } from "./stops";

/** What a create or an update starts from. */
export interface ScheduleChange {
  inputs: ScheduleInputs;
  prior?: ScheduleState;
  replaces?: Replaced<ScheduleState>;
  observed: ObservedSchedule;
  /** As the service shows it, or else as state last saw it. Absent if there is none. */
  existing?: HeldSchedule;
  /** Absent while it cannot be seen, and if this service cannot take it. */
  timing?: Timing;
  timingProblems: Problem[];
  /** The service confirms each line, so a line may hold a list. */
  allowsLists: boolean;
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
  warnings: Notice[];
}

export interface ChangePlan extends Plan, ScheduleChange {
  /** Nothing is written if it is stopped (`wait`), or another stack has taken it over (`lost`). */
  action: "write" | "suspend" | "wait" | "lost";
  /** The schedules that this resource wrote under other names and that still launch. They are suspended. */
  strays: RemoteSchedule[];
  /** Set if it gets its first run, which a stop that lands during the apply must still prevent. */
  firstRun?: FirstRun;
  /** If there are none, only the record is rewritten. */
  calls: readonly ScheduleCall[];
  /** It is written only by `write`. Absent if the template was not needed, or could not be read. */
  wanted?: WantedRun;
  /** Why it is suspended, or would be if it were not stopped. */
  suspension?: Suspension;
  /** The freezes that govern it. */
  freezes: Freeze[];
  /** Set from 48 hours before a freeze until its end. */
  frozen?: FreezePeriod;
  /** The lines that a `write` leaves. Absent with `wanted`, and while its hours are unknown. */
  lines?: WantedLines;
  /** The service has refused or misread a list in the lines that skip freezes. */
  refusesLists?: boolean;
  /** Why its live pentest is cancelled: it may reach more than the pin, or its schedule has gone from the portal. */
  cancels?: "wider" | "orphaned";
}

export interface DeletePlan extends Plan {
  /**
   * The schedule stays in the service unless this is `delete`.
   * - `leave`: it is stopped.
   * - `spare`: another resource of this stack manages it now.
   * - `lost`: another stack has adopted it.
   * - `abandon`: Pulumi will not call `delete`, as under `retainOnDelete`.
   */
  action: "delete" | "leave" | "spare" | "lost" | "abandon";
  deleted: Prior<ScheduleState>;
  observed: ObservedSchedule;
  calls: readonly ScheduleCall[];
}

export type SchedulePlan = ChangePlan | DeletePlan;

const NOT_WRITTEN = "The schedule was not changed.";
const NOT_OFFERED =
  "This service has no operations for schedules, or none to read templates. Launch an Op from a scheduled pipeline instead.";
const STOPPED = notice(
  "schedule-stopped",
  `It is stopped: a person, or an earlier release, disabled it. It launches nothing, and any changes wait. To end that, run \`pulumi-pentest enable\` once, with its scheduleName or --all, and then \`pulumi-pentest reconcile --stack NAME\` or an apply.`,
);
const STOPPED_IN_PORTAL = notice(
  "schedule-stopped",
  "It is disabled, so it launches nothing, and any changes wait. Its run is still the portal's: enable it there, and then run `pulumi up --refresh`.",
);
const LOST = notice(
  "schedule-lost",
  "Another stack has adopted its schedule, so this stack no longer changes or deletes that. Remove this resource, or give it another scheduleName.",
);

export function planSchedule(step: ScheduleStep, observed: ObservedSchedule): SchedulePlan | Refusal {
  if (observed.service && !offersSchedules(observed.service.dialect)) return refusal(NOT_OFFERED);
  if (step.action === "delete") return planDelete(step.prior, step.successor, observed);
  if (step.action === "update") {
    const { inputs, prior } = step;
    const existing = observed.remote === undefined ? scheduleInState(prior) : (observed.remote ?? undefined);
    const change = changeOf(inputs, observed, existing, prior);
    const lost = { ...change, action: "lost" as const, calls: [], strays: [], freezes: [], warnings: [LOST] };
    return (
      refuseIfElsewhere(prior, observed, inputs) ??
      (isLost(prior, observed.remote, inputs) ? lost : planChange(change))
    );
  }
  return planCreate(step, observed);
}

function changeOf(
  inputs: ScheduleInputs,
  observed: ObservedSchedule,
  existing: ScheduleChange["existing"],
  prior?: ScheduleState,
): ScheduleChange {
  const allowsLists = observed.service?.allowsLists ?? !prior?.__lacksLists;
  const { value: timing, problems: timingProblems } = parseTiming(inputs, observed.now, allowsLists);
  return { inputs, prior, observed, existing, timing, timingProblems, allowsLists };
}

function planCreate(
  step: CreateStep<ScheduleInputs, ScheduleState>,
  observed: ObservedSchedule,
): ChangePlan | Refusal {
  const { inputs, replaces, forced } = step;
  const isDeletedFirst =
    observed.phase !== "apply" && replaces?.state.scheduleName === inputs.scheduleName && !replaces.outlives;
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
  const adopted = notice("schedule-adopted", "Adopted the schedule that had this name already.");
  const adopts = scheduleIdOf(inputs.scheduleName, observed.service);
  return { ...plan, adopts, notice: plan.action === "wait" ? undefined : adopted };
}

/** A new name never doubles an attack, and never takes the place of a schedule that was stopped. */
function refuseBesideReplaced(
  { inputs, replaces }: CreateStep<ScheduleInputs, ScheduleState>,
  { replaced, remote }: ObservedSchedule,
): Refusal | undefined {
  if (replaces === undefined || replaces.state.scheduleName === inputs.scheduleName) return undefined;
  const old = replaced === undefined ? scheduleInState(replaces.state) : replaced;
  const name = quote(replaces.state.scheduleName);
  if (old?.enabled === false && inputs.enabled !== false && remote?.enabled !== false) {
    return refusal(
      `The schedule ${name} is stopped, and giving it another scheduleName would undo that. Keep the name until \`pulumi-pentest enable\` has ended the stop.`,
    );
  }
  if (!replaces.outlives || replaces.state.__lost || !old?.enabled || !hasStarts(old.cron)) return undefined;
  return refusal(
    `retainOnDelete would keep the schedule ${name} launching beside the new one. A parent or a transform can set that option, or another that keeps Pulumi from deleting it first. Put the old scheduleName back, and apply that without the option or with enabled: false. Then change the name.`,
  );
}

/** The name of the schedule that this one replaces, until it has had a run of its own. */
export function formerNameOf({ inputs, prior, replaces }: ScheduleChange): string | undefined {
  const name = replaces ? (replaces.state.__replaces ?? replaces.state.scheduleName) : prior?.__replaces;
  return name === inputs.scheduleName ? undefined : name;
}

/** A plan for a create or an update, before it is decided what is sent. */
type Draft = Omit<ChangePlan, "action" | "calls">;

function planChange(change: ScheduleChange): ChangePlan | Refusal {
  const { draft, refused } = draftPlan(change);
  const { existing, wanted, suspension, frozen } = draft;
  if (existing?.enabled === false) return planStopped(draft);
  if (refused) {
    // The lines cannot be rewritten, and may not skip the freeze. Failing the step would leave them launching.
    if (frozen === undefined || !hasStarts(existing?.cron ?? {})) return refused;
    const reasons = refused.reasons.map((reason) => notice("may-refuse", reason));
    const { warnings } = suspendedForFreeze(change, frozen);
    return planSuspend({ ...draft, suspension: { reason: "freeze", warnings: [...warnings, ...reasons] } });
  }
  return wanted && !suspension ? planWrite({ ...draft, wanted }) : planSuspend(draft);
}

/** Works out the run and the lines that the code asks for, and what speaks against writing them. */
function draftPlan(change: ScheduleChange): { draft: Draft; refused?: Refusal } {
  const { inputs, prior, existing, observed, timing, replaces } = change;
  const { template, now } = observed;
  const isRead = template !== undefined && !(template instanceof PentestError) && !("cause" in template);
  const wanted = isRead ? wantedRun(change, template) : undefined;
  const runRefusal = isRead ? wanted?.refusal : template && unreadTemplate(template);
  // If the new pin is not going to be written, the freezes over the old one count too.
  const last = wanted && !runRefusal ? undefined : lastPinOf(prior);
  const pins = [wanted?.pin, last && fullyKnown(last.form)].filter((pin) => pin !== undefined);
  const freezes = [...new Set(pins.flatMap((pin) => freezesOf(inputs.rules ?? {}, pin)))];
  const period = inputs.enabled === false || inputs.onHold ? undefined : nextFreezePeriod(freezes, now);

  const allowsLists = change.allowsLists && !prior?.__refusesLists;
  const form = wanted?.params.form;
  const lines =
    form && timing && planLines({ inputs, prior, existing, timing, form, freezes, now, allowsLists });
  // A new date that will not do is refused. One that a later freeze covers is suspended, so that the freeze can be applied.
  const isNewDate = timing?.onceAt !== prior?.__onceAt;
  const dateRefusal = refusalOf(NOT_WRITTEN, lines?.dateProblem && isNewDate ? [lines.dateProblem] : []);

  const isToBeDeleted = ({ name }: RemoteSchedule): boolean =>
    observed.phase !== "apply" && name === replaces?.state.scheduleName && !replaces.outlives;
  const draft = {
    ...change,
    wanted,
    lines,
    freezes,
    frozen: period && period.start <= now ? period : undefined,
    suspension: suspensionOf(change, wanted, lines, period),
    strays: (observed.strays ?? []).filter((other) => other.enabled && !isToBeDeleted(other)),
  };
  return { draft, refused: runRefusal ?? dateRefusal };
}

/** Whether a schedule is suspended follows from the code, the guardrails, the template and the clock alone. */
function suspensionOf(
  change: ScheduleChange,
  wanted: WantedRun | undefined,
  lines: WantedLines | undefined,
  nextFreeze: FreezePeriod | undefined,
): Suspension | undefined {
  const { inputs, prior } = change;
  const { rules = { isSecret: true } } = inputs;
  const because = (reason: SuspensionReason, lead: string, problems: Problem[]): Suspension => ({
    reason,
    warnings: problems.map((problem) =>
      notice(
        reason === "hold" ? "schedule-suspended" : "schedule-blocked",
        `${lead} ${describeProblem(problem, secretFieldsOf(inputs, prior))}`,
      ),
    ),
  });
  if (inputs.enabled === false) return { reason: "code", warnings: [] };
  if (inputs.onHold) return because("hold", "It is suspended.", holdBreaches({ hold: "", ...rules }));
  if (wanted?.pin.obstacle) return because("template", "It is suspended.", [wanted.pin.obstacle]);
  if (wanted?.breaches.length)
    return because("breach", "It is suspended until it meets the guardrails.", wanted.breaches);
  if (lines?.dateProblem) return because("breach", "It is suspended.", [lines.dateProblem]);
  return lines && !lines.cron && nextFreeze ? suspendedForFreeze(change, nextFreeze) : undefined;
}

function suspendedForFreeze({ inputs }: ScheduleChange, period: FreezePeriod): Suspension {
  const message = `It is suspended for ${describePeriod(inputs, period, "until the first up after")}.`;
  return { reason: "freeze", warnings: [notice("schedule-suspended", message)] };
}

function describePeriod({ rules }: ScheduleInputs, { freeze, end }: FreezePeriod, until: string): string {
  return rules?.isSecret
    ? "a freeze"
    : `${describeFreeze(freeze)}, ${until} ${formatInstant(end, freeze.timeZone)}`;
}

/** Whether it has a pentest that is attacking, or that could start to without a resume. */
function mayBeAttacking({ live = [] }: ObservedSchedule): boolean {
  return live.some(({ op }) => !staysPaused(op.state));
}

/** The service forgets which pentest was a schedule's when the schedule goes, so a new one would never pause it. */
function isGone({ existing }: Draft): boolean {
  return existing?.isEmpty !== false;
}

function planStopped(draft: Draft): ChangePlan {
  const { inputs, observed } = draft;
  const { params } = observed.remote ?? {};
  const isPortalManaged = params && !hasTagOf(inputs.scheduleName, params.form.opName);
  const warnings = [isPortalManaged ? STOPPED_IN_PORTAL : STOPPED, ...untaggedWarnings(observed)];
  // A disabled schedule's pause does not fire, so nothing else would pause its pentest.
  return {
    ...draft,
    action: "wait",
    calls: mayBeAttacking(observed) ? [{ kind: "suspendLive" }] : [],
    warnings,
  };
}

/** @param reachesTooFar its live pentest has a wider form than the pin, and is cancelled */
function planSuspend(draft: Draft, reachesTooFar = false): ChangePlan {
  const { existing, observed, suspension } = draft;
  const steps = callsToSuspend(existing?.cron ?? {});
  const isSettled = steps.every(({ kind }) => kind === "suspendLive") && !mayBeAttacking(observed);
  const cancels = isGone(draft) ? "orphaned" : reachesTooFar ? "wider" : undefined;
  return {
    ...draft,
    action: "suspend",
    calls: cancels ? cancelInPlaceOfPause(steps) : isSettled ? [] : steps,
    cancels,
    warnings: [...(suspension?.warnings ?? []), ...untaggedWarnings(observed)],
  };
}

function wantedRun(change: ScheduleChange, template: LinkedTemplate): WantedRun {
  const { inputs, prior, existing, observed, timing } = change;
  const pin = planPin(inputs, prior, template, observed);
  const form = formToLaunch(pin.form, timing);
  const opName = tagName(form.opName ?? parseUrn(inputs.declaredAs).name, {
    ...scheduleTag(inputs.scheduleName, form),
    owner: ownerOf(inputs),
  });
  const clearsPasswords = typeof inputs.__sprays === "string" ? undefined : !inputs.__sprays;
  const params = { templateName: template.name, form: { ...form, opName }, clearsPasswords };
  // Where the pin cannot be seen, it is known to stay only if the template's code does.
  const isPinChanged = pin.isExact
    ? !holdsPin(existing?.params, params, observed.remote !== undefined)
    : !isPinnedFromSameCode(prior, inputs);
  const lastForm = existing?.params ? launchedFormOf(existing.params, template) : lastPinOf(prior)?.form;
  const launched = lastForm && comparableTo(pin, lastForm);

  const breaches = pin.obstacle ? [] : findBreaches(inputs.rules ?? {}, pin, timing, observed.now);
  // A new schedule that breaks a guardrail is refused. An existing one is suspended, unless the change widens it.
  const isNew = prior?.__pin === undefined;
  const problems = [
    ...change.timingProblems,
    ...(pin.obstacle ? (isNew ? [pin.obstacle] : []) : pin.problems),
    ...(breaches.length > 0 && (isNew || attacksMoreThanLastWritten(change, pin)) ? breaches : []),
  ];
  const refused = refusalOf(NOT_WRITTEN, problems, secretFieldsOf(inputs, prior));
  return { template, pin, params, launched, isPinChanged, breaches, refusal: refused };
}

function attacksMoreThanLastWritten({ prior, timing, observed }: ScheduleChange, pin: Pin): boolean {
  const [last, before] = [lastPinOf(prior), writtenTimetable(prior)];
  if (last === undefined || before === undefined || !pin.isExact || timing === undefined) return false;
  const after = timetableOf(timing.cron, formToLaunch(pin.form, timing));
  return (
    excess(pin.form, last.form).length > 0 || compareHours(before, after, observed.now).gained.length > 0
  );
}

function planWrite(draft: Draft & { wanted: WantedRun }): ChangePlan | Refusal {
  const { inputs, prior, existing, observed, timing, wanted, lines, frozen } = draft;
  const { pin, params, isPinChanged } = wanted;
  const mustBeFree = !prior && !inputs.adopt && observed.phase !== "check";
  if (mustBeFree && existing?.params && launchesSomethingElse(existing.params, wanted))
    return nameTaken(inputs);
  const [untagged] = untaggedWarnings(observed);
  if (untagged) return refusal(`${NOT_WRITTEN} ${untagged.message}`);

  const held = heldLines(existing);
  const reachesTooFar = mayHaveWiderPentest(wanted, observed);
  let cron = lines?.cron ?? held;
  const hasFired = timing?.onceAt !== undefined && timing.onceAt <= observed.now;
  if (hasFired) {
    const left = linesAfterDate(draft, cron, reachesTooFar);
    if (left === undefined)
      return planSuspend({ ...draft, suspension: finished(draft) }, reachesTooFar && !!observed.live?.length);
    cron = left;
  }

  const formerNames = [formerNameOf(draft) ?? [], ...(observed.strays ?? []).map(({ name }) => name)].flat();
  const firstRun =
    prior?.__pin === undefined && existing?.cron.run === undefined
      ? { name: inputs.scheduleName, pin, templateName: params.templateName, formerNames }
      : undefined;
  const stop = firstRun && describeStopsOver(firstRun, observed.stoppedSchedules ?? []);
  if (stop) return refusal(`${NOT_WRITTEN} ${stop}`);

  const writes = callsToWrite(held, cron, { isPinChanged, isSameHours: lines?.isSameWindow });
  const cancels = isGone(draft) ? "orphaned" : reachesTooFar ? "wider" : undefined;
  const calls =
    cancels === "orphaned"
      ? cancelInPlaceOfPause(writes)
      : cancels === "wider"
        ? withCancellation(writes)
        : writes;
  return {
    ...draft,
    action: "write",
    firstRun,
    calls: lines?.mustPauseNow && cancels !== "orphaned" ? withFreezePause(calls, lines, observed) : calls,
    cancels,
    warnings: [
      ...(frozen
        ? [
            notice(
              "freeze-skipped",
              `Its lines skip ${describePeriod(inputs, frozen, "so it launches nothing until")}.`,
            ),
          ]
        : []),
      ...keptWarnings(pin.kept),
      ...runnerWarnings(pin.form, observed.runners, secretFieldsOf(inputs, prior)),
    ],
  };
}

/** Whether a pentest that is live, or that the old pin could still launch, may reach more than the new pin. */
function mayHaveWiderPentest({ pin, params, launched }: WantedRun, { live = [] }: ObservedSchedule): boolean {
  const isNarrowed = pin.isExact && launched !== undefined && excess(launched, pin.form).length > 0;
  const reachesMore = ({ op, shown }: LiveLaunch): boolean =>
    compareLaunch(pin, shown).wider.length > 0 ||
    (!launched && pin.isExact && readTag(op.name)?.inputs !== readTag(params.form.opName)?.inputs);
  return isNarrowed || live.some(reachesMore);
}

/** Pauses the live pentest before the writes, which may fail, and after them if the old lines may have started one. */
function withFreezePause(
  calls: readonly ScheduleCall[],
  lines: WantedLines,
  observed: ObservedSchedule,
): ScheduleCall[] {
  const pause: ScheduleCall = { kind: "suspendLive" };
  const pausesAfter = calls.length > 0 && lines.mayStartMeanwhile;
  return [...(mayBeAttacking(observed) ? [pause] : []), ...calls, ...(pausesAfter ? [pause] : [])];
}

/**
 * The lines of a schedule whose one date has passed, or `undefined` once it is finished. Its run is never written
 * again, since it would then fire a year later. The other lines stay for as long as its pentest needs them.
 */
function linesAfterDate(
  { existing, observed, timing, wanted, lines }: Draft,
  cron: Cron,
  reachesTooFar: boolean,
): Cron | undefined {
  const hasPentestToFinish = Boolean(observed.live?.length) && !reachesTooFar;
  const canKeepRun =
    sameLine(heldLines(existing).run, cron.run) &&
    lines?.isSameWindow &&
    !wanted?.isPinChanged &&
    !lines.repeatsInFreeze;
  const isRecent = observed.now < (timing?.onceAt ?? 0) + RUN_KEPT_FOR;
  if (canKeepRun && (isRecent || hasPentestToFinish)) return cron;
  return hasPentestToFinish && existing?.isEmpty === false ? { ...cron, run: undefined } : undefined;
}

function finished({ prior, timing }: Draft): Suspension {
  const message = `startOn: ${quote(String(timing?.startOn))} has passed, so no run was written. Give a later date, or delete this schedule.`;
  const wasWritten = prior?.__onceAt === timing?.onceAt;
  return { reason: "finished", warnings: wasWritten ? [] : [notice("schedule-finished", message)] };
}

/** Whether a run surely launches something else. With a new template, only what its code declares can show that. */
function launchesSomethingElse(held: RunParams, { pin, params }: WantedRun): boolean {
  if (!pin.isExact || !isWhole(pin)) return false;
  // Its name is left out, as the tag in it says which resource wrote it.
  const isOtherTemplate =
    pin.rest === undefined && held.templateName !== (params.templateName ?? held.templateName);
  const form = comparableTo(pin, held.form);
  return isOtherTemplate || !holdsPin({ ...held, form }, { ...params, clearsPasswords: undefined }, false);
}

function cancelInPlaceOfPause(calls: readonly ScheduleCall[]): ScheduleCall[] {
  return [{ kind: "cancelLive" }, ...calls.filter((call) => "action" in call)];
}

function planDelete(
  deleted: Prior<ScheduleState>,
  successor: ScheduleInputs | undefined,
  observed: ObservedSchedule,
): DeletePlan | Refusal {
  const { holder, remote } = observed;
  const plan = { deleted, observed, calls: [] };
  const name = quote(deleted.state.scheduleName);
  if (holder) {
    const message = `The schedule ${name} was not deleted, as ${quote(parseUrn(holder).name)} holds it now.`;
    return { ...plan, action: "spare", notice: notice("schedule-deleted", message) };
  }
  if (deleted.skipsDelete) return { ...plan, action: "abandon" };
  const refused = refuseIfElsewhere(deleted.state, observed);
  if (refused) return refused;
  if (isLost(deleted.state, remote)) {
    const message = `The schedule ${name} was not deleted, as another stack has adopted it.`;
    return { ...plan, action: "lost", notice: notice("schedule-lost", message) };
  }
  const warnings = untaggedWarnings(observed);
  const isStopped = remote === undefined ? deleted.state.stopped : remote?.enabled === false;
  const lines = remote?.cron ?? {};
  // Until the schedule of the new name exists, the old one keeps an action, so that a stop has something to disable.
  const isRenamed =
    successor && successor.scheduleName !== deleted.state.scheduleName && remote?.isEmpty === false;
  const calls = isRenamed
    ? callsToSuspend(lines).map((call): ScheduleCall => ("action" in call ? call : { kind: "cancelLive" }))
    : callsToDelete(lines);
  if (!isStopped) return { ...plan, action: "delete", calls, warnings };
  const message = `The schedule ${name} is stopped, so it stays in the portal, disabled. Enabling it there would start it again; \`pulumi-pentest enable\` takes its run away first.`;
  return {
    ...plan,
    action: "leave",
    calls: [{ kind: "cancelLive" }],
    warnings,
    notice: notice("schedule-deleted", message),
  };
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

function untaggedWarnings({ untaggedPentests = [] }: ObservedSchedule): Notice[] {
  if (untaggedPentests.length === 0) return [];
  const ids = untaggedPentests.map(({ opId }) => printable(opId));
  return [
    notice(
      "pentest-untagged",
      `It may have launched the live pentest ${listSome(ids)}, which has no tag that links it to this schedule, so this stack cannot pause or cancel it. Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`.`,
    ),
  ];
}

function keptWarnings(kept: readonly string[]): Notice[] {
  if (kept.length === 0) return [];
  return [
    notice(
      "pin-kept",
      `The portal has changed ${describePaths(kept)} of its template, so that it would attack more. The schedule keeps its own values until the OpTemplate declares the new ones.`,
    ),
  ];
}
