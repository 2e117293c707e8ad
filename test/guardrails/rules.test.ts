import assert from "node:assert/strict";
import { renderPhrase } from "../../provider/common/phrase";
import { describeProblem } from "../../provider/common/problem";
import { unknownAs } from "../../provider/model/form/partial";
import {
  breaches,
  compareGuardrails,
  holdBreaches,
  lateStartWarning,
  namespaceProblems,
  openEndWarning,
  parseGuardrails,
  rulesFor,
  timeBreaches,
} from "../../provider/model/guardrails";

const timeZone = "Europe/Berlin";
const NIGHTS = { days: "Mon-Fri", from: "22:00", to: "05:00", timeZone };
const SATURDAY = {
  days: "Sat",
  from: "08:00",
  to: "20:00",
  timeZone: "America/Chicago",
  scope: ["10.4.0.0/16"],
};
const YEAR_END = { from: "2026-12-15", to: "2027-01-05", timeZone, reason: "year end" };
const MONDAY = Date.parse("2026-11-02T12:00+01:00");

function read(config: unknown) {
  const { guardrails, problems } = parseGuardrails(JSON.stringify(config));
  assert.deepEqual(problems, []);
  return guardrails;
}
const text = (problems) => problems.map((problem) => describeProblem(problem)).join("\n");

describe("reading guardrails", () => {
  it("stores a config of the first release as that did", () => {
    const uuid = "5e9c8caf-f7e8-4187-801d-b97c68e547da";
    const config = {
      exempt: ["Op::a"],
      allowedAssetGroups: [uuid.toUpperCase()],
      maxRisk: "low",
      neverScan: "10.0.0.2-3",
    };
    assert.equal(
      JSON.stringify(read(config)),
      `{"neverScan":["10.0.0.2/31"],"maxRisk":"low","allowedAssetGroups":["${uuid}"],"exempt":["Op::a"]}`,
    );
  });

  it("reads what Pulumi makes of values without quotes, and reads its own result back", () => {
    const guardrails = read({
      windows: [{ days: ["monday", "Tue"], from: "5:00", to: "24:00", timeZone, scope: "10.0.0.2-3" }],
      freezes: [{ from: "2026-12-15 00:00:00 +0000 UTC", to: "2027-1-5", timeZone, reason: 412 }],
      allowedAwsAccounts: [123456789012, "012345678901"],
      allowedDomains: ["Bücher.Example."],
      hold: 123,
    });
    assert.deepEqual(guardrails, {
      windows: [{ days: "Mon-Tue", from: "05:00", to: "24:00", timeZone, scope: ["10.0.0.2/31"] }],
      freezes: [{ ...YEAR_END, reason: "412" }],
      allowedAwsAccounts: ["123456789012", "012345678901"],
      allowedDomains: ["xn--bcher-kva.example"],
      hold: "123",
    });
    assert.deepEqual(read(guardrails), guardrails);
  });

  const window = (change) => ({ windows: [{ ...NIGHTS, ...change }] });
  const freeze = (change) => ({ freezes: [{ ...YEAR_END, ...change }] });
  const MISTAKES: [object, RegExp][] = [
    [window({ timeZone: "Europe/Berln" }), /windows\[0\]\.timeZone: .* Did you mean Europe\/Berlin\?/],
    [window({ timeZone: "BST" }), /timeZone: "BST" is not valid here\. Give an IANA time zone/],
    [window({ timeZone: undefined }), /timeZone: a missing value/],
    [window({ days: "Mo-Fr" }), /days: "Mo-Fr" is not valid here\. Give days of the week/],
    [window({ days: null }), /days: a missing value/],
    [window({ to: 320 }), /to: 320 is not valid here\. Give a time .* in quotes/],
    [window({ from: "24:00" }), /from: "24:00" is not valid/],
    [window({ to: "22:00" }), /to: "22:00" is the same as from/],
    [window({ day: "Sat" }), /\.day: is not a known name\. Did you mean days\?/],
    [window({ scope: [] }), /scope: is empty/],
    [window({ scope: ["10.0.0.5/24"] }), /windows\[0\]\.scope: .* has host bits set/],
    [{ windows: [] }, /windows: is empty, which could mean never or always/],
    [{ windows: NIGHTS }, /windows: an object is not valid here\. Give a list/],
    [freeze({ to: "2027-02-30" }), /freezes\[0\]\.to: "2027-02-30" is not valid/],
    [freeze({ to: "2027-01-05 10:00:00 +0000 UTC" }), /without a time/],
    [freeze({ to: "2026-01-05" }), /is before from/],
    [{ hold: false }, /hold: false is not valid here\. .* delete the line/],
    [{ hold: null }, /hold: a missing value/],
    [{ allowedAwsAccounts: [12345678901] }, /allowedAwsAccounts\[0\]: 12345678901 .* each in quotes/],
    [{ allowedDomains: ["*.example.com"] }, /Their subdomains are included/],
    [{ maxFlagValues: { spray_attempts: "3" } }, /maxFlagValues\.spray_attempts: "3" is not valid/],
    [{ exempt: [{ resource: "Template::a" }] }, /exempt\[0\]\.resource: .* "OpTemplate::name"/],
    [{ exempt: [{ resource: "Op::a", rules: ["hold"] }] }, /Nothing is exempt from hold/],
    [{ exempt: [{ resource: "Op::a", expires: "2027-01-01" }] }, /expires: is not a known name/],
  ];
  for (const [config, message] of MISTAKES) {
    it(`refuses ${JSON.stringify(config)}`, () => {
      const { guardrails, problems } = parseGuardrails(JSON.stringify(config));
      assert.match(text(problems), message);
      assert.deepEqual(guardrails, {});
    });
  }

  it("refuses guardrails under a near miss of the namespace, and warns of the project's own", () => {
    const misses = ["pulumi-pentest:guardrails", "Pentest:guardrails", "pentests:guardRails"];
    const others = ["pentest:guardrails", "aws:guardrails", "pentests:region", "estate:guardrails"];
    const { errors, warnings } = namespaceProblems([...misses, ...others], "estate");
    assert.deepEqual(
      errors.map(({ field }) => field),
      misses,
    );
    assert.match(warnings.join("\n"), /^estate:guardrails guards nothing\.[^\n]*$/);
    assert.deepEqual(namespaceProblems(["pentest:guardrails"], "pentest"), { errors: [], warnings: [] });
    assert.deepEqual(namespaceProblems(["pentests:guardrails"], "pentests").errors, []);
  });
});

