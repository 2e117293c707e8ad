import { findCachedSchedule, readSchedule, type Schedule } from "../../api/operations/schedules";
import { requireAbility, type Service } from "../../api/service";
import { findLiveByTag } from "../../pentests/live";
import { hasJustFired, scheduleTag } from "../../pentests/scheduled";
import { readServiceFacts, recordedAccount, type ServiceFacts } from "../account";
import { toError } from "../definition";
import { shownBy } from "./apply";
import { isLost, refuseIfElsewhere } from "./ownership";
import type { ScheduleState } from "./state";

export async function refreshSchedule(
  prior: ScheduleState,
  service: Service,
): Promise<{ state: ScheduleState } | undefined> {
  const { scheduleName } = prior;
  requireAbility(service, "schedules", "read schedules", "Check the URL.");
  const [facts, remote] = await Promise.all([
    readServiceFacts(service),
    readSchedule(service, scheduleName, findCachedSchedule),
  ]);
  requireOwnAccount(prior, facts, remote);
  if (isLost(prior, remote ?? null)) return { state: { ...prior, ...shownBy(undefined), __lost: true } };
  const { lastTriggeredAt = null, lastError = null } = remote ?? {};
  const state = { ...prior, ...recordedAccount(facts), ...shownBy(remote), lastTriggeredAt, lastError };
  if (remote !== undefined || hasJustFired({ cron: prior.cron }, service.runtime.now())) return { state };
  // It stays in state for as long as it has a pentest, so that deleting the resource still cancels that.
  const live = await findLiveByTag(service, scheduleTag(scheduleName).declaration, { withScopes: false });
  return live.length > 0 ? { state } : undefined;
}

export function requireOwnAccount(
  state: ScheduleState,
  service: ServiceFacts,
  remote: Schedule | undefined,
): void {
  const refused = refuseIfElsewhere(state, { service, remote });
  if (refused) throw toError(refused);
}
