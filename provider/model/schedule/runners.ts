/** The Runner that starts a schedule's pentests. It starts one at a time, and queues the rest. */

import { describeProblem } from "../../common/problem";
import { quote, suggest } from "../../common/text";
import { canonicalJson } from "../../common/values";
import { comingYear, overlap, type TimeSet } from "../calendar";
import type { Form } from "../form/types";
import { id } from "../form/valueTypes";
import { attackTimes, type Timetable } from "./hours";
import { WARNING_MARKS } from "./remarkKinds";

export interface NamedRunner {
  uuid: string;
  name: string;
}

/** The account's Runner that a form names, by its uuid or else by its name. */
export function findRunner<Runner extends NamedRunner>(
  form: Form,
  runners: readonly Runner[],
): Runner | undefined {
  const uuid = id.key(form.runnerUuid ?? "");
  return runners.find((runner) => (uuid ? id.key(runner.uuid) === uuid : runner.name === form.runnerName));
}

/** Equal for two forms that name one Runner, in whichever way. Absent if a form names none. */
export function runnerKey(form: Form, runners: readonly NamedRunner[] = []): string | undefined {
  return id.key(findRunner(form, runners)?.uuid ?? form.runnerUuid ?? "") || form.runnerName;
}

/**
 * The Runner that a form names and the account lacks, with what could have been meant.
 * @param runners absent if they could not be listed
 */
export function unknownRunner(
  form: Form,
  runners: readonly NamedRunner[] | undefined,
): { field: "runnerUuid" | "runnerName"; value: string; candidates: string[] } | undefined {
  const field = form.runnerUuid ? "runnerUuid" : "runnerName";
  const value = form[field];
  if (!value || runners === undefined || findRunner(form, runners)) return undefined;
  return { field, value, candidates: runners.map(({ uuid, name }) => (form.runnerUuid ? uuid : name)) };
}

/** The schedules of one Runner that have the same timetable. */
interface Shift {
  runner: string;
  timetable: Timetable;
  urns: Set<string>;
}

/** Which schedules need one Runner at the same time. A fleet has few timetables, so each is worked out once. */
export class RunnerHours {
  readonly #now: number;
  /** By Runner, and then by timetable. */
  readonly #shifts = new Map<string, Map<string, Shift>>();
  readonly #shiftOf = new Map<string, Shift>();
  readonly #times = new Map<Shift, TimeSet>();

  constructor(now: number) {
    this.#now = now;
  }

  /** Notes a schedule, in place of what was noted of it before. Without a Runner or hours, it shares nothing. */
  add(urn: string, runner: string | undefined, timetable: Timetable | undefined): void {
    this.#shiftOf.get(urn)?.urns.delete(urn);
    this.#shiftOf.delete(urn);
    if (runner === undefined || timetable === undefined) return;
    const shifts = this.#shifts.get(runner) ?? new Map<string, Shift>();
    const key = canonicalJson(timetable);
    const shift = shifts.get(key) ?? { runner, timetable, urns: new Set<string>() };
    shift.urns.add(urn);
    this.#shifts.set(runner, shifts.set(key, shift));
    this.#shiftOf.set(urn, shift);
  }

  sharersOf(urn: string): string[] {
    const own = this.#shiftOf.get(urn);
    if (own === undefined) return [];
    return [...(this.#shifts.get(own.runner)?.values() ?? [])]
      .filter((shift) => shift === own || overlap(this.#timesOf(own), this.#timesOf(shift)).length > 0)
      .flatMap(({ urns }) => [...urns])
      .filter((other) => other !== urn);
  }

  #timesOf(shift: Shift): TimeSet {
    const times = this.#times.get(shift) ?? attackTimes(shift.timetable, comingYear(this.#now));
    this.#times.set(shift, times);
    return times;
  }
}

export function runnerWarnings(
  form: Form,
  runners: readonly NamedRunner[] | undefined,
  secretFields: readonly string[],
): string[] {
  const unknown = unknownRunner(form, runners);
  if (unknown === undefined) return [];
  const { field, value, candidates } = unknown;
  const cause = `${WARNING_MARKS["runner-unknown"]}, so no pentest would start`;
  const fix = "Check it in the portal.";
  const problem = { field, value: quote(value), cause, fix, exactFix: suggest(value, candidates, fix) };
  return [describeProblem(problem, secretFields)];
}
