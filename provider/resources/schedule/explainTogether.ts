/** The remarks that need all of a preview's schedules together: on renames, bypassed stops, and clashes on a Runner. */

import { groupBy } from "../../common/group";
import { listed, ours, type Phrase, say } from "../../common/phrase";
import { compareNames } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { fullyKnown } from "../../model/form/partial";
import { hidesReach } from "../../model/form/reach";
import type { Form } from "../../model/form/types";
import { id } from "../../model/form/valueTypes";
import { mayAttack } from "../../model/guardrails";
import { type Remark, remark } from "../../model/risk/remark";
import {
  type Booking,
  findRunner,
  formatStarts,
  type HoursContext,
  hoursRemarks,
  RunnerBookings,
  runnerKey,
  type Timetable,
} from "../../model/schedule";
import { type AddressSet, intersect } from "../../model/scope/addresses";
import type { ReviewedStep } from "../definition";
import type { ExplainContext } from "../explanation";
import { hoursOf, isToBeReviewed, pinChanges } from "./explain";
import type { ObservedSchedule } from "./observe";
import type { ChangePlan, SchedulePlan, WantedRun } from "./plan";
import { lastPinOf, type ScheduleInputs, type ScheduleState, writtenTimetable } from "./state";

type Reviewed = ReviewedStep<ScheduleInputs, ScheduleState, ObservedSchedule, SchedulePlan>;

/** A step that has a run to review. */
interface RunStep {
  urn: string;
  plan: ChangePlan;
  wanted: WantedRun;
  timetable?: Timetable;
  context: HoursContext;
}

/** A schedule as state has it. */
interface PastSchedule {
  state: ScheduleState;
  pin?: Form;
  reach: AddressSet;
  isDeleted: boolean;
  isStopped: boolean;
}

export function explainSchedulesTogether(steps: Reviewed[], context: ExplainContext): Map<string, Remark[]> {
  const runs = steps.flatMap(({ urn, plan }): RunStep[] => {
    if (plan === undefined || "deleted" in plan || !plan.wanted || plan.action === "wait") return [];
    return [{ urn, plan, wanted: plan.wanted, ...hoursOf(plan, plan.wanted) }];
  });
  const firstPins = runs.filter(({ plan }) => plan.prior?.__pin === undefined && isToBeReviewed(plan));
  const past = firstPins.length > 0 ? steps.flatMap(pastSchedule) : [];
  const remarks = new Map(firstPins.map((run) => [run.urn, successorRemarks(run, past, context)]));
  for (const [urn, clash] of clashRemarks(steps, runs, context.now))
    remarks.set(urn, [...(remarks.get(urn) ?? []), clash]);
  return remarks;
}

function pastSchedule({ action, state, observed, deletePlan }: Reviewed): PastSchedule[] {
  if (state === undefined) return [];
  const { remote } = deletePlan?.observed ?? observed ?? {};
  const isStopped = remote === undefined ? state.stopped === true : remote?.enabled === false;
  const isDeleted = action === "delete" && deletePlan?.action !== "spare";
  if (!isStopped && !isDeleted) return [];
  const pin = lastPinOf(state)?.form;
  return [{ state, pin, reach: pin ? mayAttack(pin) : [], isDeleted, isStopped }];
}

/** A rename without an alias is a delete and a create, and must hide neither more hours nor a stop. */
function successorRemarks(
  { plan, wanted, timetable, context }: RunStep,
  past: PastSchedule[],
  { catalogue }: ExplainContext,
): Remark[] {
  const { inputs } = plan;
  const { pin } = wanted;
  const reach = hidesReach(pin) ? [] : mayAttack(pin.form);
  const others = past.filter(({ state }) => state.scheduleName !== inputs.scheduleName);
  const hasTemplate = ({ state }: PastSchedule): boolean =>
    id.key(state.template ?? "?") === id.key(inputs.template ?? "");
  const predecessors = others.filter(
    (other) => other.isDeleted && (hasTemplate(other) || intersect(other.reach, reach).length > 0),
  );
  const remarks = predecessors.flatMap(({ state, pin: before }) => {
    const written = writtenTimetable(state);
    const was = written && (before ? written : { ...written, maximumRunTime: timetable?.maximumRunTime });
    const changes = [
      ...(before && pin.isExact ? pinChanges(fullyKnown(before), pin, pin.catalogue ?? catalogue) : []),
      ...(was && timetable ? hoursRemarks(was, timetable, context) : []),
    ];
    const lead = say`Against the schedule ${state.scheduleName}, which this change deletes: `;
    return changes
      .filter(({ level }) => level === "danger")
      .map((item) => ({ ...item, message: [...lead, ...item.message], figure: undefined }));
  });

  // With a key, the plan has normally refused that already. Without one, only state shows the stop.
  const stopped = others
    .filter((other) => other.isStopped && (hasTemplate(other) || predecessors.includes(other)))
    .map(({ state }) => state.scheduleName);
  const bypass = say`It attacks what the stopped schedule ${listed(stopped)} did, so it would undo that stop.`;
  return stopped.length > 0 ? [...remarks, remark("danger", "stop-bypassed", bypass)] : remarks;
}

