/** Turns the schedules that need attention into a list of things to do. Those that share a cause are one entry. */
import { groupBy } from "../../provider/common/group";
import { ours, type Phrase, say, verbatim } from "../../provider/common/phrase";
import { count } from "../../provider/common/text";
import type { ScheduleReport } from "./account";
import { commandLine, enableStep, type Health, NEXT_STEPS } from "./health";

export interface AttentionEntry {
  /** The worst of its schedules'. */
  health: Health;
  unhealthy: boolean;
  schedules: ScheduleReport[];
  reason: Phrase;
  nextStep: Phrase;
}

type Group = [ScheduleReport, ...ScheduleReport[]];

export function needsAttention({ health, runnerTrouble }: ScheduleReport): boolean {
  return runnerTrouble !== undefined || (health !== "ok" && health !== "pending");
}

/** @param schedules worst first */
export function attentionOf(schedules: readonly ScheduleReport[]): AttentionEntry[] {
  return Array.from(groupBy(schedules.filter(needsAttention), causeOf).values(), (group) => {
    const [{ health, unhealthy }] = group;
    const [reason, nextStep] = group.length > 1 ? describeShared(group) : describeOne(group[0]);
    return { health, unhealthy, schedules: group, reason, nextStep };
  });
}

/** Equal for the schedules that share a cause. */
function causeOf(schedule: ScheduleReport): unknown {
  const { baseUrl, companyName, cause, runnerName, unhealthy } = schedule;
  if (isDownToRunner(schedule)) return JSON.stringify([baseUrl, companyName, runnerName]);
  if (cause === undefined) return schedule;
  const isOfRunner = cause.kind === "waitsForRunner" || cause.kind === "waitedForRunner";
  return JSON.stringify([baseUrl, companyName, cause, unhealthy, isOfRunner && runnerName]);
}

/** Its Runner is silent or missing, and nothing else that is known explains its state. */
function isDownToRunner({ runnerTrouble, health, cause }: ScheduleReport): boolean {
  if (runnerTrouble === undefined) return false;
  if (cause === undefined) return health !== "thin" && health !== "failed";
  return cause.kind === "waitsForRunner" || cause.kind === "waitedForRunner";
}

function describeOne(schedule: ScheduleReport): [reason: Phrase, nextStep: Phrase] {
  const { reason, runnerTrouble, nextStep = [] } = schedule;
  const evidence = runnerTrouble ? say`${reason} ${runnerTrouble}` : reason;
  return [evidence, isDownToRunner(schedule) ? runnerStep([schedule]) : nextStep];
}

function describeShared(group: Group): [reason: Phrase, nextStep: Phrase] {
  const [first] = group;
  const { cause, runnerTrouble = [], runnerName = "", unhealthy } = first;
  const opIds = group.flatMap(({ opIdToStop }) => opIdToStop ?? []);
  const stop = commandLine("stop", opIds);
  if (cause === undefined || isDownToRunner(first)) {
    const waiting =
      opIds.length > 0 ? ` ${count(opIds.length, "pentest is", "pentests are")} waiting for it.` : "";
    return [say`${runnerTrouble}${ours(waiting)}`, runnerStep(group)];
  }
  const tooLong = unhealthy ? ", and have not run for longer than the limit" : "";
  switch (cause.kind) {
    case "waitsForRunner":
      return [
        say`Their pentests are waiting for the Runner ${runnerName}.`,
        say`Check that it is up and free, or stop them: ${stop}`,
      ];
    case "waitedForRunner":
      return [
        say`Their last pentests waited too long for the Runner ${runnerName}.`,
        NEXT_STEPS.waitedForRunner,
      ];
    case "runsWhileIdle":
      return [
        ours("Their pentests are running although they are stopped or suspended."),
        say`Stop them: ${stop}`,
      ];
    case "stopped":
      return [ours(`They are disabled${tooLong}.`), enableStep(group.map(({ name }) => name))];
    case "suspended":
      return [ours(`They launch nothing${tooLong}.`), NEXT_STEPS.suspended];
    case "unlinked":
      return [
        ours("Their pentests cannot be told from others, as they have no name of their own."),
        NEXT_STEPS.unlinked,
      ];
    case "missedBeforeWrite":
      return [
        ours("Each missed two runs or more, and has been written since."),
        NEXT_STEPS.missedBeforeWrite,
      ];
    case "runError":
      return [
        say`Their last runs launched nothing. The service says: ${verbatim(cause.message)}`,
        NEXT_STEPS.runError,
      ];
  }
}

/** A pentest that waits starts as soon as its Runner is back, whatever the hour, so it is stopped first. */
function runnerStep(schedules: readonly ScheduleReport[]): Phrase {
  const opIds = schedules.flatMap(({ opIdToStop }) => opIdToStop ?? []);
  return opIds.length === 0
    ? ours("Check the Runner before the next run is due.")
    : say`Stop what is waiting, which could otherwise start at any hour, and then bring the Runner back: ${commandLine("stop", opIds)}`;
}
