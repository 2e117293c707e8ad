import assert from "node:assert/strict";
import { rota } from "../../sdk";

const NIGHTLY = { from: "22:00", to: "05:00", timeZone: "Europe/Berlin" };
const WEEKNIGHTS = { ...NIGHTLY, days: "Mon-Thu" };

const sites = (count: number, change = {}) =>
  Array.from({ length: count }, (_, index) => ({
    ...{ name: `site-${index + 1}`, runnerName: "north", window: NIGHTLY },
    ...{ maximumRunTime: 300, every: "week" as const, ...change },
  }));
const starts = (list) => rota(list).map(({ startOn }) => startOn);

describe("a rota", () => {
  it("gives each site of a Runner the first night that is free, and keeps the site's other members", () => {
    const list = [...sites(2, { owner: "ops" }), ...sites(1, { runnerName: "south" })];
    assert.deepEqual(rota(list), [
      { ...list[0], startOn: "Mon" },
      { ...list[1], startOn: "Tue" },
      { ...list[2], startOn: "Mon" },
    ]);
  });

  it("leaves a site as many nights as its run time needs, of the hours that are used in every season", () => {
    assert.deepEqual(starts(sites(3, { maximumRunTime: 360 })), ["Mon", "Tue", "Wed"]);
    assert.deepEqual(starts(sites(3, { maximumRunTime: 361 })), ["Mon", "Wed", "Fri"]);
  });

  it("begins with the first day of a window that runs over the end of the week", () => {
    assert.deepEqual(starts(sites(3, { window: { ...NIGHTLY, days: "Sat-Mon" } })), ["Sat", "Sun", "Mon"]);
  });

  it("fits 26 monthly sites on one Runner, and moves none when one is added", () => {
    const dates = Array.from({ length: 27 }, (_, index) => index + 1);
    assert.deepEqual(starts(sites(26, { every: "month" })), dates.slice(0, 26));
    assert.deepEqual(starts(sites(27, { every: "month" })), dates);
  });

  it("keeps monthly sites apart that would all wait for the same Monday", () => {
    assert.deepEqual(starts(sites(3, { every: "month", window: WEEKNIGHTS })), [1, 6, 11]);
  });

  it("lets sites share a day if their hours differ", () => {
    const office = { window: { ...NIGHTLY, from: "09:00", to: "17:00" }, every: "month" };
    assert.deepEqual(starts([...sites(1), ...sites(1, office)]), ["Mon", 1]);
  });

  it("keeps a site's own day, and takes an empty cell for none", () => {
    const list = [...sites(1, { startOn: "monday" }), ...sites(1, { startOn: "" })];
    assert.deepEqual(starts(list), ["Mon", "Tue"]);
  });

  it("names the site that has taken another's own day, and the days that are free", () => {
    assert.throws(
      () => rota([...sites(2, { window: WEEKNIGHTS }), ...sites(1, { name: "late", startOn: "Tue" })]),
      /sites\["late"\]\.startOn: "Tue" clashes with "site-2" on the Runner "north"\. .*\(Wed, Thu, Fri, Sat, Sun\)/,
    );
  });

  it("says which Runner is full, by how many sites, and what would fit", () => {
    assert.throws(() => rota(sites(4, { window: WEEKNIGHTS, maximumRunTime: 600 })), {
      message:
        'rota: sites: the Runner "north" has no free day for 2 of its 4 sites: "site-3", "site-4". All would fit with every: "month", or with a maximumRunTime of at most 360, or with 1 more Runner.',
    });
    assert.throws(
      () => rota(sites(26, { window: WEEKNIGHTS })),
      /22 of its 26 .* with every: "month" and windows that open on every day, or with 6 more Runners\.$/,
    );
  });

  const REFUSED: [unknown, RegExp][] = [
    [undefined, /sites: .* Give a list of sites/],
    [["berlin"], /sites\[0\]: is not a site/],
    [
      sites(1, { maximumRunTime: undefined }),
      /sites\["site-1"\]\.maximumRunTime: .* whole number of minutes/,
    ],
    [sites(1, { maximumRunTime: "300" }), /maximumRunTime: "300" is not valid/],
    [sites(1, { runnerName: " " }), /runnerName: /],
    [sites(1, { every: "day" }), /every: "day" .* "week" or "month"/],
    [sites(1, { window: undefined }), /\.window: is missing/],
    [sites(1, { window: { ...NIGHTLY, timeZone: "Berlin" } }), /\.window\.timeZone: .* Europe\/Berlin/],
    [sites(1, { startOn: 15 }), /startOn: "15" does not come every week/],
    [sites(1, { startOn: "Sat", window: WEEKNIGHTS }), /"Sat" is not among the days/],
  ];
  for (const [list, message] of REFUSED)
    it(`refuses: ${message.source}`, () => assert.throws(() => rota(list as never), message));
});
