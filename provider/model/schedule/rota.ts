/** Gives each site a day to start on, so that no two of them need one Runner at the same time. */
import * as z from "zod";
import { groupBy } from "../../common/group";
import type { Problem } from "../../common/problem";
import { count, listSome, quote } from "../../common/text";
import { canonicalJson, isObject } from "../../common/values";
import { type Interval, intersects, merge, type TimeSet, type Window } from "../calendar";
import type { Parsed } from "../form/parse";
import { parseList, parseRecord } from "../record";
import { type Frequency, formatStarts, liveTimesFrom, possibleStarts } from "./clashes";
import type { StartOn } from "./fromWindow";
import { parseTiming } from "./parse";

interface Site {
  name: string;
  runnerName: string;
  window: Window;
  maximumRunTime: number;
  every: Frequency;
  startOn?: StartOn;
}

/**
 * A rota must be the same on whichever day it is worked out, so it is checked over fixed years. In these, a February
 * of 28 days begins on each day of the week, so they hold every way in which dates and weekdays can meet.
 */
const YEARS: Interval = { start: Date.UTC(2026, 0), end: Date.UTC(2035, 0) };

const MEMBERS = {
  name: { input: z.string().regex(/\S/), expected: "the site's name" },
  runnerName: { input: z.string().trim().min(1), expected: "the name of its Runner" },
  maximumRunTime: { input: z.int().min(1), expected: "a whole number of minutes, 1 or more" },
  every: { input: z.enum(["week", "month"]), expected: '"week" or "month"' },
};

/** The `startOn` of each site, in their order. Each gets the first day that the sites before it have left free. */
export function planRota(given: unknown): Parsed<StartOn[]> {
  const { value: sites, problems } = parseList("sites", given, "a list of sites", parseSite);
  if (sites === undefined) return { problems };
  const planner = new Planner();
  const starts = new Map<Site, StartOn>();
  for (const sharing of groupBy(sites, ({ runnerName }) => runnerName).values()) {
    const fit = planner.firstFit(sharing);
    for (const [site, startOn] of fit.starts) starts.set(site, startOn);
    problems.push(...fit.takenDays);
    if (fit.leftOver.length > 0) problems.push(runnerIsFull(planner, sharing, fit.leftOver));
  }
  return problems.length > 0
    ? { problems }
    : { value: sites.flatMap((site) => starts.get(site) ?? []), problems };
}

/** A site may have other members, which are its owner's business. */
function parseSite(position: string, given: unknown): Parsed<Site> {
  if (!isObject(given)) {
    const fix = "Write { name, runnerName, window, maximumRunTime, every }.";
    return { problems: [{ field: position, cause: "is not a site", fix }] };
  }
  const { name, runnerName, maximumRunTime, every, window } = given;
  const field = typeof name === "string" && name !== "" ? `sites[${quote(name)}]` : position;
  const { value: site, problems } = parseRecord<Omit<Site, "window" | "startOn">>(
    field,
    { name, runnerName, maximumRunTime, every },
    MEMBERS,
    ["name", "runnerName", "maximumRunTime", "every"],
  );
  // An empty cell of a table means that the site has no day of its own.
  const ownStart = given.startOn === "" ? undefined : (given.startOn ?? undefined);
  // The 15th suits every window, so without a day of its own only the window is checked.
  const timing = parseTiming({ startOn: ownStart ?? 15, window }, YEARS.start);
  problems.push(...timing.problems.map((problem) => ({ ...problem, field: `${field}.${problem.field}` })));
  if (site === undefined || timing.value?.window === undefined) return { problems };

  const startOn = ownStart === undefined ? undefined : timing.value.startOn;
  const frequency = typeof startOn === "number" ? "month" : "week";
  if (startOn === undefined || (frequency === site.every && timing.value.onceAt === undefined))
    return { value: { ...site, window: timing.value.window, startOn }, problems };
  return {
    problems: [
      {
        field: `${field}.startOn`,
        value: quote(String(startOn)),
        cause: `does not come every ${site.every}`,
        fix: `Give a day of the ${site.every}, or leave it out.`,
      },
    ],
  };
}

interface Fit {
  starts: Map<Site, StartOn>;
  /** The sites for which no day is free. */
  leftOver: Site[];
  /** For each site whose own `startOn` is taken, while another day is free. */
  takenDays: Problem[];
}

