/** Whether a schedule does its job, with the evidence and the next step if it does not. */
import type { RemoteSchedule } from "../../provider/api/operations/schedules";
import type { Runner } from "../../provider/api/types";
import { groupBy } from "../../provider/common/group";
import { ours, type Phrase, say, verbatim } from "../../provider/common/phrase";
import { closest, count } from "../../provider/common/text";
import {
  DAY,
  except,
  HOUR,
  type Interval,
  lengthOf,
  MINUTE,
  type TimeSet,
} from "../../provider/model/calendar";
import { findRunner, runsIn } from "../../provider/model/schedule";
import { readLine } from "../../provider/model/schedule/cron";
import { hasNotStarted, isPaused } from "../../provider/pentests/states";
import type { GradedPentest } from "../evidence";
import { durationOf, minuteOf, timeOf } from "../times";

/** Worst first. */
export const HEALTHS = [
  ...(["stuck", "missed", "failed", "thin"] as const),
  ...(["stopped", "suspended", "unlinked", "pending", "ok"] as const),
];

export type Health = (typeof HEALTHS)[number];

export interface Diagnosis {
  health: Health;
  unhealthy: boolean;
  reason: Phrase;
  nextStep?: Phrase;
  /** Set if other schedules may be in the same state for the same reason. */
  cause?: SharedCause;
  /** The live pentest that the next step is to stop. */
  opIdToStop?: string;
}

export type SharedCause =
  | { kind: "waitsForRunner" | "waitedForRunner" | "runsWhileIdle" | "stopped" | "suspended" | "unlinked" }
  | { kind: "missedBeforeWrite" }
  | { kind: "runError"; message: string };

/** A schedule and what it has launched. */
export interface ScheduleHistory {
  schedule: RemoteSchedule;
  /** Its pentests can be told from others. */
  isLinked: boolean;
  /** Newest first. */
  runs: GradedPentest[];
  /** The freezes that govern it, each with the time before it in which no run starts. */
  skipped: TimeSet;
}

export interface HealthOptions {
  /** The time that is judged. */
  at: number;
  /** That time is in the past, so a pentest's state of today says nothing of it. */
  isPast: boolean;
  maxIdleDays: number;
}

/** How long a pentest may take to appear after its run was due. */
const GRACE_MS = 2 * HOUR;
const MAX_WAIT_FOR_AGENT_MS = 12 * HOUR;
const MAX_RUNNER_SILENCE_MS = DAY;
/** A pentest that was created this little before an hour is that hour's. */
const CLOCK_SKEW_MS = 5 * MINUTE;
/** Every cron line that fires at all does so within this long, on 29 February too. */
const LONGEST_GAP_MS = 4 * 366 * DAY;

export const NEXT_STEPS = {
  suspended: say`Run ${"pulumi-pentest reconcile --stack NAME"}. A schedule stays suspended for as long as ${"enabled: false"}, a hold or a broken guardrail applies. One whose date has passed is finished: delete its resource.`,
  unlinked: say`In the portal, give the pentests a name that no other schedule uses, or adopt the schedule with ${"pulumi-pentest export"}.`,
  runError: ours("Look in the portal, and check that the Runner and the template are there."),
  waitedForRunner: ours(
    "Find out why the Runner was down or busy. If it is free now, the next run clears this.",
  ),
  missedBeforeWrite: ours(
    "The next run clears this. If a freeze explains it, give this report the guardrails.",
  ),
};

export function diagnose(history: ScheduleHistory, options: HealthOptions): Diagnosis {
  return (
    stuck(history, options) ??
    idle(history, options) ??
    unlinked(history) ??
    missed(history, options) ??
    failedOrThin(history) ??
    healthy(history)
  );
}

export function nextRunOf({ enabled, cron }: RemoteSchedule, now: number): number | undefined {
  return enabled ? runsIn(cron, { start: now, end: now + LONGEST_GAP_MS }, 1)[0] : undefined;
}

/** A command to paste into a shell, with each argument as one word. */
export function commandLine(name: string, args: readonly string[]): Phrase {
  const words = args.map((arg) => (/^[\w.,:@%+=/-]+$/.test(arg) ? arg : `'${arg.replaceAll("'", "'\\''")}'`));
  const line = ["pulumi-pentest", name, ...(args.some((arg) => arg.startsWith("-")) ? ["--"] : []), ...words];
  return [{ theirs: line.join(" "), limit: Number.POSITIVE_INFINITY }];
}

