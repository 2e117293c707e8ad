/** Whether the schedule that a step would write to is this resource's to write to. */
import { listSome, printable, quote } from "../../common/text";
import { isHidden } from "../../host/hidden";
import { ACTIONS, sameLine } from "../../model/schedule";
import { hasTagOf } from "../../pentests/scheduled";
import { type Refusal, refusal } from "../definition";
import type { ObservedSchedule } from "./observe";
import type { Situation } from "./plan";
import type { ScheduleInputs, ScheduleState } from "./state";

export const NOT_WRITTEN = "The schedule was not changed.";

/** Creating never overwrites, never doubles an attack, and never takes the place of a schedule that was stopped. */
export function unlessFree({ inputs, replaces, observed, existing, timing }: Situation): Refusal | undefined {
  const { scheduleName } = inputs;
  if (replaces) {
    const { state, skipsDelete } = replaces;
    const old = observed.replaced ?? state;
    const wasStopped = !old.enabled && (state.disabledBy ?? "outside") === "outside";
    if (wasStopped && inputs.enabled !== false) {
      return refusal(
        `The schedule ${quote(state.scheduleName)} was disabled outside the code, and replacing it would undo that. Apply the replacement with enabled: false, and then enabled: true.`,
      );
    }
    if (skipsDelete && old.enabled && state.scheduleName !== scheduleName) {
      return refusal(
        `${skipsDelete} would keep the schedule ${quote(state.scheduleName)} launching beside the new one. Remove ${skipsDelete} and apply, then replace it.`,
      );
    }
  }
  if (observed.lookalike !== undefined && !existing) {
    return refusal(
      `scheduleName: differs only in case or spaces from the schedule ${quote(observed.lookalike)}, which the service might overwrite. Write that name with adopt: true, or choose another.`,
    );
  }
  if (existing === undefined || existing.isEmpty || timing === undefined) return undefined;
  const { cron, params } = existing;
  const isOurs =
    Object.keys(cron).length > 0 &&
    ACTIONS.every((action) => cron[action] === undefined || sameLine(cron[action], timing.cron[action])) &&
    (params === undefined || hasTagOf(scheduleName, params.form.opName));
  return isOurs ? undefined : unlessAdopted(inputs);
}

export function unlessAdopted({ adopt, scheduleName }: ScheduleInputs): Refusal | undefined {
  if (adopt) return undefined;
  return refusal(
    `scheduleName: ${quote(scheduleName)} is already taken by a schedule with other actions. Nothing was overwritten. Set adopt: true to take it over, or choose another scheduleName.`,
  );
}

/** In another account the schedule would look gone, and go on launching unwatched. */
export function unlessSameAccount(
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
  if (!hasMoved || hasTagOf(prior.scheduleName, remote?.params?.form.opName)) return undefined;
  return refusal(
    `connection.baseUrl: ${service.baseUrl} does not have the schedule ${name}, which would go on launching where it is. Move it with \`pulumi up --replace '${printable(inputs.declaredAs)}'\`.`,
  );
}

export function strangerWarnings({ strangers = [] }: ObservedSchedule): string[] {
  if (strangers.length === 0) return [];
  const ids = strangers.map(({ opId }) => printable(opId));
  return [
    `It may have launched the live pentest ${listSome(ids)}, which has no tag to tell by, so nothing here can pause or cancel it. Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`.`,
  ];
}
