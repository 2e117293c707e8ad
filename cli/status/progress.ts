import { count } from "../../provider/common/text";
import type { Io } from "../io";

export interface Progress {
  /** There are this many more schedules to read. */
  expect(schedules: number): void;
  runRead(): void;
  scheduleRead(): void;
  clear(): void;
}

/** One line that is rewritten in place, on a terminal alone. */
export function startProgress({ stderr, env }: Io): Progress {
  const read = { runs: 0, schedules: 0, expected: 0 };
  // The cursor goes back to the start of the line, so that a warning is written over it.
  const write = (line: string): void => {
    if (stderr.isTTY && env.TERM !== "dumb") stderr.write(`\u001b[K${line}\r`);
  };
  const add = (what: keyof typeof read, amount: number): void => {
    read[what] += amount;
    write(`Read ${count(read.runs, "run")}, ${read.schedules} of ${count(read.expected, "schedule")}`);
  };
  write("Reading schedules and pentests");
  return {
    expect: (schedules) => add("expected", schedules),
    runRead: () => add("runs", 1),
    scheduleRead: () => add("schedules", 1),
    clear: () => write(""),
  };
}