describe("the rules of what may be attacked", () => {
  const spray = { maxFlagValues: { spray_attempts: 3 } };
  const domains = { allowedDomains: ["example.com"] };
  const aws = { allowedAwsAccounts: ["012345678901"] };
  const all6 = { opParamMaxScope: ["::/0"] };
  /** Rules, a form, and what a template and then a launch of that form are told. */
  const CASES: [object, object, RegExp | undefined, RegExp?][] = [
    [spray, { featureFlags: { spray_attempts: 3 } }, undefined],
    [spray, { featureFlags: { spray_attempts: 4 } }, /spray_attempts: 4 is above .* Set it to 3 or less/],
    [spray, { featureFlags: { spray_attempts: "9" } }, /is not a number/],
    [spray, {}, undefined, /is left to the service's default/],
    [{ maxFlagValues: { spray_atempts: 3 } }, {}, undefined, /Did you mean spray_attempts\?/],
    [{ allowedOpTypes: ["Agent"] }, {}, undefined],
    [
      { allowedOpTypes: ["Agent"] },
      { opType: "Phishing" },
      /"Phishing" is not in the guardrail allowedOpTypes/,
    ],
    [{ allowedOpTypes: ["Phishing"] }, {}, undefined, /"Agent" is not in/],
    [aws, { awsAccountIds: ["012345678901"] }, undefined],
    [aws, { awsAccountIds: ["112345678901"] }, /"112345678901" is not in/],
    [aws, { opType: "AWSPentest" }, undefined, /awsAccountIds: is missing/],
    [domains, { osintDomains: ["Example.com.", "a.b.example.com"] }, undefined],
    [domains, { osintDomains: ["badexample.com"] }, /is not in the guardrail allowedDomains/],
    [domains, { osintDomains: ["other.test,a.example.com"] }, /is not in/],
    [{ allowedScope: ["::/0", "10.0.0.0/8"] }, all6, /as mapped addresses .* allowedScope/],
    [{ allowedScope: ["::/0", "0.0.0.0/0"] }, all6, undefined],
    [{ neverScan: ["10.0.0.9"] }, all6, /10\.0\.0\.9 \(1 address\) is within reach as mapped addresses/],
    [{ neverScan: ["10.0.0.9"] }, { ...all6, opParamBlacklist: ["10.0.0.9"] }, undefined],
    [
      { neverScan: ["10.0.0.9"] },
      { opParamMaxScope: ["10.1.0.0/16"], opParamBlacklist: ["::/0"] },
      undefined,
    ],
    [
      { neverScan: ["10.0.0.9"] },
      { opParamMaxScope: ["10.0.0.0/16"], opParamBlacklist: ["::/0"] },
      /within reach,/,
    ],
  ];
  for (const [rules, form, ofTemplate, ofLaunch = ofTemplate] of CASES) {
    it(`judges ${JSON.stringify(form)} under ${JSON.stringify(rules)}`, () => {
      for (const [rest, message] of [
        ["unread", ofTemplate],
        [undefined, ofLaunch],
      ] as const) {
        const found = breaches(read(rules), { form, unknown: [], rest, catalogue: { spray_attempts: {} } });
        assert.match(text(found), message ?? /^$/);
        assert.deepEqual(
          found.map(({ rule }) => rule),
          message ? Object.keys(rules) : [],
        );
      }
    });
  }

  it("skips what is not known yet", () => {
    const rules = read({ ...spray, ...aws, allowedOpTypes: [] });
    const unknown = unknownAs("unknown", ["opType", "awsAccountIds", "featureFlags.spray_attempts"]);
    assert.deepEqual(breaches(rules, { form: {}, unknown }), []);
  });
});

describe("the rules of time", () => {
  const judge = (config, time: string, form = {}, unknown = []) =>
    timeBreaches(
      read(config),
      {
        form: { opParamMaxScope: ["10.0.0.0/24"], maximumRunTime: 120, ...form },
        unknown: unknownAs("unknown", unknown),
      },
      Date.parse(time),
    );
  const nights = { windows: [NIGHTS] };

  it("allows a run that ends as the window closes, on the day after its last opening", () => {
    assert.deepEqual(judge(nights, "2026-11-07T03:00+01:00"), []);
  });

  it("says when the next launch could be", () => {
    assert.equal(
      text(judge(nights, "2026-11-07T03:01+01:00")),
      "pentest:guardrails.windows: a run of 120 minutes from now is not inside the guardrail windows (Mon-Fri 22:00-05:00 Europe/Berlin). The next launch could be at Mon 2026-11-09 22:00 Europe/Berlin, or now with a maximumRunTime below 119. To merge it at any hour, declare a Schedule with a date as its startOn instead.",
    );
    assert.match(text(judge(nights, "2026-11-02T12:00Z", { maximumRunTime: 420 })), /no time to spare/);
    assert.match(
      text(judge(nights, "2026-11-02T12:00Z", { maximumRunTime: 2 ** 31 - 1 })),
      /longest opening is 420 minutes/,
    );
  });

  it("lets a run pass from one window into the next", () => {
    const windows = [NIGHTS, { from: "05:00", to: "07:00", timeZone }];
    assert.deepEqual(judge({ windows }, "2026-11-03T04:30+01:00"), []);
  });

  it("needs a run time under windows, unless it is not known yet", () => {
    const time = "2026-11-03T01:00+01:00";
    for (const maximumRunTime of [undefined, 0])
      assert.match(text(judge(nights, time, { maximumRunTime })), /^maximumRunTime: sets no limit/);
    assert.deepEqual(judge(nights, time, { maximumRunTime: undefined }, ["maximumRunTime"]), []);
  });

  it("governs each address by the windows that hold it, or else by those without a scope", () => {
    const both = { windows: [NIGHTS, SATURDAY] };
    const [night, saturday] = ["2026-11-03T01:00+01:00", "2026-11-07T09:00-06:00"];
    const allowed = (config, form) =>
      [night, saturday].filter((time) => judge(config, time, form).length === 0);
    const wide = { opParamMaxScope: ["10.0.0.0/8"] };
    assert.deepEqual(allowed(both, {}), [night]);
    assert.deepEqual(allowed(both, { opParamMaxScope: ["10.4.1.0/24"] }), [saturday]);
    assert.deepEqual(allowed(both, { ...wide, opParamBlacklist: ["10.4.0.0/16"] }), [night]);
    assert.deepEqual(allowed(both, { opType: "ExternalAttack" }), [night]);
    assert.deepEqual(allowed({ windows: [SATURDAY] }, {}), [night, saturday]);
    for (const opParamMaxScope of [["::/0"], ["intranet"], undefined])
      assert.deepEqual(allowed({ windows: [SATURDAY] }, { opParamMaxScope }), [saturday]);
    assert.match(text(judge(both, night, wide)), /never allowed at the same time/);
  });

  it("refuses a run that touches a freeze, with its reason", () => {
    const config = { freezes: [YEAR_END] };
    assert.deepEqual(judge(config, "2026-12-14T22:00+01:00"), []);
    assert.deepEqual(judge(config, "2027-01-06T00:00+01:00"), []);
    for (const time of ["2026-12-14T22:01+01:00", "2027-01-05T23:59+01:00"])
      assert.match(
        text(judge(config, time)),
        /\("year end"\)\. The next launch could be at Wed 2027-01-06 00:00/,
      );
    const long = { ...nights, freezes: [{ ...YEAR_END, to: "2030-01-05" }] };
    assert.match(text(judge(long, "2026-12-16T01:00+01:00")), /could be at Mon 2030-01-07 22:00/);
  });

  it("quotes the hold", () => {
    assert.match(text(holdBreaches({ hold: "INC-123\n" })), /hold: is set \("INC-123\\u000a"\)/);
    assert.deepEqual(holdBreaches({}), []);
  });

  it("warns of an internal launch that may start late, or run on into a freeze", () => {
    const launch = (form) => ({ form, unknown: [] });
    assert.match(lateStartWarning(nights, launch({})).message, /12 hours/);
    for (const form of [{ runnerUuid: "u" }, { runnerName: "n" }, { opType: "ExternalAttack" }])
      assert.equal(lateStartWarning(nights, launch(form)), undefined);
    assert.equal(lateStartWarning({ maxRisk: "low" }, launch({})), undefined);
    assert.match(
      openEndWarning({ freezes: [YEAR_END] }, launch({}), MONDAY).message,
      /before the freeze from 2026-12-15/,
    );
    assert.equal(openEndWarning({ freezes: [YEAR_END] }, launch({ maximumRunTime: 5 }), MONDAY), undefined);
  });
});

describe("exemptions", () => {
  const RULES = { maxRisk: "low", maxRunTime: 60, hold: "INC-1" };
  const urn = "urn:pulumi:dev::p::pulumi-nodejs:dynamic/pentest:Op::dmz";
  const bind = (exemption, type, now = MONDAY) =>
    rulesFor(
      read({ ...RULES, exempt: [exemption] }),
      { type, name: "dmz", urn: urn.replace(":Op:", `:${type}:`) },
      now,
    );
  const letOff = (exemption) =>
    ["OpTemplate", "Op", "Schedule"].filter((type) => !bind(exemption, type).rules.maxRisk);

  it("let off only the resource that they name", () => {
    assert.deepEqual(letOff("OpTemplate::dmz"), ["OpTemplate"]);
    assert.deepEqual(letOff({ resource: "Schedule::dmz" }), ["Schedule"]);
    assert.deepEqual(letOff({ resource: urn }), ["Op"]);
    assert.deepEqual(bind("Op::other", "Op"), { rules: RULES, warnings: [] });
  });

  it("never lift a hold", () => {
    assert.deepEqual(bind("Op::dmz", "Op"), {
      rules: { hold: "INC-1" },
      warnings: [{ code: "exempt", resource: "dmz", message: "It is exempt from pentest:guardrails." }],
    });
  });

  it("lift the named rules until the end of their last day", () => {
    const exemption = { resource: "Op::dmz", rules: ["maxRisk"], until: "2027-03-31", reason: "SEC-412" };
    const end = Date.parse("2027-04-01");
    assert.deepEqual(bind(exemption, "Op", end - 1), {
      rules: { maxRunTime: 60, hold: "INC-1" },
      warnings: [
        {
          code: "exempt",
          resource: "dmz",
          message: "It is exempt from maxRisk in pentest:guardrails until 2027-03-31 (SEC-412).",
        },
      ],
    });
    const expired = bind(exemption, "Op", end);
    assert.deepEqual(expired.rules, RULES);
    assert.match(expired.warnings[0].message, /expired after 2027-03-31/);
  });
});

describe("comparing guardrails", () => {
  const compare = (base, next) =>
    compareGuardrails(read(base), read(next), MONDAY).map(
      ({ level, message }) => `${level}: ${renderPhrase(message, String)}`,
    );
  const exempt = (change) => ({
    exempt: [{ resource: "Op::a", rules: ["maxRisk"], until: "2027-03-31", ...change }],
  });

  const LOOSENINGS: [object, object, RegExp][] = [
    [{ allowedScope: [] }, {}, /allowedScope is removed/],
    [
      { allowedScope: "10.0.0.0/24" },
      { allowedScope: "10.0.0.0/23" },
      /allows 10\.0\.1\.0\/24 \(256 addresses\)/,
    ],
    [{ neverScan: "10.0.0.9" }, {}, /neverScan is loosened: it allows 10\.0\.0\.9/],
    [{ maxRisk: "low" }, { maxRisk: "high" }, /above low, up to high/],
    [{ maxRunTime: 60 }, { maxRunTime: 61 }, /more than 60 minutes, up to 61/],
    [
      { allowedAssetGroups: [] },
      { allowedAssetGroups: ["5e9c8caf-f7e8-4187-801d-b97c68e547da"] },
      /allows 5e9c/,
    ],
    [{ maxFlagValues: { a: 3 } }, { maxFlagValues: { a: 4 } }, /a above 3, up to 4/],
    [{ maxFlagValues: { a: 3, b: 1 } }, { maxFlagValues: { b: 1 } }, /a above 3, without limit/],
    [{ allowedOpTypes: ["Agent"] }, { allowedOpTypes: ["Agent", "Phishing"] }, /allows Phishing\./],
    [{ allowedAwsAccounts: [] }, { allowedAwsAccounts: ["012345678901"] }, /allows 012345678901/],
    [{ allowedDomains: ["a.example.com"] }, { allowedDomains: ["example.com"] }, /allows example\.com/],
    [{ hold: "INC-123" }, {}, /hold is removed \(INC-123\)/],
    [{ windows: [NIGHTS] }, {}, /windows is removed/],
    [
      { windows: [NIGHTS] },
      { windows: [{ ...NIGHTS, to: "06:00" }] },
      /first from Tue 2026-11-03 05:00 to Tue 2026-11-03 06:00 Europe/,
    ],
    [
      { windows: [NIGHTS] },
      { windows: [{ ...NIGHTS, scope: "0.0.0.0/0, ::/0" }] },
      /allows attacks at any time/,
    ],
    [
      { windows: [SATURDAY] },
      { windows: [{ ...SATURDAY, scope: "10.4.0.0/17" }] },
      /on 10\.4\.128\.0\/17 at any time/,
    ],
    [
      { freezes: [YEAR_END] },
      { freezes: [{ ...YEAR_END, to: "2027-01-04" }] },
      /from Tue 2027-01-05 00:00 to Wed .* \(year end\)/,
    ],
    [{ freezes: [{ ...YEAR_END, from: "2031-01-01", to: "9999-12-31" }] }, {}, /from Wed 2031-01-01/],
    [{}, { exempt: ["Op::a"] }, /allows Op::a to break every rule but hold with no end date/],
    [exempt({}), exempt({ until: "2027-04-01" }), /Op::a to break maxRisk until 2027-04-01/],
    [exempt({}), exempt({ rules: ["maxRisk", "windows"] }), /to break windows until/],
  ];
  for (const [base, next, message] of LOOSENINGS) {
    it(`calls it danger, and its reverse info: ${message.source}`, () => {
      const [change, ...more] = compare(base, next);
      assert.match(change, /^danger: /);
      assert.match(change, message);
      assert.deepEqual(more, []);
      assert.deepEqual(
        compare(next, base).map((line) => line.split(":")[0]),
        ["info"],
      );
    });
  }

  it("tells both sides of a move, danger first", () => {
    const moved = compare({ windows: [NIGHTS] }, { windows: [NIGHTS, SATURDAY] });
    assert.deepEqual(
      moved.map((line) => /^(\w+): .* on (\S+)/.exec(line).slice(1)),
      [
        ["danger", "10.4.0.0/16"],
        ["info", "10.4.0.0/16"],
      ],
    );
  });

  it("finds nothing in another spelling, or in tidying what is past", () => {
    const halves = [
      { ...NIGHTS, to: "24:00" },
      { ...NIGHTS, days: "Tue-Sat", from: "00:00" },
    ];
    const past = {
      freezes: [{ ...YEAR_END, from: "2025-12-15", to: "2026-01-05" }],
      ...exempt({ until: "2026-01-01" }),
    };
    assert.deepEqual(
      compare(
        { windows: [NIGHTS], allowedScope: "10.0.0.0/23", hold: "a", ...past },
        { windows: halves, allowedScope: "10.0.1.0/24 10.0.0.0/24", hold: "b", neverScan: [] },
      ),
      [],
    );
  });
});
