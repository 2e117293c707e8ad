/**
 * The pause line of a window. A Runner may start a pentest late, after the window has closed, and the pentest then
 * attacks until the pause next fires. So the pause fires in as many closed hours as one line can hold.
 */
import { ALL_WEEKDAYS, type CronLine, formatField, rangesOf, readLine } from "./cron";

/** For each hour of the week in UTC, from the start of Sunday: whether the schedule may attack in it. */
export type OpenHours = readonly boolean[];

type WeeklyLine = Pick<CronLine, "hours" | "weekdays">;

const ALL_HOURS = Array.from({ length: 24 }, (_, hour) => hour);

/** Every set of weekdays, the whole week first. */
const WEEKDAY_SETS = Array.from({ length: 127 }, (_, index) =>
  ALL_WEEKDAYS.filter((day) => (127 - index) & (1 << day)),
);

const linesChosen = new Map<string, string>();

/** The line that fires at each close, in no open hour, and leaves a late start the fewest closed hours. */
export function hourlyPause(open: OpenHours, allowsLists: boolean): string {
  const key = `${allowsLists} ${open.map(Number).join("")}`;
  const line = linesChosen.get(key) ?? choosePause(open, allowsLists);
  linesChosen.set(key, line);
  return line;
}

function choosePause(open: OpenHours, allowsLists: boolean): string {
  const closes = open.flatMap((isOpen, hour) => (!isOpen && open.at(hour - 1) ? [hour] : []));
  const [firstClose = 0] = closes;
  const [closeDay, closeHour] = [Math.floor(firstClose / 24), firstClose % 24];
  const candidates = WEEKDAY_SETS.flatMap((weekdays) => {
    if (!allowsLists && rangesOf(weekdays).length > 1) return [];
    const closed = ALL_HOURS.filter((hour) => weekdays.every((day) => !open[day * 24 + hour]));
    const hours = allowsLists ? closed : (rangesOf(closed).find((range) => range.includes(closeHour)) ?? []);
    const line = { hours, weekdays };
    if (!closes.every((close) => firesInHour(line, close))) return [];
    const waits = waitsForPause(open, line);
    return { ...line, longest: Math.max(...waits), total: waits.reduce((sum, wait) => sum + wait, 0) };
  });
  // The close alone is always a candidate: a window closes at one hour of the day, and without lists on one range of days.
  const [{ hours, weekdays } = { hours: [closeHour], weekdays: [closeDay] }] = candidates.sort(
    (a, b) => a.longest - b.longest || a.total - b.total,
  );
  // The close comes first, so that a service which reads only the start of a list still pauses there.
  return `0 ${formatField(hours, 24, closeHour)} * * ${formatField(weekdays, 7, closeDay)}`;
}

/** The most closed hours for which a late start can attack under a weekly pause line. */
export function longestLateStart(open: OpenHours, pause: string): number {
  return Math.max(...waitsForPause(open, readLine(pause) ?? { hours: [], weekdays: [] }));
}

/** For each hour of the week: the closed hours that pass from a start in it until the pause fires or the window opens. */
function waitsForPause(open: OpenHours, line: WeeklyLine): number[] {
  const waits = open.map(() => 0);
  // Backwards, and twice round, since the end of the week leads to its start.
  for (let step = 2 * open.length - 1; step >= 0; step--) {
    const [hour, next] = [step % open.length, (step + 1) % open.length];
    waits[hour] = open[hour] ? 0 : 1 + (firesInHour(line, next) ? 0 : (waits[next] ?? 0));
  }
  return waits;
}

function firesInHour({ hours, weekdays }: WeeklyLine, hourOfWeek: number): boolean {
  return hours.includes(hourOfWeek % 24) && weekdays.includes(Math.floor(hourOfWeek / 24));
}
