/**
 * Whether a schedule is written, suspended, left alone or deleted.
 *
 * The service's switch belongs to people, and the actions to the code. A schedule that is disabled is *stopped*, and
 * no plan writes to it. One that must not launch is *suspended*: it stays enabled, without its run and its resume.
 * @module
 */

import type { Schedule } from "../../api/operations/schedules";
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
  withCancellation,
} from "../../model/schedule";
import type { LiveLaunch } from "../../pentests/launch";
import { hasTagOf, scheduleTag } from "../../pentests/scheduled";
import { staysPaused } from "../../pentests/states";
import { readTag, tagName } from "../../pentests/tag";
import type { Replaced } from "../definition";
import { type CreateStep, type Plan, type Prior, type Refusal, refusal, refusalOf } from "../definition";
import type { LinkedTemplate } from "../template/link";
import { type ObservedSchedule, offersSchedules, type ScheduleStep } from "./observe";
import { isLost, nameTaken, ownerOf, refuseIfElsewhere, refuseIfNameTaken } from "./ownership";
import {
  comparableTo,
  describePaths,
  formToLaunch,
  holdsPin,
  isPinnedFromSameCode,
  judgePin,
  launchedFormOf,
  type Pin,
  planPin,
  recalledSchedule,
} from "./pin";
import type { HeldSchedule } from "./state";
import {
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
export interface Change {
  inputs: ScheduleInputs;
  prior?: ScheduleState;
  replaces?: Replaced<ScheduleState>;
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
  warnings: Notice[];
  freeze?: FreezeSuspension;
}

export interface ChangePlan extends Plan, Change {
  /** Nothing is written if it is stopped (`wait`), or another stack has taken it over (`lost`). */
  action: "write" | "suspend" | "wait" | "lost";
  /** The schedules that this resource wrote under other names and that still launch. They are suspended. */
  strays: Schedule[];
  /** Set if it gets its first run, which a stop that lands during the apply must still prevent. */
  firstRun?: FirstRun;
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
  /** `leave`: it is stopped. `spare`: another resource holds it. `lost`: another stack does. `abandon`: Pulumi will not call `delete`. */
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
  `It is stopped: a person, or an earlier release, disabled it. It launches nothing, and any changes wait. To end that, run \`pulumi-pentest enable\` once, with its scheduleName or --all, and then \`pulumi up --refresh\`.`,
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
    const existing = observed.remote === undefined ? recalledSchedule(prior) : (observed.remote ?? undefined);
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
  const old = replaced === undefined ? recalledSchedule(replaces.state) : replaced;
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
export function formerNameOf({ inputs, prior, replaces }: Change): string | undefined {
  const name = replaces ? (replaces.state.__replaces ?? replaces.state.scheduleName) : prior?.__replaces;
  return name === inputs.scheduleName ? undefined : name;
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
  const isToBeDeleted = ({ name }: Schedule): boolean =>
    observed.phase !== "apply" && name === change.replaces?.state.scheduleName && !change.replaces.outlives;
  const strays = (observed.strays ?? []).filter((other) => other.enabled && !isToBeDeleted(other));
  const plan = { ...change, wanted, suspension, freezes, strays };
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
    warnings: [
      ...(suspension?.warnings ?? []),
      ...(refused?.reasons ?? []).map((reason) => notice("may-refuse", reason)),
      ...untaggedWarnings(observed),
    ],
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
    warnings: problems.map((problem) =>
      notice(
        reason === "hold" ? "schedule-suspended" : "schedule-blocked",
        `${lead} ${describeProblem(problem, secretFieldsOf(inputs, prior))}`,
      ),
    ),
  });
  if (inputs.enabled === false) return { reason: "code", warnings: [] };
  if (inputs.onHold) return because("hold", "It is suspended.", holdBreaches({ hold: "", ...rules }));
  const freeze = nextSuspension(freezes, now);
  if (freeze && freeze.start <= now) {
    const until = `${describeFreeze(freeze.freeze)}, until the first up after ${formatInstant(freeze.end, freeze.freeze.timeZone)}`;
    return {
      reason: "freeze",
      freeze,
      warnings: [notice("schedule-suspended", `It is suspended for ${rules.isSecret ? "a freeze" : until}.`)],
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
  const mustBeFree = !prior && !inputs.adopt && observed.phase !== "check";
  if (mustBeFree && existing?.params && isAnothersRun(existing.params, wanted)) return nameTaken(inputs);
  const [untagged] = untaggedWarnings(observed);
  if (untagged) return refusal(`${NOT_WRITTEN} ${untagged.message}`);
  const formerNames = [formerNameOf(plan) ?? [], ...(observed.strays ?? []).map(({ name }) => name)].flat();
  const firstRun =
    prior?.__pin === undefined && existing?.cron.run === undefined
      ? { name: inputs.scheduleName, pin, templateName: params.templateName, formerNames }
      : undefined;
  const stop = firstRun && describeStopsOver(firstRun, observed.stoppedSchedules ?? []);
  if (stop) return refusal(`${NOT_WRITTEN} ${stop}`);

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
    firstRun,
    calls: isOrphaned ? cancelInPlaceOfPause(writes) : isWider ? withCancellation(writes) : writes,
    cancels: isOrphaned ? "orphaned" : isWider ? "wider" : undefined,
    warnings: [
      ...keptWarnings(pin.kept),
      ...runnerWarnings(pin.form, observed.runners, secretFieldsOf(inputs, prior)).map((message) =>
        notice("runner-unknown", message),
      ),
    ],
  };
}

/** Whether a run surely launches something else. With a new template, only what its code declares can show that. */
function isAnothersRun(held: RunParams, { pin, params }: WantedRun): boolean {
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
      `It may have launched the live pentest ${listSome(ids)}, which has no tag to tell by, so nothing here can pause or cancel it. Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`.`,
    ),
  ];
}

function keptWarnings(kept: readonly string[]): Notice[] {
  if (kept.length === 0) return [];
  return [
    notice(
      "pin-kept",
      `The portal has changed ${describePaths(kept)} of its template, in a way that only code may. The schedule keeps its own values until the OpTemplate declares those.`,
    ),
  ];
}
