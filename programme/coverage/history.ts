/** Which of one account's pentests count for each network, which do not and why, and which templates reach it. */
import { listSchedules, type RemoteSchedule } from "../../provider/api/operations/schedules";
import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { templateListing } from "../../provider/api/operations/templates";
import type { Service } from "../../provider/api/service";
import { failedWith } from "../../provider/api/transport/serviceError";
import { describeError, PentestError } from "../../provider/common/error";
import { groupBy } from "../../provider/common/group";
import { firstPassing } from "../../provider/common/search";
import { count, quote } from "../../provider/common/text";
import { SCANNING_TYPES } from "../../provider/model/form/opTypes";
import { reachOf } from "../../provider/model/form/reach";
import { listedForm } from "../../provider/model/form/shownForm";
import { type AddressSet, intersect, type Span, subtract, toSet } from "../../provider/model/scope/addresses";
import { scopeOf } from "../../provider/model/scope/scope";
import { linkToSchedules } from "../../provider/pentests/scheduled";
import { type Account, accountOf, type ReadProgress } from "../accounts";
import { type EvidenceOptions, readEvidence } from "../evidence";
import { gradeWithoutResults, isEnumeration, listRecords, type PentestRecord } from "../pentests";
import { firstOwners, overlapsByOwner, spansOf } from "./sweep";

/** A range of the inventory. */
export interface Target {
  range: Span;
  /** The range, less what is excluded on purpose. */
  addresses: AddressSet;
  /** The start of its period. A pentest that ended earlier is stale. */
  since: number;
}

/** Why a pentest does not count for a network. Each completes "it …". */
export const DISCOUNTS = {
  notDone: "did not run to its end",
  noResults: "has no results yet",
  enumeration: "is an enumeration, which attacks nothing",
  otherType: "is not of a type that is known to attack address ranges",
  targeted: "is a targeted test, which tries only some attacks",
  noMaxScope: "has no max scope",
  unreadable: "has a max scope or an exclusion that cannot be read as addresses",
  thin: "reached too few hosts",
  noHost: "reached no host in this network",
  unread: "could not be read",
};

export type Discount = keyof typeof DISCOUNTS;

export interface ScopedPentest {
  record: PentestRecord;
  account: Account;
  /** Its max scope, or else its min scope, after exclusions. */
  addresses: AddressSet;
  /** Set if it counts for no network at all. */
  discount?: Discount;
}

export interface TargetHistory {
  /** `hostsReached` is within the network, and is absent where the service lists no hosts. */
  counted: { pentest: ScopedPentest; hostsReached?: number }[];
  /** Those of its period that had it in scope and do not count. */
  discounted: { pentest: ScopedPentest; why: Discount }[];
  /** When any pentest that had some of it in scope last ended, whether or not that counts. */
  lastInScopeAt?: number;
  /** A pentest that had it in scope could not be read. */
  hasUnread: boolean;
  templates: string[];
}

/** Each sentence is printable. */
export interface AccountHistory {
  account: Account;
  of(target: Target): TargetHistory;
  listsHosts: boolean;
  pentestsCounted: number;
  /** Why there may be templates that are not known here. */
  templatesUnseen?: string;
  notes: string[];
  failures: string[];
}

export interface HistoryOptions {
  /** A pentest that ended later is left out, as if it had not yet run. */
  until: number;
  progress?: ReadProgress;
}

/** The hosts of this many pentests are held in memory at once. Older pentests are read in rounds of this size. */
const BATCH = 64;

