/** Days of the week are numbered from 0, for Monday. */
export const EVERY_DAY: readonly number[] = [0, 1, 2, 3, 4, 5, 6];

const NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

export function dayName(day: number): string {
  return NAMES.at(day % 7)?.slice(0, 3) ?? "";
}

/** The day of the week of a date such as "2027-01-12". */
export function weekdayOf(date: string): number {
  return (new Date(date).getUTCDay() + 6) % 7;
}

/** Reads "Mon", "Mon-Fri", "Fri-Mon" or "Mon, Wed-Thu" into sorted numbers, or gives `undefined`. */
export function parseDays(text: string): number[] | undefined {
  const days = new Set<number>();
  for (const part of text.split(",")) {
    const [first = -1, last = first, ...more] = part.split(/[-–]/).map(dayNumber);
    if (first < 0 || last < 0 || more.length > 0) return undefined;
    for (let ahead = 0; ahead <= (last - first + 7) % 7; ahead++) days.add((first + ahead) % 7);
  }
  return EVERY_DAY.filter((day) => days.has(day));
}

/** The shortest text that `parseDays` reads back. */
export function formatDays(days: readonly number[]): string {
  const has = (day: number): boolean => days.includes((day + 7) % 7);
  if (EVERY_DAY.every(has)) return "Mon-Sun";
  return EVERY_DAY.filter((day) => has(day) && !has(day - 1))
    .map((first) => {
      let last = first;
      while (has(last + 1)) last++;
      return last === first ? dayName(first) : `${dayName(first)}-${dayName(last)}`;
    })
    .join(",");
}

function dayNumber(word: string): number {
  const start = word.trim().toLowerCase();
  return start.length < 3 ? -1 : NAMES.findIndex((name) => name.toLowerCase().startsWith(start));
}