/** One remark for each Runner that has a clash, by the URN of the schedule that it is said of. */
function clashRemarks(steps: Reviewed[], runs: RunStep[], now: number): Map<string, Remark> {
  const [before, after] = [new RunnerBookings(now), new RunnerBookings(now)];
  const booked: { urn: string; runner: string; name?: string; isChanged: boolean }[] = [];
  const runsByUrn = new Map(runs.map((run) => [run.urn, run]));
  for (const { urn, action, state, observed, deletePlan } of steps) {
    const last = lastPinOf(state)?.form;
    const [lastRunner, written] = [runnerOf(last, observed ?? deletePlan?.observed), writtenTimetable(state)];
    const wasLaunching = (state?.enabled || state?.suspendedUntil) && observed?.remote?.enabled !== false;
    const old =
      wasLaunching && lastRunner && written ? { runner: lastRunner, timetable: written } : undefined;
    if (old) before.add(urn, old);

    const run = runsByUrn.get(urn);
    const booking = run ? bookingOf(run) : action === "same" ? old : undefined;
    if (booking === undefined) continue;
    after.add(urn, booking);
    const form = run?.wanted.pin.form ?? last ?? {};
    const name = findRunner(form, observed?.runners ?? [])?.name ?? form.runnerName ?? form.runnerUuid;
    booked.push({ urn, runner: booking.runner, name, isChanged: run !== undefined });
  }

  const remarks = new Map<string, Remark>();
  for (const sharing of groupBy(booked, ({ runner }) => runner).values()) {
    const clashing = sharing.filter(({ urn }) => after.clashesOf(urn).length > 0);
    const newlyClashing = clashing.filter(({ urn }) => {
      const earlier = new Set(before.clashesOf(urn));
      return after.clashesOf(urn).some((other) => !earlier.has(other));
    });
    const subject = newlyClashing.findLast(({ isChanged }) => isChanged) ?? clashing.at(-1);
    if (subject === undefined) continue;
    const names = (newlyClashing.length > 0 ? newlyClashing : clashing).map(({ urn }) => parseUrn(urn).name);
    const clash = say`The pentests of ${listed(names.sort(compareNames))} can be live on the Runner ${subject.name ?? ""} at the same time, so some may start late.`;
    const message = say`${clash}${describeFreeDays(parseUrn(subject.urn).name, after.freeStarts(subject.urn))}`;
    remarks.set(subject.urn, {
      ...remark("caution", "runner-shared", message),
      isStanding: newlyClashing.length === 0,
    });
  }
  return remarks;
}

function bookingOf({ plan, wanted, timetable }: RunStep): Booking | undefined {
  const runner = runnerOf(wanted.pin.form, plan.observed);
  const willLaunch = plan.action === "write" || plan.suspension?.reason === "freeze";
  const { startOn, window } = plan.timing ?? {};
  return willLaunch && runner && timetable ? { runner, timetable, startOn, window } : undefined;
}

/** Equal for two forms that name one Runner of one account. */
function runnerOf(form: Form | undefined, observed: ObservedSchedule | undefined): string | undefined {
  const key = form && runnerKey(form, observed?.runners);
  return key && JSON.stringify([observed?.service?.baseUrl, observed?.service?.companyName, key]);
}

function describeFreeDays(name: string, free: (string | number)[] | undefined): Phrase {
  if (free === undefined) return [];
  return free.length > 0
    ? say` Days that are free for ${name}: ${ours(formatStarts(free))}.`
    : say` No day is free for ${name}: it needs other hours or another Runner, or the others a shorter maximumRunTime.`;
}
