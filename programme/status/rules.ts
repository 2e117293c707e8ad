/** Which guardrails a pentest broke, by its scope and by the service's log of what it really did. */
import { type ActionQuery, type LoggedAction, listActions } from "../../provider/api/operations/actionLog";
import { listHosts } from "../../provider/api/operations/hosts";
import type { RemoteSchedule } from "../../provider/api/operations/schedules";
import type { Service } from "../../provider/api/service";
import { groupBy } from "../../provider/common/group";
import { printable } from "../../provider/common/text";
import { defined } from "../../provider/common/values";
import {
  except,
  HOUR,
  type Interval,
  MINUTE,
  overlap,
  type TimeSet,
  WEEK,
  wholeDays,
} from "../../provider/model/calendar";
import { fullyKnown } from "../../provider/model/form/partial";
import { listedForm } from "../../provider/model/form/shownForm";
import type { Form } from "../../provider/model/form/types";
import {
  breaches,
  describeFreeze,
  freezesOf,
  type Guardrails,
  mayAttack,
  type Rules,
} from "../../provider/model/guardrails";
import { anyOpen, governing, splitByScopes } from "../../provider/model/guardrails/windows";
import { runsIn } from "../../provider/model/schedule";
import {
  type AddressSet,
  formatAddress,
  intersect,
  subtract,
  toSet,
} from "../../provider/model/scope/addresses";
import { addressOf } from "../../provider/model/scope/entry";
import { scopeOf } from "../../provider/model/scope/scope";
import { isLive } from "../../provider/pentests/states";
import { holds } from "../hosts";
import type { PentestRecord } from "../pentests";
import { minuteOf } from "../times";

/** The others need a pentest's whole form, which the service's list does not show. */
export const JUDGED_RULES = ["allowedScope", "neverScan", "allowedOpTypes", "windows", "freezes"] as const;

export type JudgedRules = Pick<Rules, (typeof JUDGED_RULES)[number]>;

/** The rules among some guardrails that can be judged, or `undefined` if there are none. */
export function judgedRulesOf({
  allowedScope,
  neverScan,
  allowedOpTypes,
  windows,
  freezes,
}: Guardrails): JudgedRules | undefined {
  const rules = defined({ allowedScope, neverScan, allowedOpTypes, windows, freezes });
  return Object.keys(rules).length > 0 ? rules : undefined;
}

export interface BrokenRule {
  rule: keyof Rules;
  /** Printable. */
  reason: string;
  /** When the first action that broke it began, and on which address, if the log shows that. */
  at?: number;
  address?: string;
}

/** A time at which some of a pentest's addresses must be left alone. */
interface ClosedTime extends Interval {
  rule: "windows" | "freezes";
  /** Follows "began at that time,". */
  description: string;
  /** Absent if it holds for all that the pentest may attack. */
  addresses?: AddressSet;
}

/** A pause takes a moment to arrive. */
const GRACE_MS = 5 * MINUTE;
/** The log can be filtered only on single addresses. This many go into one request, and this many are asked for. */
const ADDRESSES_PER_REQUEST = 1024;
const MAX_LISTED_ADDRESSES = 4096;
const ONE_PAGE = 100;

/** Judges the pentests of one account. */
export class RuleJudge {
  /** What limits the judgement, as printable sentences. */
  readonly notes = new Set<string>();
  readonly #service: Service;
  readonly #rules: JudgedRules;
  readonly #period: Interval;

  constructor(service: Service, rules: JudgedRules, period: Interval) {
    this.#service = service;
    this.#rules = rules;
    this.#period = period;
  }

