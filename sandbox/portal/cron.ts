/** Cron as far as the service may read it: numbers, ranges, lists and `*`, in UTC, with Sunday as 0. */
const BOUNDS = [
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12],
  [0, 6],
] as const;
const DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];
const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** Other answers to what is not known of the real service's cron. */
export interface CronQuirks {
  /**
   * How a line reads back, where it would come as it was sent.
   * - `names`: `MON-THU` for `1-4`, and `?` for a free day of the month.
   * - `lists`: `1,2,3,4`, with 7 for Sunday.
   * - `foreign`: six fields, in a spelling that no client is known to read.
   */
  cronSpelling?: "names" | "lists" | "foreign";
  /** A line with a list, such as `0,6`, is refused. */
  refusesCronLists?: boolean;
  /**
   * A line reads back as it was sent, and fires at other times.
   * - `lists`: only the first item of a list counts.
   * - `weekdays`: each day of the week is taken for the next.
   */
  misreadsCron?: "lists" | "weekdays";
}

/** The values of each of the five fields. */
function valuesOf(line: string): number[][] {
  const fields = line.trim().split(/\s+/);
  return BOUNDS.map(([least, most], at) =>
    (fields[at] ?? "").split(",").flatMap((item) => {
      const [whole, from = least, to] = /^(?:\*|(\d+)(?:-(\d+))?)$/.exec(item) ?? [];
      const [first, last] = [Number(from), whole === "*" ? most : Number(to ?? from)];
      if (fields.length === 5 && whole && least <= first && first <= last && last <= most)
        return Array.from({ length: last - first + 1 }, (_, step) => first + step);
      throw new Error(`[400] Invalid cron expression ${line}`);
    }),
  );
}

/** The line as the service keeps it, with 0 as its minute. Throws for one that it would refuse. */
export function accept(line: string, { refusesCronLists }: CronQuirks): string {
  valuesOf(line);
  if (refusesCronLists && line.includes(",")) throw new Error(`[400] Invalid cron expression ${line}`);
  return line.trim().replace(/^\S+/, "0");
}

const parsed = new Map<string, number[][]>();

function understand(line: string, { misreadsCron }: CronQuirks): number[][] {
  const read = misreadsCron === "lists" ? line.replace(/,\S+/g, "") : line;
  const values = parsed.get(read) ?? valuesOf(read);
  parsed.set(read, values);
  if (misreadsCron !== "weekdays") return values;
  return values.map((field, at) => (at === 4 ? field.map((day) => (day + 1) % 7) : field));
}

function isDueOn([, , dates = [], months = [], days = []]: number[][], day: Date): boolean {
  return (
    dates.includes(day.getUTCDate()) &&
    months.includes(day.getUTCMonth() + 1) &&
    days.includes(day.getUTCDay())
  );
}

export function firesAt(line: string, hour: Date, quirks: CronQuirks): boolean {
  const values = understand(line, quirks);
  return values[1]?.includes(hour.getUTCHours()) === true && isDueOn(values, hour);
}

/** The next few times at which a line fires, within four years. */
export function nextFirings(line: string, now: number, count: number, quirks: CronQuirks): number[] {
  const values = understand(line, quirks);
  const hours = [...new Set(values[1])].sort((a, b) => a - b);
  const firings: number[] = [];
  for (let day = Math.floor(now / DAY) * DAY; firings.length < count && day < now + 1461 * DAY; day += DAY) {
    if (isDueOn(values, new Date(day)))
      firings.push(...hours.map((hour) => day + hour * HOUR).filter((at) => at > now));
  }
  return firings.slice(0, count);
}

export function spell(line: string, { cronSpelling }: CronQuirks): string {
  const [, hour, date, month, days = "*"] = line.split(/\s+/);
  if (cronSpelling === "foreign") return `cron(${line} *)`;
  if (cronSpelling === undefined || days === "*") return line;
  if (cronSpelling === "names")
    return `0 ${hour} ${date === "*" ? "?" : date} ${month} ${days.replace(/\d/g, (day) => DAYS[Number(day)] ?? day)}`;
  return `00 ${hour} ${date} ${month} ${valuesOf(line)[4]?.map((day) => day || 7)}`;
}
