/** A schedule is known by its name and its account. These refuse a step that would act on another than the code means. */
import { printable, quote } from "../../common/text";
import { isHidden } from "../../host/hidden";
import { ACTIONS, hasStarts, IDLE_PAUSE, parseTiming, sameLine } from "../../model/schedule";
import { hasTagOf } from "../../pentests/scheduled";
import { type CreateStep, type Refusal, refusal } from "../definition";
import type { ObservedSchedule } from "./observe";
import { recalledSchedule } from "./pin";
import type { Change } from "./plan";
import type { ScheduleInputs, ScheduleState } from "./state";

/** A new name never doubles an attack, and never takes the place of a schedule that was stopped. */
export function refuseBesideReplaced(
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
  if (!replaces.outlives || !old?.enabled || !hasStarts(old.cron)) return undefined;
  return refusal(
    `retainOnDelete would keep the schedule ${name} launching beside the new one. A parent or a transform can set that option, or another that keeps Pulumi from deleting it first. Put the old scheduleName back, and apply that without the option or with enabled: false. Then change the name.`,
  );
}

/** Creating never overwrites. It takes over only what an interrupted run, or an earlier resource, has left. */
export function refuseIfNameTaken({ inputs, observed, existing, timing }: Change): Refusal | undefined {
  if (observed.lookalike !== undefined && !existing) {
    return refusal(
      `scheduleName: differs only in case or spaces from the schedule ${quote(observed.lookalike)}, which the service might overwrite. Write that name with adopt: true, or choose another.`,
    );
  }
  if (existing === undefined || existing.isEmpty || timing === undefined || inputs.adopt) return undefined;
  const { cron, params, enabled } = existing;
  if (params !== undefined && !hasTagOf(inputs.scheduleName, params.form.opName)) return nameTaken(inputs);
  const singlePause = parseTiming({ ...inputs, pauseHourly: false }, observed.now).value?.cron.pause;
  const isOurLine = (action: (typeof ACTIONS)[number]): boolean =>
    [undefined, timing.cron[action], ...(action === "pause" ? [IDLE_PAUSE, singlePause] : [])].some((line) =>
      sameLine(cron[action], line),
    );
  return !enabled || (Object.keys(cron).length > 0 && ACTIONS.every(isOurLine))
    ? undefined
    : nameTaken(inputs);
}

export function nameTaken({ scheduleName }: ScheduleInputs): Refusal {
  return refusal(
    `scheduleName: ${quote(scheduleName)} is already taken by a schedule with other actions. Nothing was overwritten. Set adopt: true to take it over, or choose another scheduleName.`,
  );
}

/** In another account the schedule would look gone, and go on launching unwatched. */
export function refuseOtherAccount(
  prior: ScheduleState,
  { service, remote }: Pick<ObservedSchedule, "service" | "remote">,
  inputs?: ScheduleInputs,
): Refusal | undefined {
  if (service === undefined) return undefined;
  const name = quote(prior.scheduleName);
  if (service.companyName !== prior.companyName) {
    return refusal(
      `The schedule ${name} belongs to ${quote(prior.companyName ?? "")}, and this key is for ${quote(service.companyName ?? "")}. Use that account's key, or run \`pulumi state delete\` if it is gone.`,
    );
  }
  const hasMoved = inputs && !isHidden(prior.connection) && prior.connection.baseUrl !== service.baseUrl;
  // A suspended schedule has no run to carry its tag.
  const isHere = remote?.params
    ? hasTagOf(prior.scheduleName, remote.params.form.opName)
    : remote?.isEmpty === false && !hasStarts(prior.cron);
  if (!hasMoved || isHere) return undefined;
  return refusal(
    `connection.baseUrl: ${service.baseUrl} does not have the schedule ${name}, which would go on launching where it is. Move it with \`pulumi up --replace '${printable(inputs.declaredAs)}'\`.`,
  );
}