  /** The part of the period in which a pentest may have attacked. Absent if there is none. */
  #activeTimeOf({ pentest, startedAt, endedAt }: PentestRecord): Interval | undefined {
    if (startedAt === undefined) return undefined;
    const end = isLive(pentest.state) ? this.#period.end : Math.max(endedAt, startedAt + 1);
    return overlap([{ start: startedAt, end }], [this.#period])[0];
  }

  isInPeriod(record: PentestRecord): boolean {
    const { start, end } = this.#period;
    return (record.createdAt >= start && record.createdAt < end) || this.#activeTimeOf(record) !== undefined;
  }

  /** The rules that a pentest's scope and type break, whatever it did. */
  byForm({ pentest }: PentestRecord): BrokenRule[] {
    return breaches(this.#rules, fullyKnown(listedForm(pentest))).map(({ rule, value, cause }) => ({
      rule,
      reason: `${value ?? "A max scope"} ${cause}.`,
    }));
  }

  /** The rules that its actions broke. */
  async byActions(record: PentestRecord, schedule: RemoteSchedule | undefined): Promise<BrokenRule[]> {
    const active = this.#activeTimeOf(record);
    if (active === undefined) return [];
    const closedTimes = closedTimesOf(this.#rules, listedForm(record.pentest), active);
    const neverScan = scopeOf(this.#rules.neverScan).addresses;
    if (closedTimes.length === 0 && neverScan.length === 0) return [];
    if (!(await this.#hasLog(record))) {
      this.notes.add(
        "A pentest without an action log is judged from its launch to its end, or only at its start if a schedule pauses it. Its addresses are judged by its scope alone.",
      );
      return judgeWithoutLog(record, schedule, closedTimes, active);
    }
    const broken: BrokenRule[] = [];
    const report = (
      rule: BrokenRule["rule"],
      { startedAt: at, address }: LoggedAction,
      how: string,
    ): void => {
      const target = address === undefined ? "" : ` on ${printable(address)}`;
      broken.push({ rule, at, address, reason: `An action${target} began at ${minuteOf(at)} UTC, ${how}.` });
    };
    for (const closed of closedTimes) {
      const [time] = overlap([{ start: closed.start + GRACE_MS, end: closed.end }], [active]);
      if (time === undefined || time.end <= time.start || broken.some(({ rule }) => rule === closed.rule))
        continue;
      const action = await this.#firstAction(record, time, closed.addresses);
      if (action) report(closed.rule, action, closed.description);
    }
    const forbidden = neverScan.length > 0 && (await this.#firstActionOn(record, this.#period, neverScan));
    if (forbidden) report("neverScan", forbidden, "although the address is in neverScan");
    return broken;
  }

  async #hasLog({ pentest }: PentestRecord): Promise<boolean> {
    if (!this.#service.dialect.can("actionLog")) return false;
    return (await listActions(this.#service, pentest.opId, { limit: 1 })).length > 0;
  }

  /** One page usually answers. Only if it is full of other addresses are the governed ones asked for by name. */
  async #firstAction(
    record: PentestRecord,
    time: Interval,
    addresses?: AddressSet,
  ): Promise<LoggedAction | undefined> {
    const page = await listActions(this.#service, record.pentest.opId, { ...during(time), limit: ONE_PAGE });
    const found = page.find(
      ({ address }) => addresses === undefined || holds(addresses, addressOf(address) ?? -1n),
    );
    // Rows that are alike count once, so a full page may look short.
    return found ?? (addresses && page.length > 0 ? this.#firstActionOn(record, time, addresses) : undefined);
  }

  async #firstActionOn(
    record: PentestRecord,
    time: Interval,
    set: AddressSet,
  ): Promise<LoggedAction | undefined> {
    const { opId, hostsCount } = record.pentest;
    const { listed, rest } = listAddresses(set);
    if (rest.length > 0) {
      this.notes.add(
        `The log can be searched only for single addresses. Beyond ${MAX_LISTED_ADDRESSES.toLocaleString("en")} of them, a rule's ranges were searched only for the hosts that each pentest lists.`,
      );
      const canList = this.#service.dialect.can("hosts");
      const hosts = canList ? await listHosts(this.#service, opId, { expected: hostsCount }) : [];
      listed.push(
        ...hosts.flatMap((host) => host.addresses).filter((each) => holds(rest, addressOf(each) ?? -1n)),
      );
    }
    for (let from = 0; from < listed.length; from += ADDRESSES_PER_REQUEST) {
      const addresses = listed.slice(from, from + ADDRESSES_PER_REQUEST);
      const [first] = await listActions(this.#service, opId, { ...during(time), addresses, limit: ONE_PAGE });
      if (first) return first;
    }
    return undefined;
  }
}

function during({ start, end }: Interval): ActionQuery {
  return { startedFrom: start, startedBefore: end };
}

/** Every address of a set's smallest ranges, up to the limit, and the ranges that are left. */
function listAddresses(set: AddressSet): { listed: string[]; rest: AddressSet } {
  const listed: string[] = [];
  const smallestFirst = set.toSorted((a, b) => Number(a.last - a.first - (b.last - b.first)));
  const taken = smallestFirst.filter(({ first, last }) => {
    if (listed.length + Number(last - first) >= MAX_LISTED_ADDRESSES) return false;
    for (let address = first; address <= last; address++) listed.push(formatAddress(address));
    return true;
  });
  return { listed, rest: subtract(set, toSet(taken)) };
}

/** The closed hours and freezes that meet a pentest's active time, the earliest first. */
function closedTimesOf(rules: JudgedRules, form: Form, active: Interval): ClosedTime[] {
  const { windows = [] } = rules;
  const reach = mayAttack(form);
  const within = (addresses: AddressSet): AddressSet | undefined =>
    subtract(reach, addresses).length === 0 ? undefined : addresses;
  // The grace runs from the closing of a window, which may be before the pentest's start.
  const range = { start: active.start - GRACE_MS, end: active.end };
  const closedHours = splitByScopes(reach, windows).flatMap((part) =>
    except([range], anyOpen(governing(windows, part), range)).map(
      (time): ClosedTime => ({
        ...time,
        rule: "windows",
        description: "outside the guardrails' windows",
        addresses: within(part.addresses),
      }),
    ),
  );
  const freezes = freezesOf(rules, fullyKnown(form)).map(
    (freeze): ClosedTime => ({
      ...wholeDays(freeze),
      rule: "freezes",
      description: `in ${describeFreeze(freeze)}`,
      addresses: freeze.scope && within(intersect(scopeOf(freeze.scope).addresses, reach)),
    }),
  );
  return [...closedHours, ...freezes]
    .filter(({ start, end }) => start < active.end && end > active.start)
    .sort((a, b) => a.start - b.start);
}

/** Nothing shows when a schedule's pauses took effect, so such a pentest is judged only at its start. */
function judgeWithoutLog(
  { startedAt = 0 }: PentestRecord,
  schedule: RemoteSchedule | undefined,
  closedTimes: readonly ClosedTime[],
  active: Interval,
): BrokenRule[] {
  const start = firstAttackOf(startedAt, schedule);
  const attacking: TimeSet =
    schedule?.cron.pause === undefined ? overlap([active], [{ start, end: Infinity }]) : [];
  const broken = closedTimes.flatMap(({ rule, description, ...closed }): BrokenRule[] => {
    if (start >= closed.start && start < closed.end && start >= active.start)
      return [{ rule, at: start, reason: `It started at ${minuteOf(start)} UTC, ${description}.` }];
    const [late] = overlap(attacking, [
      { start: Math.min(closed.start + GRACE_MS, closed.end), end: closed.end },
    ]);
    return late && late.end > late.start
      ? [
          {
            rule,
            at: late.start,
            reason: `It was still live at ${minuteOf(late.start)} UTC, ${description}.`,
          },
        ]
      : [];
  });
  return Array.from(groupBy(broken, ({ rule }) => rule).values(), ([first]) => first);
}

/** A schedule may launch its pentest paused, on a day outside its window. That one starts at the next resume. */
function firstAttackOf(launchedAt: number, schedule: RemoteSchedule | undefined): number {
  if (!schedule?.params?.form.startPaused) return launchedAt;
  const range = { start: launchedAt - (launchedAt % HOUR), end: launchedAt + WEEK };
  return Math.max(launchedAt, runsIn({ run: schedule.cron.resume }, range, 1)[0] ?? launchedAt);
}

/** One entry for each rule, with all its reasons. */
export function mergeByRule(broken: readonly BrokenRule[]): BrokenRule[] {
  return Array.from(groupBy(broken, ({ rule }) => rule).values(), (same) => ({
    ...(same.find(({ at }) => at !== undefined) ?? same[0]),
    reason: same.map(({ reason }) => reason).join(" "),
  }));
}

/** The rules that can be judged without a pentest's scope. A scoped window replaces the others, so then no window can. */
export function withoutScopes({ allowedOpTypes, windows, freezes }: JudgedRules): JudgedRules {
  return {
    allowedOpTypes,
    windows: windows?.some(({ scope }) => scope) ? undefined : windows,
    freezes: freezes?.filter(({ scope }) => !scope),
  };
}