export async function readHistory(
  service: Service,
  targets: readonly Target[],
  { until, progress }: HistoryOptions,
): Promise<AccountHistory> {
  // Without the exclusions, an address that was spared would pass for tested.
  const lacking = ["max_scope", "exclude_scope"].filter((field) => !service.dialect.has("Pentest", field));
  if (lacking.length > 0)
    throw new PentestError(
      `This service does not show pentests' scopes (it has no ${lacking.join(" or ")}), so nothing can be called tested or untested. See the scopes in the portal.`,
    );
  const failures: string[] = [];
  const [schedules, templates, account] = await Promise.all([
    readSchedules(service, failures),
    readTemplates(service),
    accountOf(service),
  ]);
  const records = await listRecords(service, [], linkToSchedules(schedules));
  const pentests = records
    .filter(({ pentest }) => gradeWithoutResults(pentest, until) !== "live")
    .map((record) => withScope(record, account));

  const reaching = overlapsByOwner(targets, spansOf(templates.limited));
  const lastInScope = overlapsByOwner(targets, firstOwners(pentests.toReversed()));
  const histories = new Map<Target, TargetHistory>();
  const of = (target: Target): TargetHistory => {
    const history = histories.get(target) ?? {
      counted: [],
      discounted: [],
      hasUnread: false,
      lastInScopeAt:
        (lastInScope.get(target) ?? []).reduce(
          (last, { owner }) => Math.max(last, owner.record.endedAt),
          0,
        ) || undefined,
      templates: Array.from(new Set(reaching.get(target)?.map(({ owner }) => owner)), ({ name }) => name),
    };
    histories.set(target, history);
    return history;
  };

  const since = targets.reduce((earliest, target) => Math.min(earliest, target.since), Infinity);
  const options = { since, at: until, schedules, progress, failures };
  const recent = pentests.filter(({ record }) => record.endedAt >= since);
  await countRecent(service, recent, targets, of, options);
  const older = pentests.filter(({ record, discount }) => record.endedAt < since && discount === undefined);
  await countOlder(service, older, targets, of, options);

  const discounts = groupBy(
    recent.flatMap(({ discount }) => discount ?? []),
    (discount) => discount,
  );
  return {
    account,
    of,
    listsHosts: service.dialect.can("hosts"),
    pentestsCounted: new Set(
      [...histories.values()].flatMap(({ counted }) => counted.map(({ pentest }) => pentest)),
    ).size,
    templatesUnseen: templates.unseen,
    notes: [
      ...Array.from(discounts, ([why, { length }]) => {
        const subject = count(length, "pentest of the period counts", "pentests of the period count");
        return `${subject} for nothing, as ${length === 1 ? "it" : "each"} ${DISCOUNTS[why]}.`;
      }),
      ...templates.notes,
    ],
    failures,
  };
}

/** A pentest with its scope, and with the reason if that alone shows that it cannot count. */
function withScope(record: PentestRecord, account: Account): ScopedPentest {
  const { pentest } = record;
  const { opParamMaxScope = [], opParamMinScope, opParamBlacklist } = listedForm(pentest);
  const scope = scopeOf(opParamMaxScope.length > 0 ? opParamMaxScope : opParamMinScope);
  const excluded = scopeOf(opParamBlacklist);
  const discountOf = (): Discount | undefined => {
    if (pentest.state !== "done" && pentest.state !== "processing") return "notDone";
    if (gradeWithoutResults(pentest, Infinity) !== undefined) return "noResults";
    if (isEnumeration(pentest)) return "enumeration";
    if (!SCANNING_TYPES.includes(pentest.opType ?? "")) return "otherType";
    if (pentest.targetedTestId) return "targeted";
    if (opParamMaxScope.length === 0) return "noMaxScope";
    // An exclusion that cannot be read could stand for any address.
    return scope.addresses.length === 0 || excluded.opaque.length > 0 ? "unreadable" : undefined;
  };
  return {
    record,
    account,
    addresses: subtract(scope.addresses, excluded.addresses),
    discount: discountOf(),
  };
}

/** Each pentest of the period either counts for a network that it had in scope, or is named as discounted. */
async function countRecent(
  service: Service,
  pentests: readonly ScopedPentest[],
  targets: readonly Target[],
  of: (target: Target) => TargetHistory,
  options: EvidenceOptions,
): Promise<void> {
  const inScope = overlapsByOwner(pentests, spansOf(targets));
  const toRead = pentests.filter((each) => each.discount === undefined && inScope.get(each)?.length);
  await countReached(service, toRead, targets, of, options);
  for (const [pentest, spans] of inScope) {
    for (const target of new Set(spans.map(({ owner }) => owner))) {
      const history = of(target);
      if (pentest.record.endedAt < target.since || history.counted.some((each) => each.pentest === pentest))
        continue;
      history.discounted.push({ pentest, why: pentest.discount ?? "noHost" });
    }
  }
}

