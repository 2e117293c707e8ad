/** `--reaching`: the pentests and schedules of one site. Whatever cannot be ruled out is picked. */

import { readPentest, showsScopes } from "../../provider/api/operations/pentests";
import { listSchedules, type Schedule } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { refuse } from "../../provider/common/problem";
import { scansRanges } from "../../provider/model/form/opTypes";
import { reachOf } from "../../provider/model/form/reach";
import { listedForm } from "../../provider/model/form/shownForm";
import type { Form } from "../../provider/model/form/types";
import { type AddressSet, intersect, mappedIpv4 } from "../../provider/model/scope/addresses";
import { parseScope, scopeOf } from "../../provider/model/scope/scope";
import { listLiveOps, readLiveOnce } from "../../provider/pentests/live";
import { linkToSchedules, mayHaveLaunched } from "../../provider/pentests/scheduled";

/** What a command acts on in one account. */
export interface Selection {
  /** Follows "pentest" or "schedule" in a sentence. */
  qualifier: string;
  pick(live: Pentest[]): Promise<Pentest[]>;
  hasSchedule(name: string): boolean;
}

export const WHOLE_ACCOUNT: Selection = {
  qualifier: "",
  pick: async (live) => live,
  hasSchedule: () => true,
};

export function parseReaching(given: readonly string[]): AddressSet {
  const { entries, problems } = parseScope("--reaching", given);
  refuse("Nothing was done.", problems);
  // An unset variable must not turn a stop into one that finds nothing to stop.
  if (entries.length === 0 || given.some((text) => text.trim() === ""))
    throw new PentestError("--reaching: has no address. Give the site's networks, such as 10.1.0.0/16.");
  return scopeOf(entries).addresses;
}

/** @param pentest with its scopes, where the service shows them */
export function mayReach(pentest: Pentest, addresses: AddressSet): boolean {
  return formMayReach(listedForm(pentest), addresses);
}

/** An external pentest attacks assets whose addresses its form does not show. */
function formMayReach(form: Form, addresses: AddressSet): boolean {
  const { addresses: reached, limited, opaque } = reachOf(form);
  if (!scansRanges(form) || !limited || opaque.length > 0) return true;
  return [reached, mappedIpv4(reached)].some((set) => intersect(set, addresses).length > 0);
}

/**
 * A picked pentest's schedule is picked too, as it would resume it.
 * @param disables the schedules will be disabled. Their pentests are then picked too, as nothing will pause them.
 */
export async function selectReaching(
  service: Service,
  addresses: AddressSet,
  disables: boolean,
): Promise<Selection> {
  const [schedules, live] = await Promise.all([readSchedules(service), readLive(service)]);
  const verdicts = new Map(live.withScopes.map((pentest) => [pentest.opId, mayReach(pentest, addresses)]));
  const reaching = async (pentests: Pentest[]): Promise<Pentest[]> => {
    const unjudged = showsScopes(service) ? pentests.filter(({ opId }) => !verdicts.has(opId)) : [];
    await Promise.all(
      unjudged.map(async ({ opId }) => {
        const whole = await readPentest(service, opId).catch(() => undefined);
        verdicts.set(opId, whole === undefined || mayReach(whole, addresses));
      }),
    );
    return pentests.filter(({ opId }) => verdicts.get(opId) !== false);
  };

  const { scheduleOf, isLinked } = linkToSchedules(schedules ?? []);
  const unlinked = (schedules ?? []).filter(({ name }) => !isLinked(name));
  const launchersOf = (pentest: Pentest): string[] => {
    const linked = scheduleOf(pentest);
    if (linked !== undefined) return [linked];
    return unlinked.filter((schedule) => mayHaveLaunched(schedule, pentest)).map(({ name }) => name);
  };
  const launchers = new Set((await reaching(live.all)).flatMap(launchersOf));
  // A run that sets no scope takes a template's, and a suspended schedule shows none.
  const spared = (schedules ?? []).filter(
    ({ name, isEmpty, params }) =>
      !launchers.has(name) && (isEmpty || !formMayReach(params?.form ?? {}, addresses)),
  );
  const sparedNames = new Set(spared.map(({ name }) => name));
  const hasSchedule = (name: string): boolean => !sparedNames.has(name);
  const losesPause = (pentest: Pentest): boolean =>
    disables && (schedules === undefined || launchersOf(pentest).some(hasSchedule));
  return {
    qualifier: " that may reach those addresses",
    hasSchedule,
    async pick(pentests) {
      const picked = new Set(await reaching(pentests));
      return pentests.filter((pentest) => picked.has(pentest) || losesPause(pentest));
    },
  };
}

async function readSchedules(service: Service): Promise<Schedule[] | undefined> {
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
