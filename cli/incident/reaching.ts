/** `--reaching`: the pentests and schedules of one site. Whatever cannot be ruled out is picked. */
import { limitOf, mayReach, scopeOfPentest } from "../../programme/pentests";
import { listPentests, readPentest, showsScopes } from "../../provider/api/operations/pentests";
import { listSchedules, type RemoteSchedule } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { refuse } from "../../provider/common/problem";
import type { AddressSet } from "../../provider/model/scope/addresses";
import { parseScope, scopeOf } from "../../provider/model/scope/scope";
import { listLiveOps, readLiveOnce } from "../../provider/pentests/live";
import { linkToSchedules, mayHaveLaunched, type ScheduleLinks } from "../../provider/pentests/scheduled";

/** What a command acts on in one account. */
export interface Selection {
  /** Follows "pentest" or "schedule" in a sentence. */
  qualifier: string;
  pick(live: Pentest[]): Promise<Pentest[]>;
  hasSchedule(name: string): boolean;
  /** The pentests of other addresses that nothing would pause any more once the picked schedules are disabled. */
  losingTheirPause?: Selection;
}

export const WHOLE_ACCOUNT: Selection = {
  qualifier: "",
  pick: async (live) => live,
  hasSchedule: () => true,
};

/** How many of the newest pentests are searched for a suspended schedule's last one. The second only if the first lacks it. */
const SEARCH_DEPTHS = [200, 2000];

export function parseReaching(given: readonly string[]): AddressSet {
  // An unset variable must not turn a stop into one that finds nothing to stop.
  if (given.some((text) => text.trim() === ""))
    throw new PentestError("--reaching: has no address. Give the site's networks, such as 10.1.0.0/16.");
  const { entries, problems } = parseScope("--reaching", given);
  refuse("Nothing was done.", problems);
  return scopeOf(entries).addresses;
}

/**
 * A pentest is judged by its own scope. A schedule is judged by its run's, or by its last pentest's if it is
 * suspended. A picked pentest's schedule is picked too, as it would resume it.
 */
export async function selectReaching(service: Service, addresses: AddressSet): Promise<Selection> {
  const [schedules, live] = await Promise.all([readSchedules(service), readLive(service)]);
  const reaches = (pentest: Pentest | undefined): boolean =>
    pentest === undefined || mayReach(scopeOfPentest(pentest), addresses);
  const verdicts = new Map(live.withScopes.map((pentest) => [pentest.opId, reaches(pentest)]));
  const pick = async (pentests: Pentest[]): Promise<Pentest[]> => {
    const unjudged = showsScopes(service) ? pentests.filter(({ opId }) => !verdicts.has(opId)) : [];
    await Promise.all(
      unjudged.map(async ({ opId }) =>
        verdicts.set(opId, reaches(await readPentest(service, opId).catch(() => undefined))),
      ),
    );
    return pentests.filter(({ opId }) => verdicts.get(opId) !== false);
  };

  const all = schedules ?? [];
  const links = linkToSchedules(all);
  const launchersOf = (pentest: Pentest): RemoteSchedule[] => {
    const linked = links.scheduleOf(pentest);
    return all.filter((each) =>
      linked === undefined
        ? !links.isLinked(each.name) && mayHaveLaunched(each, pentest)
        : each.name === linked,
    );
  };
  const suspended = all.filter(({ enabled, isEmpty, params }) => enabled && !isEmpty && params === undefined);
  const [picked, lastPentests] = await Promise.all([
    pick(live.all),
    findLastPentests(service, suspended, links),
  ]);
  const launchers = new Set(picked.flatMap(launchersOf));
  // A run that sets no scope takes a template's, so it cannot be ruled out.
  const scheduleReaches = ({ name, params }: RemoteSchedule): boolean =>
    params ? mayReach(limitOf(params.form), addresses) : reaches(lastPentests.get(name));
  const spared = new Set(
    all
      .filter((each) => !launchers.has(each) && (each.isEmpty || !scheduleReaches(each)))
      .map(({ name }) => name),
  );
  const hasSchedule = (name: string): boolean => !spared.has(name);
  const losesPause = (pentest: Pentest): boolean =>
    schedules === undefined ||
    launchersOf(pentest).some(
      ({ name, enabled, cron }) => enabled && hasSchedule(name) && (cron.pause ?? cron.cancel) !== undefined,
    );
  return {
    qualifier: " that may reach those addresses",
    hasSchedule,
    pick,
    losingTheirPause: {
      qualifier: " of other addresses, whose schedule is disabled,",
      hasSchedule: () => false,
      async pick(pentests) {
        const reaching = new Set(await pick(pentests));
        return pentests.filter((pentest) => !reaching.has(pentest) && losesPause(pentest));
      },
    },
  };
}

/** By schedule. It never fails: a schedule whose last pentest is not found is picked. */
async function findLastPentests(
  service: Service,
  schedules: RemoteSchedule[],
  links: ScheduleLinks,
): Promise<Map<string | undefined, Pentest>> {
  let found = new Map<string | undefined, Pentest>();
  for (const limit of SEARCH_DEPTHS) {
    if (schedules.every(({ name }) => found.has(name))) break;
    const newestFirst = await listPentests(service, { limit }).catch(() => undefined);
    if (newestFirst === undefined) break;
    found = new Map(newestFirst.toReversed().map((pentest) => [links.scheduleOf(pentest), pentest]));
    if (newestFirst.length < limit) break;
  }
  return found;
}

async function readSchedules(service: Service): Promise<RemoteSchedule[] | undefined> {
  if (!service.dialect.can("listSchedules")) return [];
  return listSchedules(service).catch((error: unknown) => {
    service.runtime.warn(
      `The schedules' scopes could not be read, so all are picked. ${describeError(error)}`,
    );
    return undefined;
  });
}

/** If the scopes are too large for a list, each is read later by itself. */
async function readLive(service: Service): Promise<{ all: Pentest[]; withScopes: Pentest[] }> {
  const withScopes = await listLiveOps(service).catch(() => undefined);
  // A list that cannot be read fails the halt itself, after the schedules have been disabled.
  return { all: withScopes ?? (await readLiveOnce(service).catch(() => [])), withScopes: withScopes ?? [] };
}