/** Older pentests are read, newest first, only while they may be the last that tested some part of a network. */
async function countOlder(
  service: Service,
  pentests: readonly ScopedPentest[],
  targets: readonly Target[],
  of: (target: Target) => TargetHistory,
  options: EvidenceOptions,
): Promise<void> {
  const untestedOf = (target: Target): AddressSet =>
    of(target).counted.reduce(
      (left, { pentest }) => subtract(left, clip(pentest.addresses, target.range)),
      target.addresses,
    );
  let [left, open] = [pentests, targets];
  while (left.length > 0 && options.failures.length === 0) {
    open = open.filter((target) => untestedOf(target).length > 0);
    const wanted = toSet(open.flatMap(untestedOf));
    left = left.filter(({ addresses }) => addresses.some((span) => meets(wanted, span)));
    await countReached(service, left.slice(-BATCH), open, of, options);
    left = left.slice(0, -BATCH);
  }
}

/** Reads pentests, and counts each good one for the networks in which it reached a host. */
async function countReached(
  service: Service,
  pentests: readonly ScopedPentest[],
  targets: readonly Target[],
  of: (target: Target) => TargetHistory,
  options: EvidenceOptions,
): Promise<void> {
  const targetSpans = spansOf(targets);
  let batch: { pentest: ScopedPentest; addresses: AddressSet; isListed: boolean }[] = [];
  const countBatch = (): void => {
    for (const [{ pentest, addresses, isListed }, spans] of overlapsByOwner(batch, targetSpans)) {
      for (const target of new Set(spans.map(({ owner }) => owner))) {
        const reached = intersect(clip(addresses, target.range), target.addresses);
        if (pentest.discount === "unread") of(target).hasUnread = true;
        else
          of(target).counted.push({
            pentest,
            hostsReached: isListed ? Number(countAddresses(reached)) : undefined,
          });
      }
    }
    batch = [];
  };
  const records = pentests.map(({ record }) => record);
  let index = 0;
  for await (const { record, hosts, isWhole } of readEvidence(service, records, options)) {
    const pentest = pentests[index++];
    if (pentest === undefined) break;
    if (!isWhole) pentest.discount = "unread";
    else if (record.grade !== "good") pentest.discount = "thin";
    if (pentest.discount === "thin") continue;
    const isListed = isWhole && hosts.isListed;
    batch.push({
      pentest,
      isListed,
      addresses: isListed ? intersect(hosts.addresses, pentest.addresses) : pentest.addresses,
    });
    if (batch.length >= BATCH) countBatch();
  }
  countBatch();
}

/** The part of a set that lies in a range. A scope may have thousands of spans, so it is searched, and not walked. */
export function clip(set: AddressSet, range: Span): AddressSet {
  const from = firstPassing(set, ({ last }) => last >= range.first);
  const to = firstPassing(set, ({ first }) => first > range.last);
  return intersect(set.slice(from, to), [range]);
}

function meets(set: AddressSet, range: Span): boolean {
  const span = set[firstPassing(set, ({ last }) => last >= range.first)];
  return span !== undefined && span.first <= range.last;
}

export function countAddresses(set: AddressSet): bigint {
  return set.reduce((total, { first, last }) => total + last - first + 1n, 0n);
}

/** They say which pentests are runs of one schedule, and so how many hosts are usual. */
async function readSchedules(service: Service, failures: string[]): Promise<RemoteSchedule[]> {
  if (!service.dialect.can("listSchedules")) return [];
  return listSchedules(service).catch((error: unknown) => {
    failures.push(
      `The schedules were not read, so a run that reached too few hosts may be counted. ${describeError(error)}`,
    );
    return [];
  });
}

/** No status depends on the templates, so a service that will not show them is still judged. */
async function readTemplates(
  service: Service,
): Promise<{ limited: { name: string; addresses: AddressSet }[]; unseen?: string; notes: string[] }> {
  if (!service.dialect.can("readTemplates"))
    return { limited: [], unseen: "The service has no operation to list templates.", notes: [] };
  try {
    const { templates, unlisted } = await templateListing(service);
    const reaches = templates.map(({ uuid, name = uuid, form }) => ({ name, ...reachOf(form) }));
    const open = reaches
      .filter(({ limited, opaque }) => !limited || opaque.length > 0)
      .map(({ name }) => quote(name));
    const note = `${count(open.length, "template")} may reach any network, having no max scope that can be read: ${open.join(", ")}.`;
    return {
      limited: reaches.filter(({ limited }) => limited),
      unseen: unlisted.length > 0 ? `${describeUnlisted(unlisted)}, so those are left out.` : undefined,
      notes: open.length > 0 ? [note] : [],
    };
  } catch (error) {
    if (!failedWith(error, "rejected")) throw error;
    service.runtime.warn(error.message);
    return { limited: [], unseen: "The templates could not be listed.", notes: [] };
  }
}
