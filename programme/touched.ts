/** Answers an analyst's "was that us?" from the service's action logs. */
import pLimit from "p-limit";
import { type LoggedAction, listActions } from "../provider/api/operations/actionLog";
import { createdBetween } from "../provider/api/operations/pentests";
import { requireAbility, type Service } from "../provider/api/service";
import { PentestError } from "../provider/common/error";
import { count, printable } from "../provider/common/text";
import { formatAddress } from "../provider/model/scope/addresses";
import { isLive } from "../provider/pentests/states";
import type { ReadProgress } from "./accounts";
import { listRecords, mayReach, type PentestRecord, scopeOfPentest } from "./pentests";

/** Times are in milliseconds, and both ends are part of the period. */
export interface TouchQuery {
  address: bigint;
  since?: number;
  until?: number;
  /** Keeps the pentests whose logs are to be read. */
  isWanted(record: PentestRecord): boolean;
  progress?: ReadProgress;
}

export interface Touch {
  record: PentestRecord;
  /** Oldest first. */
  actions: LoggedAction[];
}

const LOGS_AT_ONCE = 16;
const MAX_UNREAD_LOGS = 16;

/**
 * The pentests of one account that acted on an address in a period. Every pentest that was live then is asked,
 * whatever its scope, since the question is often whether one has strayed.
 * @returns `failures` has a printable sentence for each log that was not read
 */
export async function findTouches(
  service: Service,
  query: TouchQuery,
): Promise<{ touches: Touch[]; failures: string[] }> {
  requireAbility(service, "actionLog", "read what a pentest did", "See the action logs in the portal.");
  const { since = 0, until, progress } = query;
  const listed = await listRecords(service, createdBetween(undefined, until && until + 1000));
  const wasLive = ({ pentest, startedAt, endedAt }: PentestRecord): boolean => {
    const hasEnd = !isLive(pentest.state) && (pentest.completedAt ?? pentest.canceledAt) !== undefined;
    return startedAt !== undefined && startedAt <= (until ?? Infinity) && (!hasEnd || endedAt >= since);
  };
  const records = listed.filter((record) => wasLive(record) && query.isWanted(record));
  const failures: string[] = [];
  let unread = 0;
  const read = async (record: PentestRecord): Promise<Touch[]> => {
    try {
      // Each further read would use up its retries.
      if (unread < MAX_UNREAD_LOGS) return [{ record, actions: await readActions(service, record, query) }];
    } catch (error) {
      if (!(error instanceof PentestError)) throw error;
      failures.push(`The action log of ${printable(record.pentest.opId)} was not read. ${error.message}`);
    } finally {
      progress?.advance();
    }
    unread++;
    return [];
  };
  progress?.expect(records.length);
  const limit = pLimit(LOGS_AT_ONCE);
  const touches = (await Promise.all(records.map((record) => limit(read, record)))).flat();
  if (unread > MAX_UNREAD_LOGS) failures.push(`In all, ${count(unread, "action log")} were not read.`);
  return { touches: touches.filter(({ actions }) => actions.length > 0), failures };
}

async function readActions(
  service: Service,
  { pentest, startedAt = 0 }: PentestRecord,
  { address, since, until }: TouchQuery,
): Promise<LoggedAction[]> {
  const { opId, hostsCount, state } = pentest;
  const addresses = [formatAddress(address)];
  const startedBefore = until === undefined ? undefined : until + 1;
  const [underWay, begun] = await Promise.all([
    since !== undefined && since > startedAt
      ? listActions(service, opId, { addresses, startedBefore: since, endedFrom: since })
      : [],
    listActions(service, opId, { addresses, startedFrom: since, startedBefore }),
  ]);
  const actions = [...underWay, ...begun].sort((a, b) => a.startedAt - b.startedAt);
  // A pentest that reached hosts has done something, so an empty log is one that the service does not have.
  const mustHaveLog = Boolean(hostsCount) || state === "running";
  const isSuspect = mustHaveLog && mayReach(scopeOfPentest(pentest), [{ first: address, last: address }]);
  if (actions.length === 0 && isSuspect && (await listActions(service, opId, { limit: 1 })).length === 0)
    throw new PentestError("The service shows no action at all for it, and it had the address in scope.");
  return actions;
}
