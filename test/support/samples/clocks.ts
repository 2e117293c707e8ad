import fc from "fast-check";

export const MINUTE = 60_000;
export const DAY = 24 * 60 * MINUTE;
export const DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/** Zones, each with the days on which it changes its clocks in 2027, or with a day like any other. */
export const ZONES = {
  "Europe/Berlin": ["2027-03-28", "2027-10-31"],
  "America/Chicago": ["2027-03-14", "2027-11-07"],
  "Australia/Sydney": ["2027-04-03", "2027-10-02"],
  // By half an hour.
  "Australia/Lord_Howe": ["2027-04-03", "2027-10-02"],
  // At midnight.
  "America/Santiago": ["2027-04-04", "2027-09-05"],
  "America/Havana": ["2027-03-14", "2027-11-07"],
  "America/St_Johns": ["2027-03-14", "2027-11-07"],
  "Pacific/Chatham": ["2027-04-03", "2027-09-25"],
  "Asia/Kathmandu": ["2027-06-01"],
  "Pacific/Kiritimati": ["2027-06-01"],
  "Pacific/Pago_Pago": ["2027-06-01"],
  UTC: ["2027-06-01"],
};

const formats = new Map();
const readings = new Map();

/** What a zone's clocks show, through `Intl` alone. */
export function readClock(timeZone: string, instant: number): { day: number; date: string; time: string } {
  const key = `${timeZone} ${instant}`;
  if (!readings.has(key)) {
    if (!formats.has(timeZone))
      formats.set(
        timeZone,
        new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }),
      );
    const [date, time] = formats.get(timeZone).format(instant).split(" ");
    readings.set(key, { day: (new Date(date).getUTCDay() + 6) % 7, date, time });
  }
  return readings.get(key);
}

/** Whether a window whose `days` is a list of names with commas is open. */
export function isOpen({ days = DAYS.join(), from, to, timeZone }, instant: number) {
  const { day, time } = readClock(timeZone, instant);
  const opensOn = (number: number) => days.includes(DAYS[number % 7]);
  if (from < to) return opensOn(day) && time >= from && time < to;
  return (opensOn(day) && time >= from) || (opensOn(day + 6) && time < to);
}

const anyTime = fc
  .tuple(fc.oneof(fc.nat(3), fc.nat(23)), fc.constantFrom(0, 0, 0, 15, 30, 59))
  .map((parts) => parts.map((part) => String(part).padStart(2, "0")).join(":"));

export const anyWindowIn = (timeZone: string) =>
  fc
    .record({
      days: fc.subarray(DAYS, { minLength: 1 }).map(String),
      from: anyTime,
      to: fc.oneof({ arbitrary: anyTime, weight: 8 }, fc.constant("24:00")),
      timeZone: fc.constant(timeZone),
    })
    .filter(({ from, to }) => from !== to);
