/** What shows only when a preview's schedules are seen together: renames, stops that are bypassed, and shared Runners. */
import { listed, say, slot } from "../../common/phrase";
import { parseUrn } from "../../host/contract";
import { fullyKnown } from "../../model/form/partial";
import { hidesReach } from "../../model/form/reach";
import type { Form } from "../../model/form/types";
import { id } from "../../model/form/valueTypes";
import { mayAttack } from "../../model/guardrails";
import { type Remark, remark } from "../../model/risk/remark";
import { hoursRemarks, RunnerHours, runnerKey, type Timetable, timetableOf } from "../../model/schedule";
import { type AddressSet, intersect } from "../../model/scope/addresses";
import type { ReviewedStep } from "../definition";
import type { ExplainContext } from "../explanation";
import { isToBeReviewed, pinChanges } from "./explain";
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
    const timetable = plan.timing && timetableOf(plan.timing.cron, plan.wanted.params.form);
    return [{ urn, plan, wanted: plan.wanted, timetable }];
  });
  const isFirstPin = ({ plan }: RunStep): boolean => plan.prior?.__pin === undefined && isToBeReviewed(plan);
  const past = runs.some(isFirstPin) ? steps.flatMap(pastSchedule) : [];
  const sharers = runnerSharers(steps, runs, context.now);
  return new Map(
    runs.map((run) => {
      const others = sharers(run);
      const shared = say`Its hours overlap those of ${slot("Shares with", listed(others))} on one Runner, so a pentest may start late, or not at all.`;
      return [
        run.urn,
        [
          ...(isFirstPin(run) ? successorRemarks(run, past, context) : []),
          ...(others.length > 0 ? [remark("caution", "runner-shared", shared)] : []),
        ],
      ];
    }),
  );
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
  { plan, wanted, timetable }: RunStep,
  past: PastSchedule[],
  { catalogue, now }: ExplainContext,
): Remark[] {
  const { inputs, timing } = plan;
  const { pin } = wanted;
  const reach = hidesReach(pin) ? [] : mayAttack(pin.form);
  const others = past.filter(({ state }) => state.scheduleName !== inputs.scheduleName);
  const hasTemplate = ({ state }: PastSchedule): boolean =>
    id.key(state.template ?? "?") === id.key(inputs.template ?? "");
  const forerunners = others.filter(
    (other) => other.isDeleted && (hasTemplate(other) || intersect(other.reach, reach).length > 0),
  );
  const remarks = forerunners.flatMap(({ state, pin: before }) => {
    const written = writtenTimetable(state);
    const was = written && (before ? written : { ...written, maximumRunTime: timetable?.maximumRunTime });
    const changes = [
      ...(before && pin.isExact ? pinChanges(fullyKnown(before), pin, pin.catalogue ?? catalogue) : []),
      ...(was && timetable ? hoursRemarks(was, timetable, timing?.window?.timeZone ?? "UTC", now) : []),
    ];
    const lead = say`Against the schedule ${state.scheduleName}, which this change deletes: `;
    return changes
      .filter(({ level }) => level === "danger")
      .map((item) => ({ ...item, message: [...lead, ...item.message], figure: undefined }));
  });

  // With a key, the plan has refused that already, unless the stopped schedule has neither a run nor a pentest.
  const stopped = others
    .filter((other) => other.isStopped && (hasTemplate(other) || forerunners.includes(other)))
    .map(({ state }) => state.scheduleName);
  const bypass = say`It attacks what the stopped schedule ${listed(stopped)} did, so it would undo that stop.`;
  return stopped.length > 0 ? [...remarks, remark("danger", "stop-bypassed", bypass)] : remarks;
}

/** Gives, for a step that changes when or where a schedule attacks, the others that need its Runner then. */
function runnerSharers(steps: Reviewed[], runs: RunStep[], now: number): (run: RunStep) => string[] {
  const hours = new RunnerHours(now);
  const keyOf = (form: Form | undefined, observed: ObservedSchedule | undefined): string | undefined => {
    const runner = form && runnerKey(form, observed?.runners);
    return runner && JSON.stringify([observed?.service?.baseUrl, observed?.service?.companyName, runner]);
  };
  for (const { urn, action, state, observed } of runs.length > 0 ? steps : []) {
    const isActive = action === "same" && (state?.enabled || state?.suspendedFor === "freeze");
    if (isActive && observed?.remote?.enabled !== false)
      hours.add(urn, keyOf(lastPinOf(state)?.form, observed), writtenTimetable(state));
  }
  for (const { urn, plan, wanted, timetable } of runs) {
    if (plan.action === "write" || plan.suspension?.reason === "freeze")
      hours.add(urn, keyOf(wanted.pin.form, plan.observed), timetable);
  }
  return ({ urn, plan }) =>
    plan.calls.length > 0 && isToBeReviewed(plan) && !(plan.action === "suspend" && plan.prior)
      ? hours.sharersOf(urn).map((other) => parseUrn(other).name)
      : [];
}
