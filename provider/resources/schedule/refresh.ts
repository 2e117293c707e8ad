import { sessionUser } from "../../api/operations/account";
import { findCachedSchedule } from "../../api/operations/schedules";
import { requireAbility, type Service } from "../../api/service";
import { findLiveByTag } from "../../pentests/live";
import { hasJustFired, scheduleTag } from "../../pentests/scheduled";
import { toError } from "../definition";
import { shownBy } from "./apply";
import { refuseOtherAccount } from "./identity";
import { readSchedule } from "./observe";
import type { ScheduleState } from "./state";

export async function refreshSchedule(
  prior: ScheduleState,
  service: Service,
): Promise<{ state: ScheduleState } | undefined> {
  const { scheduleName } = prior;
  await requireOwnAccount(prior, service);
  const remote = await readSchedule(service, scheduleName, findCachedSchedule);
  const { lastTriggeredAt = null, lastError = null } = remote ?? {};
  const state = { ...prior, ...shownBy(remote), lastTriggeredAt, lastError };
  if (remote !== undefined || hasJustFired({ cron: prior.cron }, service.runtime.now())) return { state };
  // It stays in state for as long as it has a pentest, so that deleting the resource still cancels that.
  const live = await findLiveByTag(service, scheduleTag(scheduleName).declaration, { withScopes: false });
  return live.length > 0 ? { state } : undefined;
}

export async function requireOwnAccount(state: ScheduleState, service: Service): Promise<void> {
  requireAbility(service, "schedules", "read schedules", "Check the URL.");
  const { baseUrl, dialect } = service;
  const { companyName } = await sessionUser(service);
  const refused = refuseOtherAccount(state, { service: { baseUrl, dialect, companyName } });
  if (refused) throw toError(refused);
}