export function enableStep(names: readonly string[]): Phrase {
  return say`When attacks may go on, run ${commandLine("enable", names)} and then ${"pulumi-pentest reconcile --stack NAME"}. Enable one that was made in the portal there.`;
}

/** What is wrong with the Runner that a schedule's run names, if anything. */
export function runnerTrouble(
  schedule: RemoteSchedule,
  runners: readonly Runner[],
  now: number,
): Phrase | undefined {
  const wanted = runnerNamedBy(schedule, runners);
  if (wanted === undefined) return undefined;
  const { name, runner } = wanted;
  if (runner === undefined) {
    const nearest = closest(
      name,
      runners.map((each) => each.name),
    );
    return say`The account has no Runner ${name}.${nearest === undefined ? [] : say` The nearest name is ${nearest}.`}`;
  }
  if (heardAt(runner) === 0) return say`The Runner ${name} has never been heard from.`;
  const silence = now - heardAt(runner);
  return silence > MAX_RUNNER_SILENCE_MS
    ? say`The Runner ${name} has been silent for ${ours(durationOf(silence))}.`
    : undefined;
}

/** The Runner that a schedule's run names, with the account's entry for it if there is one. */
export function runnerNamedBy(
  { params }: RemoteSchedule,
  runners: readonly Runner[],
): { name: string; runner?: Runner } | undefined {
  const form = params?.form ?? {};
  const written = form.runnerUuid || form.runnerName;
  // Names need not be unique: a Runner that was installed again may have left a silent namesake.
  const runner = findRunner(
    form,
    runners.toSorted((a, b) => heardAt(b) - heardAt(a)),
  );
  return written ? { name: runner?.name || written, runner } : undefined;
}

function heardAt({ lastHeartbeatAt }: Runner): number {
  return timeOf(lastHeartbeatAt) ?? 0;
}

function stuck(history: ScheduleHistory, { at, isPast }: HealthOptions): Diagnosis | undefined {
  const { schedule, runs } = history;
  for (const { pentest, createdAt } of runs.filter(({ grade }) => grade === "live").reverse()) {
    const state = isPast ? undefined : pentest.state;
    const subject = say`Its pentest of ${sayMinute(createdAt)}`;
    const stop = commandLine("stop", [pentest.opId]);
    const idleness = idlenessOf(schedule);
    if (idleness && state === "running") {
      const reason = say`${subject} is running although the schedule is ${ours(idleness)}.`;
      const diagnosis = unhealthy("stuck", reason, say`Stop it: ${stop}`, { kind: "runsWhileIdle" });
      return { ...diagnosis, opIdToStop: pentest.opId };
    }
    const due = idleness ? [] : dueIn(history, { start: createdAt + CLOCK_SKEW_MS, end: at + 1 });
    const isWaiting = hasNotStarted(state);
    if (due.length === 0 && !(isWaiting && at - createdAt > MAX_WAIT_FOR_AGENT_MS)) continue;
    const age = ours(durationOf(at - createdAt));
    const standing = isWaiting
      ? say`has waited ${age} for its agent`
      : say`is still ${state === undefined ? ours("live") : state} after ${age}`;
    const blocked = due.length > 0 ? `, so ${count(due.length, "later run")} launched nothing` : "";
    let nextStep = say`See the portal, or stop it so that the next run can launch: ${stop}`;
    if (isWaiting) nextStep = say`Check that its Runner is up and free, or stop it: ${stop}`;
    if (isPaused(state) && schedule.cron.resume === undefined)
      nextStep = say`Nothing will resume it. Run ${commandLine("resume", [pentest.opId])} at a permitted hour, or stop it: ${stop}`;
    const cause = isWaiting ? ({ kind: "waitsForRunner" } as const) : undefined;
    const diagnosis = unhealthy("stuck", say`${subject} ${standing}${ours(blocked)}.`, nextStep, cause);
    return { ...diagnosis, opIdToStop: pentest.opId };
  }
  return undefined;
}

function idlenessOf({ enabled, cron }: RemoteSchedule): "stopped" | "suspended" | undefined {
  if (!enabled) return "stopped";
  return cron.run === undefined ? "suspended" : undefined;
}