/** Most sites have the same window and run time, so the times of each are worked out once. */
class Planner {
  readonly #times = new Map<string, TimeSet | undefined>();

  /** @param sites those of one Runner */
  firstFit(sites: readonly Site[]): Fit {
    const fit: Fit = { starts: new Map(), leftOver: [], takenDays: [] };
    let busy: TimeSet = [];
    for (const site of sites) {
      const isFree = (day: StartOn): boolean => {
        const times = this.#timesOf(site, day);
        return times !== undefined && !intersects(times, busy);
      };
      const days = possibleStarts(site.window, site.every);
      const startOn = (site.startOn === undefined ? days : [site.startOn]).find(isFree);
      if (startOn !== undefined) {
        fit.starts.set(site, startOn);
        busy = merge([...busy, ...(this.#timesOf(site, startOn) ?? [])]);
      } else if (site.startOn !== undefined && days.some(isFree))
        fit.takenDays.push(this.#dayIsTaken(site, site.startOn, fit, days.filter(isFree)));
      else fit.leftOver.push(site);
    }
    return fit;
  }

  fits(sites: readonly Site[]): boolean {
    return this.firstFit(sites).starts.size === sites.length;
  }

  #dayIsTaken(site: Site, startOn: StartOn, { starts }: Fit, free: StartOn[]): Problem {
    const times = this.#timesOf(site, startOn) ?? [];
    const holders = [...starts].filter(([other, day]) => intersects(times, this.#timesOf(other, day) ?? []));
    return {
      field: `sites[${quote(site.name)}].startOn`,
      value: quote(String(startOn)),
      cause: `clashes with ${listSome(holders.map(([{ name }]) => quote(name)))} on the Runner ${quote(site.runnerName)}`,
      fix: `Start on a day that is free (${formatStarts(free)}), or move this site up the list: earlier sites choose first.`,
    };
  }

  #timesOf(site: Site, startOn: StartOn): TimeSet | undefined {
    const key = canonicalJson([startOn, site.window, site.maximumRunTime]);
    if (!this.#times.has(key)) this.#times.set(key, liveTimesFrom(startOn, site, YEARS));
    return this.#times.get(key);
  }
}

/** Says how many sites are too many, and names only remedies that were tried and fit. */
function runnerIsFull(planner: Planner, sites: Site[], leftOver: Site[]): Problem {
  const fitsWith = (change: (site: Site) => Partial<Site>): boolean =>
    planner.fits(sites.map((site) => ({ ...site, ...change(site) })));
  const monthly = ({ every }: Site): Partial<Site> =>
    every === "week" ? { every: "month", startOn: undefined } : {};
  const daily = ({ window }: Site): Partial<Site> => ({ window: { ...window, days: undefined } });
  const capped = (hours: number): boolean =>
    fitsWith(({ maximumRunTime }) => ({ maximumRunTime: Math.min(maximumRunTime, hours * 60) }));

  const remedies: string[] = [];
  if (fitsWith(monthly)) remedies.push('every: "month"');
  if (fitsWith(daily)) remedies.push("windows that open on every day");
  if (remedies.length === 0 && fitsWith((site) => ({ ...monthly(site), ...daily(site) })))
    remedies.push('every: "month" and windows that open on every day');
  if (capped(1)) {
    let [fitting, tooLong] = [1, Math.ceil(Math.max(...sites.map((site) => site.maximumRunTime)) / 60)];
    while (tooLong - fitting > 1) {
      const middle = Math.floor((fitting + tooLong) / 2);
      if (capped(middle)) fitting = middle;
      else tooLong = middle;
    }
    remedies.push(`a maximumRunTime of at most ${fitting * 60}`);
  }
  let runners = 0;
  for (let rest = leftOver; rest.length > 0; runners++) rest = planner.firstFit(rest).leftOver;
  remedies.push(count(runners, "more Runner"));

  const names = listSome(leftOver.map(({ name }) => quote(name)));
  return {
    field: "sites",
    value: `the Runner ${quote(sites[0]?.runnerName ?? "")}`,
    cause: `has no free day for ${leftOver.length} of its ${sites.length} sites: ${names}`,
    fix: `All would fit with ${remedies.join(", or with ")}.`,
  };
}
