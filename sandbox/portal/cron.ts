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
   * - `months`: the month field is ignored.
   */
  misreadsCron?: "lists" | "weekdays" | "months";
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

/** When the service takes a line to fire. */
interface Reading {
  hours: number[];
  isDueOn(day: Date): boolean;
}

const parsed = new Map<string, number[][]>();

function read(line: string, { misreadsCron }: CronQuirks): Reading {
  const text = misreadsCron === "lists" ? line.replace(/,\S+/g, "") : line;
  const values = parsed.get(text) ?? valuesOf(text);
  parsed.set(text, values);
  const [, hours = [], dates = [], months = [], weekdays = []] = values;
  const [, , dateField, , weekdayField] = text.split(/\s+/);
  const isDueOn = (day: Date): boolean => {
    const isMonth = misreadsCron === "months" || months.includes(day.getUTCMonth() + 1);
    const isDate = dates.includes(day.getUTCDate());
    const isWeekday = weekdays.includes((day.getUTCDay() + (misreadsCron === "weekdays" ? 6 : 0)) % 7);
    // As in ordinary cron, a line that restricts both the date and the weekday fires on either.
    return isMonth && (dateField === "*" || weekdayField === "*" ? isDate && isWeekday : isDate || isWeekday);
  };
  return { hours: [...new Set(hours)].sort((a, b) => a - b), isDueOn };
}

export function firesAt(line: string, hour: Date, quirks: CronQuirks): boolean {
  const { hours, isDueOn } = read(line, quirks);
  return hours.includes(hour.getUTCHours()) && isDueOn(hour);
}

/** The next few times at which a line fires, within four years. */
export function nextFirings(line: string, now: number, count: number, quirks: CronQuirks): number[] {
  const { hours, isDueOn } = read(line, quirks);
  const firings: number[] = [];
  for (let day = Math.floor(now / DAY) * DAY; firings.length < count && day < now + 1461 * DAY; day += DAY) {
    if (isDueOn(new Date(day)))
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
