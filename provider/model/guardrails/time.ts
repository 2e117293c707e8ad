import { type Notice, notice } from "../../common/notice";
import { count, listSome, printable, quote } from "../../common/text";
import {
  comingYear,
  describeZone,
  except,
  formatInstant,
  formatWindow,
  type Interval,
  lengthOf,
  MINUTE,
  overlap,
  wholeDays,
} from "../calendar";
import { lacksRunner } from "../form/opTypes";
import { hasPath } from "../form/partial";
import { hidesReach } from "../form/reach";
import type { PartialForm } from "../form/types";
import { concealed } from "./breaches";
import { type Breach, CONFIG_KEY, type Freeze, type Rules } from "./types";
import { allowedTimes, anyOpen, freezesOf, frozenTimes, windowsOf } from "./windows";

const ONCE_AT_NIGHT = " To merge it at any hour, declare a Schedule with a date as its startOn instead.";

/** The pentests that a launch waits for on its Runner. */
export interface QueuedBehind {
  pentests: number;
  /** How long they may take together. It is infinite if one of them has no limit. */
  minutes: number;
}

export function holdBreaches(rules: Rules): Breach[] {
  const { hold } = rules;
  if (hold === undefined) return [];
  const cause = `is set (${quote(hold)}), so nothing launches or resumes`;
  const fix = "Have the guardrail's owner delete that line when the hold is over.";
  return concealed(rules, [{ rule: "hold", field: `${CONFIG_KEY}.hold`, cause, fix }]);
}

/**
 * What the windows and freezes have against launching or resuming a whole form now. What is unknown is
 * skipped. A breach whose field is `maximumRunTime` holds at any hour.
 */
export function timeBreaches(rules: Rules, launch: PartialForm, now: number, queue?: QueuedBehind): Breach[] {
  const { form, unknown } = launch;
  const minutes = form.maximumRunTime ?? 0;
  const isEndless = queue?.minutes === Number.POSITIVE_INFINITY;
  // Those ahead may end at once, so the run can lie anywhere from now until they have all had their time. Of a run
  // without a limit, only the start can be judged, unless windows need one.
  const wait = isEndless && !rules.windows ? 0 : (queue?.minutes ?? 0);
  const run = { start: now, end: now + Math.max((wait + minutes) * MINUTE, 1) };
  const delay =
    queue && wait > 0
      ? `that waits ${isEndless ? "without limit" : `up to ${count(wait, "minute")}`} for ${count(queue.pentests, "pentest")} on its Runner`
      : undefined;
  const subject =
    minutes > 0
      ? `a run of ${count(minutes, "minute")} ${delay ?? "from now"}`
      : `a launch ${delay ?? "now"}`;
  const causes: Pick<Breach, "rule" | "cause">[] = [];

  const judged = overlap([run], [comingYear(now)])[0] ?? run;
  const closed = (hidesReach(launch) ? [] : windowsOf(rules, form)).filter(
    (windows) => except([judged], anyOpen(windows, judged)).length > 0,
  );
  if (closed.length > 0) {
    const windows = listSome([...new Set(closed.flat().map(formatWindow))]);
    causes.push({ rule: "windows", cause: `${subject} is not inside the guardrail windows (${windows})` });
  }
  const freezes = freezesOf(rules, launch).filter((freeze) => overlap([run], [wholeDays(freeze)]).length > 0);
  for (const freeze of freezes)
    causes.push({ rule: "freezes", cause: `${subject} falls in ${describeFreeze(freeze)}` });

  const zone = (closed[0]?.[0] ?? freezes[0])?.timeZone;
  const next = (): string =>
    delay
      ? "Launch it once that Runner is free, or give it another."
      : nextLaunch(rules, launch, run, zone ?? "UTC");
  const fix = zone === undefined ? "" : `${next()}${closed.length > 0 ? ONCE_AT_NIGHT : ""}`;
  const found = concealed(
    rules,
    causes.map((breach) => ({ ...breach, field: `${CONFIG_KEY}.${breach.rule}`, fix })),
  );
  if (rules.windows === undefined || minutes > 0 || hasPath(unknown, "maximumRunTime")) return found;
  const cause = "sets no limit, and the guardrail windows needs one";
  return [
    { rule: "windows", field: "maximumRunTime", cause, fix: "Set it to a run time that fits a window." },
    ...found,
  ];
}

/** "the freeze from 2026-12-15 to 2027-01-05 Europe/Berlin ("year end")". */
export function describeFreeze({ from, to, timeZone, reason }: Freeze): string {
  return `the freeze from ${from} to ${to} ${printable(describeZone(timeZone))}${reason ? ` (${quote(reason)})` : ""}`;
}

function nextLaunch(rules: Rules, launch: PartialForm, run: Interval, zone: string): string {
  const length = run.end - run.start;
  const frozen = frozenTimes(freezesOf(rules, launch));
  const thaw = frozen.find(({ start, end }) => start < run.end && end > run.start)?.end ?? run.start;
  const years = [...new Set([run.start, thaw])].map(comingYear);
  const openings = years.flatMap((year) =>
    except(hidesReach(launch) ? [year] : allowedTimes(rules, launch.form, year), frozen),
  );
  const minutesOf = (opening: Interval): number => Math.floor(lengthOf([opening]) / MINUTE);
  const next = openings.find((opening) => lengthOf([opening]) >= length);
  if (next === undefined) {
    return openings.length === 0
      ? "Its targets are never allowed at the same time: launch them apart, or have the guardrail's owner change the rules."
      : `The longest opening is ${count(Math.max(...openings.map(minutesOf)), "minute")}: set maximumRunTime below that.`;
  }
  const when = `The next launch could be at ${formatInstant(next.start, zone)}`;
  if (lengthOf([next]) === length) return `${when}, with no time to spare: lower maximumRunTime.`;
  const left = openings[0]?.start === run.start ? minutesOf(openings[0]) : 0;
  return left > 1 ? `${when}, or now with a maximumRunTime below ${left}.` : `${when}.`;
}

/** A pentest can wait for its agent, and the service knows nothing of our rules. */
export function lateStartWarning(rules: Rules, { form, unknown }: PartialForm): Notice | undefined {
  const mayHaveRunner =
    !lacksRunner(form) || ["opType", "runnerUuid", "runnerName"].some((name) => hasPath(unknown, name));
  if (!(rules.windows || rules.freezes?.length) || mayHaveRunner) return undefined;
  return notice(
    "late-start",
    "Without a Runner this pentest can wait 12 hours for its agent, so it may start later than the guardrails' windows and freezes were judged for. Start the agent at once, or set runnerUuid.",
  );
}

/** Freezes alone need no run time, so a run may go on into the next one. */
export function openEndWarning(rules: Rules, launch: PartialForm, now: number): Notice | undefined {
  const { form, unknown } = launch;
  if (rules.windows || form.maximumRunTime || hasPath(unknown, "maximumRunTime")) return undefined;
  const [next] = freezesOf(rules, launch)
    .filter((freeze) => wholeDays(freeze).start > now)
    .sort((a, b) => wholeDays(a).start - wholeDays(b).start);
  if (next === undefined) return undefined;
  const which = rules.isSecret ? "the next freeze" : describeFreeze(next);
  return notice("open-end", `Without maximumRunTime, nothing stops this pentest before ${which}.`);
}
