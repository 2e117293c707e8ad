import assert from "node:assert/strict";
import { CronExpressionParser } from "cron-parser";
import fc from "fast-check";
import { runsIn } from "../../provider/model/schedule";
import { nextFirings } from "../../sandbox/portal/cron";
import { randomRuns } from "../support/random";
import { DAY } from "../support/samples/clocks";

const NOW = Date.parse("2027-01-01T00:30Z");

const anyList = (least: number, most: number) =>
  fc.uniqueArray(fc.integer({ min: least, max: most }), { minLength: 1, maxLength: 4 }).map(String);
const anyField = (least: number, most: number) =>
  fc.oneof(fc.constant("*"), fc.constant(`${least + 1}-${most - 1}`), anyList(least, most));
const anyLine = fc
  .tuple(anyField(0, 23), anyField(1, 28), anyField(1, 12), anyField(0, 6))
  .map((fields) => `0 ${fields.join(" ")}`);

const byLibrary = (line: string, count: number) =>
  CronExpressionParser.parse(line, { tz: "UTC", currentDate: NOW })
    .take(count)
    .map((time) => time.getTime());

describe("cron lines, against cron-parser (random)", () => {
  it("fire in the sandbox in their months, and on either of their date and their weekday", () => {
    const property = fc.property(anyLine, (line) => {
      assert.deepEqual(nextFirings(line, NOW, 4, {}), byLibrary(line, 4));
    });
    fc.assert(property, randomRuns(60, 3000));
  });

  it("give the provider the same due times, unless they have both a date and a weekday", () => {
    const property = fc.property(anyLine, (run) => {
      const [, , date, , weekday] = run.split(" ");
      const expected = date === "*" || weekday === "*" ? byLibrary(run, 4) : [];
      assert.deepEqual(runsIn({ run }, { start: NOW, end: NOW + 1461 * DAY }, 4), expected);
    });
    fc.assert(property, randomRuns(60, 3000));
  });
});
