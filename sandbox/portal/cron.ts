/** Cron as far as the service is known to read it: numbers, ranges and `*`, in UTC, with Sunday as 0. */
const BOUNDS = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;
const DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/**
 * How a line reads back.
 * - `names`: `MON-THU` for `1-4`, and `?` for a free day of the month.
 * - `lists`: `1,2,3,4`, with 7 for Sunday.
 * - `foreign`: six fields, in a spelling that no client is known to read.
 */
export type CronSpelling = "names" | "lists" | "foreign";

function rangesOf(line: string): [number, number][] {
  const fields = line.trim().split(/\s+/);
  return BOUNDS.map(([least, most], at) => {
    const [whole, from = least, to] = /^(?:\*|(\d+)(?:-(\d+))?)$/.exec(fields[at] ?? "") ?? [];
    const [first, last] = [Number(from), whole === "*" ? most : Number(to ?? from)];
    if (fields.length === 5 && whole && least <= first && first <= last && last <= most) return [first, last];
    throw new Error(`[400] Invalid cron expression ${line}`);
  });
}

/** The line as the service keeps it, with 0 as its minute. Throws for one that it would refuse. */
export function accept(line: string): string {
  rangesOf(line);
  return line.trim().replace(/^\S+/, "0");
}

const parsed = new Map<string, [number, number][]>();

export function firesAt(line: string, hour: Date): boolean {
  const ranges = parsed.get(line) ?? rangesOf(line);
  parsed.set(line, ranges);
  const parts = [0, hour.getUTCHours(), hour.getUTCDate(), hour.getUTCMonth() + 1, hour.getUTCDay()];
  return ranges.every(([first, last], at) => first <= (parts[at] ?? 0) && (parts[at] ?? 0) <= last);
}

export function spell(line: string, spelling: CronSpelling | undefined): string {
  const fields = line.split(/\s+/);
  const [, hour, date, month, days = "*"] = fields;
  if (spelling === "foreign") return `cron(${line} *)`;
  if (spelling === undefined || days === "*") return line;
  if (spelling === "names")
    return `0 ${hour} ${date === "*" ? "?" : date} ${month} ${days.replace(/\d/g, (day) => DAYS[Number(day)] ?? day)}`;
  const [first = 0, last = 0] = rangesOf(line)[4] ?? [];
  const list = Array.from({ length: last - first + 1 }, (_, at) => first + at || 7);
  return `00 ${hour} ${date} ${month} ${list}`;
}
