/** A Runner takes its pentests one at a time, so a launch may have to wait for others of its stack. */
import type { Pentest, Runner } from "../api/types";
import { MINUTE } from "../model/calendar";
import type { Form } from "../model/form/types";
import type { QueuedBehind } from "../model/guardrails";
import { runnerKey } from "../model/schedule/runners";
import { launchedBy } from "../pentests/scheduled";

/** A resource of the stack whose pentest may be live: an `Op` by its id, or a `Schedule` by its name. */
export interface RunnerUser {
  form: Form;
  opId?: string;
  scheduleName?: string;
}

export class RunnerQueues {
  /** Both are by URN. */
  readonly #existing = new Map<string, RunnerUser>();
  readonly #launches = new Map<string, Form>();

  /** Notes a resource that this run keeps. */
  keep(urn: string, user: RunnerUser | undefined): void {
    if (user) this.#existing.set(urn, user);
  }

  get hasExisting(): boolean {
    return this.#existing.size > 0;
  }

  /**
   * Puts a launch in its Runner's queue, where it keeps its first place, and tells what is ahead of it.
   * @param live the account's live pentests
   */
  join(
    urn: string,
    form: Form,
    { live, runners, now }: { live: readonly Pentest[]; runners?: readonly Runner[]; now: number },
  ): QueuedBehind | undefined {
    this.#launches.set(urn, form);
    const runner = runnerKey(form, runners);
    if (runner === undefined) return undefined;
    const sharesRunner = (other: Form): boolean => runnerKey(other, runners) === runner;
    const earlier = [...this.#launches.values()].slice(0, [...this.#launches.keys()].indexOf(urn));
    const ahead = [
      ...[...this.#existing.values()]
        .filter((user) => sharesRunner(user.form))
        .flatMap((user) => pentestsOf(user, live).map((pentest) => minutesLeft(user.form, pentest, now))),
      ...earlier.filter(sharesRunner).map(runTimeOf),
    ];
    return ahead.length === 0
      ? undefined
      : { pentests: ahead.length, minutes: ahead.reduce((a, b) => a + b) };
  }
}

function pentestsOf({ opId, scheduleName }: RunnerUser, live: readonly Pentest[]): Pentest[] {
  return scheduleName === undefined
    ? live.filter((pentest) => pentest.opId === opId)
    : launchedBy(scheduleName, live);
}

/** The service does not show how long a pentest was paused, so one that is past its time may have all of it left. */
function minutesLeft(form: Form, { state, launchedAt }: Pentest, now: number): number {
  const left = runTimeOf(form) - (now - Date.parse(launchedAt ?? "")) / MINUTE;
  return state === "running" && !form.startPaused && left > 0 ? Math.ceil(left) : runTimeOf(form);
}

function runTimeOf({ maximumRunTime }: Form): number {
  return maximumRunTime || Number.POSITIVE_INFINITY;
}