function idle(history: ScheduleHistory, { at, maxIdleDays }: HealthOptions): Diagnosis | undefined {
  const { schedule, runs, isLinked, skipped } = history;
  const health = idlenessOf(schedule);
  if (health === undefined) return undefined;
  // A pentest may have waited weeks for its Runner, so its start counts, and not its creation.
  const started = runs.find(({ startedAt }) => startedAt !== undefined && startedAt <= at)?.startedAt;
  const lastRun = started ?? (isLinked ? undefined : timeOf(schedule.lastTriggeredAt));
  const idleSince = lastRun ?? timeOf(schedule.createdAt);
  let past = "has no pentest on record";
  let isOver = true;
  if (idleSince !== undefined) {
    const ago = durationOf(Math.max(at - idleSince, 0));
    past = lastRun ? `last ran ${ago} ago` : `has not run since it was made, ${ago} ago`;
    isOver = lengthOf(except([{ start: idleSince, end: at }], skipped)) >= maxIdleDays * DAY;
  }
  const limit = isOver ? ` The limit is ${count(maxIdleDays, "day")}.` : "";
  return {
    health,
    unhealthy: isOver,
    reason: ours(`${health === "stopped" ? "It is disabled" : "It launches nothing"}, and ${past}.${limit}`),
    nextStep: health === "stopped" ? enableStep([schedule.name]) : NEXT_STEPS.suspended,
    cause: { kind: health },
  };
}

function unlinked({ isLinked }: ScheduleHistory): Diagnosis | undefined {
  if (isLinked) return undefined;
  return {
    health: "unlinked",
    unhealthy: false,
    reason: ours("Its pentests cannot be told from others, as its run gives them no name of their own."),
    nextStep: NEXT_STEPS.unlinked,
    cause: { kind: "unlinked" },
  };
}

/** The times of a range at which today's run line is due, outside freezes. */
function dueIn({ schedule, skipped }: ScheduleHistory, range: Interval): number[] {
  return except([range], skipped).flatMap((clear) => runsIn(schedule.cron, clear));
}

/**
 * The runs since a time that were due and launched nothing. The line may have been another before the schedule was
 * last written, so before that a single such run does not count. Two in a row do, so no write hides a long silence.
 */
export function missedRuns(history: ScheduleHistory, since: number, at: number): number[] {
  const { schedule, runs, isLinked } = history;
  if (!schedule.enabled || !isLinked) return [];
  const firedAt = timeOf(schedule.lastTriggeredAt);
  const lastFiring = firedAt && firedAt - (firedAt % HOUR);
  // Where the service shows no times of writing, a sign of life shows that the schedule was there by then.
  const createdAt = timeOf(schedule.createdAt) ?? runs.at(-1)?.createdAt ?? lastFiring ?? at;
  const range = { start: Math.max(since, createdAt), end: at - GRACE_MS };
  let writtenAt = timeOf(schedule.updatedAt) ?? createdAt;
  const due = dueIn(history, range);
  // A line that cannot be read, or that skips months for a freeze, says little of the past. The service knows
  // when it last fired.
  const isWholeYear = readLine(schedule.cron.run ?? "")?.months.length === 12;
  if (!isWholeYear && lastFiring !== undefined && lastFiring >= range.start && lastFiring < range.end) {
    writtenAt = Math.min(writtenAt, lastFiring);
    if (!due.includes(lastFiring)) due.push(lastFiring);
    due.sort((a, b) => a - b);
  }
  const launches = runs.map((run) => run.createdAt + CLOCK_SKEW_MS);
  const nextLaunch = (time: number): number => launches.findLast((each) => each >= time) ?? Infinity;
  const unlaunched = due.filter((time, index) => nextLaunch(time) >= (due[index + 1] ?? Infinity));
  return [...groupBy(unlaunched, nextLaunch).values()].flatMap((inARow) =>
    inARow.filter((time) => inARow.length > 1 || time >= writtenAt),
  );
}

