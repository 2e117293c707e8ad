/** Whether a schedule does its job, with the evidence and the next step if it does not. */
import type { Schedule } from "../../../provider/api/operations/schedules";
import type { Runner } from "../../../provider/api/types";
import { ours, type Phrase, say, verbatim } from "../../../provider/common/phrase";
import { closest, count } from "../../../provider/common/text";
import { DAY, HOUR, MINUTE } from "../../../provider/model/calendar";
import { findRunner, runsIn } from "../../../provider/model/schedule";
import { hasNotStarted, isPaused } from "../../../provider/pentests/states";
import { type Run, timeOf } from "./runs";
import { sayDuration, sayMinute } from "./times";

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
}

/** A schedule and what it has launched. */
export interface ScheduleRecord {
  schedule: Schedule;
  /** Its pentests can be told from others. */
  isLinked: boolean;
  /** Newest first. */
  runs: Run[];
}

export interface HealthTerms {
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

export function diagnose(record: ScheduleRecord, terms: HealthTerms): Diagnosis {
  return (
    stuck(record, terms) ??
    idle(record, terms) ??
    unlinked(record) ??
    missed(record, terms) ??
    failedOrThin(record) ??
    healthy(record)
  );
}

export function nextRunOf({ enabled, cron }: Schedule, now: number): number | undefined {
  return enabled ? runsIn(cron, { start: now, end: now + LONGEST_GAP_MS }, 1)[0] : undefined;
}

/** The runs that were due since a time, and after which no pentest appeared before the next was due. */
export function missedRuns(record: ScheduleRecord, since: number, at: number): number[] {
  const created = record.runs.map(({ createdAt }) => createdAt + CLOCK_SKEW_MS);
  const due = dueRuns(record, since, at);
  return due.filter((time, index) => {
    const next = due[index + 1] ?? Number.POSITIVE_INFINITY;
    return !created.some((each) => each >= time && each < next);
  });
}

/** What is wrong with the Runner that a schedule's run names, if anything. */
export function runnerTrouble(
  schedule: Schedule,
  runners: readonly Runner[],
  now: number,
): Phrase | undefined {
  const form = schedule.params?.form ?? {};
  const wanted = form.runnerUuid || form.runnerName;
  if (!wanted) return undefined;
  const heardAt = ({ lastHeartbeatAt }: Runner): number => timeOf(lastHeartbeatAt) ?? 0;
  // Names need not be unique: a Runner that was installed again may have left a silent namesake.
  const runner = findRunner(
    form,
    runners.toSorted((a, b) => heardAt(b) - heardAt(a)),
  );
  if (runner === undefined) {
    const nearest = closest(
      wanted,
      runners.map(({ name }) => name),
    );
    return say`The account has no Runner ${wanted}.${nearest === undefined ? [] : say` The nearest name is ${nearest}.`}`;
  }
  if (heardAt(runner) === 0) return say`Its Runner ${runner.name} has never been heard from.`;
  const silence = now - heardAt(runner);
  return silence > MAX_RUNNER_SILENCE_MS
    ? say`Its Runner ${runner.name} has been silent for ${sayDuration(silence)}.`
    : undefined;
}

function stuck({ schedule, runs }: ScheduleRecord, { at, isPast }: HealthTerms): Diagnosis | undefined {
  for (const { pentest, createdAt } of runs.filter(({ outcome }) => outcome === "live").reverse()) {
    const state = isPast ? undefined : pentest.state;
    const subject = say`Its pentest of ${sayMinute(createdAt)}`;
    const stop = `pulumi-pentest stop ${pentest.opId}`;
    const idleness = idlenessOf(schedule);
    if (idleness && state === "running")
      return unhealthy(
        "stuck",
        say`${subject} is running although the schedule is ${ours(idleness)}.`,
        say`Stop it: ${stop}`,
      );
    const due = idleness ? [] : runsIn(schedule.cron, { start: createdAt + CLOCK_SKEW_MS, end: at + 1 });
    const isWaiting = hasNotStarted(state);
    if (due.length === 0 && !(isWaiting && at - createdAt > MAX_WAIT_FOR_AGENT_MS)) continue;
    const age = sayDuration(at - createdAt);
    const standing = isWaiting
      ? say`has waited ${age} for its agent`
      : say`is still ${state === undefined ? ours("live") : state} after ${age}`;
    const blocked = due.length > 0 ? `, so ${count(due.length, "later run")} launched nothing` : "";
    const resume = `pulumi-pentest resume ${pentest.opId}`;
    let nextStep = say`See the portal, or stop it so that the next run can launch: ${stop}`;
    if (isWaiting) nextStep = say`Check that its Runner is up and free, or stop it: ${stop}`;
    if (isPaused(state) && schedule.cron.resume === undefined)
      nextStep = say`Nothing will resume it. Run ${resume} at a permitted hour, or stop it: ${stop}`;
    return unhealthy("stuck", say`${subject} ${standing}${ours(blocked)}.`, nextStep);
  }
  return undefined;
}

function idlenessOf({ enabled, cron }: Schedule): "stopped" | "suspended" | undefined {
  if (!enabled) return "stopped";
  return cron.run === undefined ? "suspended" : undefined;
}

function idle(record: ScheduleRecord, { at, maxIdleDays }: HealthTerms): Diagnosis | undefined {
  const { schedule, runs, isLinked } = record;
  const health = idlenessOf(schedule);
  if (health === undefined) return undefined;
  const lastRun = runs[0]?.createdAt ?? (isLinked ? undefined : timeOf(schedule.lastTriggeredAt));
  const idleSince = lastRun ?? timeOf(schedule.createdAt);
  const idleMs = idleSince === undefined ? undefined : Math.max(at - idleSince, 0);
  const isOver = idleMs === undefined || idleMs >= maxIdleDays * DAY;
  let history = ours("has no pentest on record");
  if (idleMs !== undefined)
    history = lastRun
      ? say`last ran ${sayDuration(idleMs)} ago`
      : say`has no pentest on record since it was made, ${sayDuration(idleMs)} ago`;
  // The command is there to be pasted, so it holds no name that a shell would read as more than a word.
  const enable = `pulumi-pentest enable ${/^\w[\w.-]*$/.test(schedule.name) ? schedule.name : "NAME"}`;
  const limit = ours(isOver ? ` The limit is ${count(maxIdleDays, "day")} (--max-idle).` : "");
  return {
    health,
    unhealthy: isOver,
    reason: say`${ours(health === "stopped" ? "It is disabled" : "It launches nothing")}, and ${history}.${limit}`,
    nextStep:
      health === "stopped"
        ? say`When it may attack again, run ${enable} and then ${"pulumi up --refresh"}, or enable it in the portal.`
        : say`Run ${"pulumi up --refresh"}. It stays suspended for as long as ${"enabled: false"}, a hold, a freeze or a broken guardrail applies.`,
  };
}

function unlinked({ isLinked }: ScheduleRecord): Diagnosis | undefined {
  if (isLinked) return undefined;
  return {
    health: "unlinked",
    unhealthy: false,
    reason: ours("Its pentests cannot be told from others, as its run gives them no name of their own."),
    nextStep: say`Give them a name in the portal that no other schedule uses, or adopt it with ${"pulumi-pentest export"}.`,
  };
}

/** The runs since a time that should have launched by now. One that was due before the last write does not count. */
function dueRuns({ schedule, runs, isLinked }: ScheduleRecord, since: number, at: number): number[] {
  if (!schedule.enabled || !isLinked) return [];
  const [createdAt, updatedAt, firedAt] = [
    schedule.createdAt,
    schedule.updatedAt,
    schedule.lastTriggeredAt,
  ].map(timeOf);
  const lastFiring = firedAt && firedAt - (firedAt % HOUR);
  // Where the service shows no time of writing, the last sign of life shows that the run was there by then.
  const writtenAt = updatedAt ?? createdAt ?? lastFiring ?? runs[0]?.createdAt ?? at;
  const range = { start: Math.max(since, writtenAt), end: at - GRACE_MS };
  const due = runsIn(schedule.cron, range);
  // A line that cannot be read gives no time, but the service may say when it last fired.
  const hasFired = lastFiring !== undefined && lastFiring >= range.start && lastFiring < range.end;
  return due.length === 0 && hasFired ? [lastFiring] : due;
}

function missed(record: ScheduleRecord, { at }: HealthTerms): Diagnosis | undefined {
  const [last] = record.runs;
  const due = dueRuns(record, last ? last.createdAt + CLOCK_SKEW_MS : at - LONGEST_GAP_MS, at);
  const lastDue = due.at(-1);
  if (lastDue === undefined) return undefined;
  const earlier = ours(due.length > 1 ? `, nor for the ${count(due.length - 1, "run")} before it` : "");
  const reason = say`No pentest appeared for the run that was due at ${sayMinute(lastDue)}${earlier}.`;
  if (last && last.endedAt > lastDue)
    return unhealthy(
      "missed",
      say`${reason} The pentest before it was live until ${sayMinute(last.endedAt)}.`,
      ours("Give each pentest time to end: a longer window, a smaller scope or a shorter maximumRunTime."),
    );
  const { runError } = record.schedule;
  return unhealthy(
    "missed",
    runError ? say`${reason} The service says: ${verbatim(runError)}` : reason,
    ours("Look at the schedule in the portal, and check that its Runner and its template are there."),
  );
}

/** A pentest that is still under way does not hide how the one before it ended. */
function failedOrThin({ runs }: ScheduleRecord): Diagnosis | undefined {
  const ended = runs.filter(({ outcome }) => outcome !== "live" && outcome !== "processing");
  const [last] = ended;
  if (last === undefined || last.outcome === "good") return undefined;
  const { opId, state = "", launchedAt, hostsCount = 0 } = last.pentest;
  const subject = say`Its pentest of ${sayMinute(last.createdAt)}`;
  const good = ended.find(({ outcome }) => outcome === "good");
  const inRow = good ? ended.indexOf(good) : ended.length;
  const since = say`${ours(inRow > 1 ? `That makes ${inRow} bad runs in a row. ` : "")}${
    good ? say`The last good one was on ${sayMinute(good.createdAt)}.` : ours("None has been good.")
  }`;
  if (last.outcome === "thin") {
    const usual = ours(last.usualHosts ? `, where ${Math.round(last.usualHosts)} is usual` : "");
    return unhealthy(
      "thin",
      say`${subject} reached ${ours(count(hostsCount, "host"))}${usual}, so its findings are left out. ${since}`,
      say`Check the scope, and that the Runner can still reach the network. The pentest is ${opId}.`,
    );
  }
  const hasNoResults = state === "done" || state === "processing";
  const neverStarted = !hasNoResults && launchedAt === undefined;
  let ending = say`ended without results, in the state ${state}`;
  if (state === "ended" || state === "canceled")
    ending = ours("was stopped early, so its findings prove nothing");
  if (hasNoResults) ending = ours("ended over a day ago, and still has no results");
  if (neverStarted) ending = say`never started, and ended in the state ${state}`;
  return unhealthy(
    "failed",
    say`${subject} ${ending}. ${since}`,
    say`${ours(neverStarted ? "Check that its Runner is up, and see" : "See")} the portal for why. The pentest is ${opId}.`,
  );
}

function healthy({ runs: [last] }: ScheduleRecord): Diagnosis {
  if (last === undefined)
    return { health: "pending", unhealthy: false, reason: ours("It has not been due yet.") };
  const standing =
    last.outcome === "good" ? `reached ${count(last.pentest.hostsCount ?? 0, "host")}` : "is under way";
  const reason = say`Its pentest of ${sayMinute(last.createdAt)} ${ours(standing)}.`;
  return { health: "ok", unhealthy: false, reason };
}

function unhealthy(health: Health, reason: Phrase, nextStep: Phrase): Diagnosis {
  return { health, unhealthy: true, reason, nextStep };
}