function missed(history: ScheduleHistory, { at }: HealthOptions): Diagnosis | undefined {
  const { schedule, runs } = history;
  const [last] = runs;
  const due = missedRuns(history, last ? last.createdAt + CLOCK_SKEW_MS + 1 : at - LONGEST_GAP_MS, at);
  const lastDue = due.at(-1);
  if (lastDue === undefined) return undefined;
  const earlier = ours(due.length > 1 ? `, nor for the ${count(due.length - 1, "run")} before it` : "");
  const reason = say`No pentest appeared for the run that was due at ${sayMinute(lastDue)}${earlier}.`;
  if (last && last.endedAt > lastDue) {
    const waited = (last.startedAt ?? last.endedAt) - last.createdAt;
    const until = say`was live until ${sayMinute(last.endedAt)}`;
    return waited > MAX_WAIT_FOR_AGENT_MS
      ? unhealthy(
          "missed",
          say`${reason} The pentest before it waited ${ours(durationOf(waited))} for its Runner, and ${until}.`,
          NEXT_STEPS.waitedForRunner,
          { kind: "waitedForRunner" },
        )
      : unhealthy(
          "missed",
          say`${reason} The pentest before it ${until}.`,
          ours(
            "Give each pentest time to end: a longer window, a smaller scope or a shorter maximumRunTime.",
          ),
        );
  }
  const { runError: message, updatedAt } = schedule;
  if (message)
    return unhealthy("missed", say`${reason} The service says: ${verbatim(message)}`, NEXT_STEPS.runError, {
      kind: "runError",
      message,
    });
  if (lastDue < (timeOf(updatedAt) ?? 0))
    return unhealthy(
      "missed",
      say`${reason} The schedule has been written since.`,
      NEXT_STEPS.missedBeforeWrite,
      {
        kind: "missedBeforeWrite",
      },
    );
  return unhealthy("missed", reason, NEXT_STEPS.runError);
}

/** A pentest that is still under way does not hide how the one before it ended. */
function failedOrThin({ runs }: ScheduleHistory): Diagnosis | undefined {
  const isBad = ({ grade }: GradedPentest): boolean => grade === "failed" || grade === "thin";
  const ended = runs.filter(({ grade }) => grade !== "live" && grade !== "processing");
  const [last] = ended;
  if (last === undefined || !isBad(last)) return undefined;
  const { opId, state = "" } = last.pentest;
  const subject = say`Its pentest of ${sayMinute(last.createdAt)}`;
  const good = ended.find((run) => !isBad(run));
  const inRow = good ? ended.indexOf(good) : ended.length;
  const since = say`${ours(inRow > 1 ? `That makes ${inRow} bad runs in a row. ` : "")}${
    good ? say`The last good one was on ${sayMinute(good.createdAt)}.` : ours("No recent one was good.")
  }`;
  if (last.grade === "thin") {
    const { reached, inScope } = last.hostCounts;
    const hosts = inScope?.usual
      ? `${count(inScope.reached, "host")}, where ${Math.round(inScope.usual)} is usual`
      : count(reached, "host");
    return unhealthy(
      "thin",
      say`${subject} reached ${ours(hosts)}, so it closes no weakness. ${since}`,
      say`Check that the Runner can reach the network. If the site has shrunk, narrow its scope. The pentest is ${opId}.`,
    );
  }
  const hasNoResults = state === "done" || state === "processing";
  if (!hasNoResults && last.startedAt === undefined)
    return unhealthy(
      "failed",
      say`${subject} never started, and ended in the state ${state}. ${since}`,
      say`${NEXT_STEPS.waitedForRunner} The pentest is ${opId}.`,
      { kind: "waitedForRunner" },
    );
  let ending = say`ended without results, in the state ${state}`;
  if (state === "ended" || state === "canceled")
    ending = ours("was stopped early, so its findings prove nothing");
  if (hasNoResults) ending = ours("ended over a day ago, and still has no results");
  return unhealthy(
    "failed",
    say`${subject} ${ending}. ${since}`,
    say`See the portal for why. The pentest is ${opId}.`,
  );
}

function healthy({ runs: [last] }: ScheduleHistory): Diagnosis {
  if (last === undefined)
    return { health: "pending", unhealthy: false, reason: ours("It has not been due yet.") };
  const isUnderWay = last.grade === "live" || last.grade === "processing";
  const standing = isUnderWay ? "is under way" : `reached ${count(last.hostCounts.reached, "host")}`;
  return {
    health: "ok",
    unhealthy: false,
    reason: say`Its pentest of ${sayMinute(last.createdAt)} ${ours(standing)}.`,
  };
}

function unhealthy(health: Health, reason: Phrase, nextStep: Phrase, cause?: SharedCause): Diagnosis {
  return { health, unhealthy: true, reason, nextStep, cause };
}

function sayMinute(time: number): Phrase {
  return ours(minuteOf(time));
}
