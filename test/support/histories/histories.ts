// Random histories of one stack: a service, a first program, and moves. Each move is a commit, something that a
// person does outside the code, and an `up` that may go wrong. The model test holds them to the product's promises, and
// the differential test plays them on the real engine too.
import fc from "fast-check";
import type { Fault, Sandbox, SandboxOptions } from "../../../sandbox";
import { FAULT_REPLIES } from "../../../sandbox/options";
import {
  component,
  type Declaration,
  op,
  secret,
  TRANSFORMS,
  template,
  uuid,
} from "../simulator/declarations";
import type { EngineVersion } from "../simulator/engineModel";
import { schedule } from "../simulator/schedules";

const [HAND_MADE, RUNNER] = [uuid(5), uuid(7)];

/** What the account holds before the first `up`. */
export function prepare({ portal }: Sandbox) {
  Object.assign(portal.addTemplate("By hand", { op_param_max_scope: "10.0.0.0/24" }), { uuid: HAND_MADE });
  Object.assign(portal.addRunner("berlin"), { uuid: RUNNER });
}

/** One of these in `odds` draws, and otherwise nothing. Shrinking leads to nothing. */
const sometimes = <T>(odds: number, ...values: T[]) =>
  fc.oneof(
    { withCrossShrink: true },
    { weight: odds - 1, arbitrary: fc.constant(undefined) },
    { weight: 1, arbitrary: fc.constantFrom(...values) },
  );

const withoutBlanks = (object: object) =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
const record = (fields) => fc.record(fields).map(withoutBlanks);

/** Every answer to what is not known of the real service, but those that only reports and sign-in meet. */
const QUIRKS = {
  ignoresNull: [true],
  ignoredFlags: [["zerologon"]],
  ignoresUnknownFlags: [true],
  listsOnlySetFlags: [true],
  respells: [true],
  missingTemplate: ["404", "null"],
  duplicatesNames: [true],
  searchFindsNothing: [true],
  listLagMs: [2000, 20_000],
  bareOpReply: [true],
  altersLaunches: [{ op_param_max_scope: "10.0.0.0/8" }, { op_name: "Renamed by the service" }],
  refusesDefs: [true],
  extraFields: [["future_field"]],
  withoutFields: [["k8s_namespace"]],
  withoutMembers: [["ScheduledAction.next_triggered_ats"], ["Query.schedule"]],
  unlistedTypes: [["Phishing"]],
  refusesEarlyCancel: [true],
  refusesPausedCancel: [true],
  runnerQueue: ["pauseHolds", "pauseFrees"],
  ignoresStartPaused: [true],
  cancelledState: ["canceled"],
  unstablePages: [true],
  expiry: ["unauthorized", "access-denied", "graphql"],
  ignoresTemplateName: [true],
  writesEnable: [true],
  dropsEmptySchedules: [true],
  missingSchedule: ["403", "null"],
  idleActionsFail: [true],
  dropsNullParams: [true],
  defaultFlags: [{ zerologon: true }, { spray_attempts: 5 }],
  cronSpelling: ["names", "lists", "names", "lists", "names", "lists", "foreign"],
  refusesCronLists: [true],
  misreadsCron: ["lists", "weekdays"],
};
/** Under these many steps rightly fail, which leaves little else to see. So each is rare. */
export const CRIPPLING = [
  "defaultFlags",
  "ignoredFlags",
  "ignoresNull",
  "altersLaunches",
  "refusesDefs",
  "misreadsCron",
  "refusesCronLists",
  "dropsNullParams",
  "refusesPausedCancel",
  "refusesEarlyCancel",
];

const anyService: fc.Arbitrary<SandboxOptions> = fc.record({
  dialect: fc.constantFrom("full", "full", "full", "full", "full", "product", "product", "product", "spec"),
  cancelMs: fc.constantFrom(0, 1000),
  quirks: record(
    Object.fromEntries(
      Object.entries(QUIRKS).map(([name, values]) => [
        name,
        sometimes<unknown>(CRIPPLING.includes(name) ? 40 : 5, ...values),
      ]),
    ),
  ),
});

/** Clocks start at midnight on Thursday 2026-01-01, in UTC. Each rule has a value that most programs meet. */
const GUARDRAILS = {
  allowedScope: [["10.0.0.0/8"], ["10.0.0.0/24"]],
  neverScan: [["192.168.0.0/16"], ["10.0.0.1"], ["10.0.5.0/24"]],
  maxRisk: ["moderate", "low", "none"],
  maxRunTime: [90, 60],
  maxFlagValues: [{ spray_attempts: 3 }, { spray_attempts: 1 }],
  allowedOpTypes: [["Agent"], ["Agent", "ExternalAttack"], ["ExternalAttack"]],
  allowedAssetGroups: [[uuid(9)]],
  allowedAwsAccounts: [["012345678901"]],
  allowedDomains: [["example.com"]],
  windows: [
    [{ from: "00:00", to: "18:00", timeZone: "UTC" }],
    [{ from: "00:00", to: "05:00", timeZone: "UTC" }],
  ],
  freezes: [
    [{ from: "2026-01-04", to: "2026-01-05", timeZone: "UTC" }],
    [{ from: "2026-01-02", to: "2026-01-02", timeZone: "UTC" }],
    [{ from: "2026-01-03", to: "2026-01-04", timeZone: "UTC", scope: ["10.0.5.0/24"] }],
  ],
  hold: ["INC-1"],
  exempt: [["OpTemplate::t"], [{ resource: "OpTemplate::t", until: "2026-01-01" }], [{ resource: "Op::a" }]],
};
const anyGuardrails = record(
  Object.fromEntries(
    Object.entries(GUARDRAILS).map(([name, values]) => [
      name,
      sometimes<unknown>(name === "freezes" ? 3 : 12, ...values),
    ]),
  ),
);

/** Options that a program can come by without writing them on the resource. */
const INHERITED = {
  retainOnDelete: () => ({ retainOnDelete: true }),
  deletedWith: (t: Declaration) => ({ deletedWith: t }),
  "a transform that retains": () => ({ transforms: [TRANSFORMS.addsRetainOnDelete] }),
  "a transform with fresh options": () => ({ transforms: [TRANSFORMS.returnsFreshOptions] }),
};

/** What a commit can change. The form is in the service's own names, so that checks owe nothing to the product. */
function codeFields(engine: EngineVersion) {
  const ifCurrent = (arbitrary) => (engine === "current" ? arbitrary : fc.constant(undefined));
  return {
    // The template.
    scope: fc.constantFrom("10.0.0.0/24", "10.0.0.0/16"),
    isMinScope: sometimes(8, true),
    op_param_blacklist: fc.constantFrom(undefined, "10.0.0.1", "10.0.0.2"),
    maximum_run_time: fc.constantFrom(60, 60, 90, undefined),
    zerologon: fc.constantFrom(undefined, false, true),
    osint_domains: sometimes(8, ["example.com"], ["example.org"]),
    secretField: sometimes(6, "opParamMaxScope", "opParamBlacklist"),
    site: sometimes(6, "t2"),
    uuid: sometimes(8, HAND_MADE),
    templateDeletesFirst: sometimes(2, true),
    // Two launches.
    trigger: fc.constantFrom(undefined, 1, 1, 2),
    ownFields: sometimes<object>(
      5,
      { opParamMaxScope: "10.0.0.0/8" },
      { opParamMaxScope: "0.0.0.0/0" },
      { featureFlags: { bluekeep: true } },
    ),
    naming: fc.constantFrom("a", "a", "a2 with alias", "a2 with alias", "a2"),
    isUntagged: sometimes(6, true),
    secondIsPaused: sometimes(2, true, false),
    // Two schedules.
    schedule: fc.constantFrom(undefined, "on", "on", "on", "off"),
    hours: fc.constantFrom([1, 5], [1, 3], [9, 17]),
    startOn: sometimes(8, "2026-01-03", "2026-01-06"),
    scheduleName: sometimes(2, "night", "night", "next"),
    scheduleNaming: sometimes(5, "s2", "s2 with alias"),
    twin: sometimes(4, "beside it", "with the names swapped"),
    // Options.
    inherited: sometimes(3, ...Object.keys(INHERITED)),
    retries: ifCurrent(sometimes(3, 2)),
    replaceWith: ifCurrent(sometimes(4, true)),
    replacementTrigger: sometimes(2, 1, 2),
    guardrails: fc.oneof(fc.constant(undefined), anyGuardrails),
  };
}

/** The template's fields and flags. */
export function declaredForm(code) {
  const { isMinScope, scope, op_param_blacklist, maximum_run_time, zerologon, osint_domains } = code;
  const scopeField = isMinScope ? "op_param_min_scope" : "op_param_max_scope";
  return withoutBlanks({
    [scopeField]: scope,
    op_param_blacklist,
    maximum_run_time,
    osint_domains,
    zerologon,
    runner_uuid: RUNNER,
  });
}

export function programOf(code): Declaration[] {
  const form = declaredForm(code);
  const args = {
    uuid: code.uuid,
    opParamMaxScope: form.op_param_max_scope,
    opParamMinScope: form.op_param_min_scope,
    opParamBlacklist: form.op_param_blacklist,
    maximumRunTime: form.maximum_run_time,
    osintDomains: form.osint_domains,
    runnerUuid: form.runner_uuid,
    featureFlags: { zerologon: form.zerologon },
  };
  if (args[code.secretField]) args[code.secretField] = secret(args[code.secretField]);
  const { retries, replacementTrigger, trigger, secondIsPaused } = code;
  const t = template(args, code.site ?? "t", { deleteBeforeReplace: code.templateDeletesFirst, retries });
  const parent = component("site", INHERITED[code.inherited]?.(t));
  const opts = { parent, retries, replaceWith: code.replaceWith && [t] };
  const named = (naming: string, former: string) =>
    [
      naming.split(" ")[0],
      naming.endsWith("alias") ? { ...opts, aliases: [{ name: former }] } : opts,
    ] as const;
  const program = [t, parent];

  const launchTag = code.isUntagged && false;
  if (trigger)
    program.push(
      op(
        { template: t, opName: "a", triggers: [trigger], launchTag, ...code.ownFields },
        ...named(code.naming, "a"),
      ),
    );
  if (secondIsPaused !== undefined)
    program.push(op({ template: t, opName: "b", startPaused: secondIsPaused }, "b", { retries }));

  if (code.schedule) {
    const [from, to] = code.hours.map((hour: number) => `${String(hour).padStart(2, "0")}:00`);
    const timing = {
      template: t,
      startOn: code.startOn ?? "Mon-Sun",
      window: { from, to, timeZone: "UTC" },
      adopt: code.adopt,
    };
    const [name, options] = named(code.scheduleNaming ?? "s", "s");
    const [own, other] = code.twin === "with the names swapped" ? ["twin", name] : [name, "twin"];
    const { scheduleName } = code;
    program.push(
      schedule({ ...timing, scheduleName, enabled: code.schedule === "on" }, own, {
        ...options,
        replacementTrigger,
      }),
    );
    if (code.twin) program.push(schedule({ ...timing, scheduleName: "twin", enabled: false }, other, opts));
  }
  return program;
}

const TEMPLATE_EDITS = [
  { op_param_max_scope: "10.9.0.0/16", op_param_min_scope: null },
  { op_param_min_scope: "10.9.0.1", op_param_max_scope: null },
  { op_param_blacklist: "10.0.0.99" },
  { op_param_blacklist: null },
  { maximum_run_time: null },
  { op_name: "Portal's", feature_flags: { zerologon: true, bluekeep: true } },
];

type Command = (args: string[]) => Promise<unknown>;
const lastTemplate = ({ portal }: Sandbox) => portal.templates.slice(1).at(-1);

const ACTS = {
  "delete the template": (sandbox: Sandbox) => sandbox.portal.deleteTemplate(lastTemplate(sandbox)?.uuid),
  "finish a pentest": ({ portal }: Sandbox) => portal.liveOps[0]?.finish(),
  "expire the tokens": (sandbox: Sandbox) => sandbox.expireTokens(),
  "delete a schedule": ({ portal }: Sandbox) => portal.deleteSchedule(portal.schedules[0]?.name),
  "disable a schedule": ({ portal }: Sandbox) => Object.assign(portal.schedules[0] ?? {}, { enabled: false }),
  stop: (_, command: Command) => command(["stop", "--all", "--yes", "--schedules"]),
  enable: (_, command: Command) => command(["enable", "--all", "--yes"]),
};

/** What a person does in the portal, or with the command. */
export async function act(outside: string | object | undefined, sandbox: Sandbox, command: Command) {
  if (typeof outside === "string") return ACTS[outside](sandbox, command);
  if (outside && lastTemplate(sandbox))
    sandbox.portal.editTemplate(lastTemplate(sandbox).uuid, { ...outside });
  return undefined;
}

/** Those that only a create or an update sends. The engine runs these one at a time, but deletes side by side. */
export const WRITES = ["create_op", "save_op_template", "update_op_template", "create_scheduled_action"];
export const REMOVALS = ["cancel_op", "pause_op", "delete_scheduled_action"];

const anyFault: fc.Arbitrary<Fault> = fc
  .record({
    reply: fc.constantFrom(...FAULT_REPLIES.filter((reply) => reply !== "huge")),
    operation: fc.constantFrom("create_op", ...WRITES, ...REMOVALS, "pentests_page", undefined, undefined),
    skip: fc.nat(9),
    times: fc.constantFrom(1, 1, 7, Number.POSITIVE_INFINITY),
    takesEffect: fc.boolean(),
  })
  .map((drawn) => ({
    ...drawn,
    skip: drawn.operation ? (drawn.operation.endsWith("action") ? drawn.skip % 3 : 0) : drawn.skip,
    // A service that says "no" has not done it.
    takesEffect: drawn.takesEffect && !["forbidden", "echo", "rate-limit"].includes(drawn.reply),
  }));

export const [TEMPLATES, OPS, SCHEDULES] = [
  ["t", "t2"],
  ["a", "a2", "b"],
  ["s", "s2", "twin"],
];

/** Runs of moves that chance would rarely give. Each is laid over a random move. */
const STORIES = [
  [{ commit: { schedule: "on", hours: [1, 3] } }, { commit: { hours: [1, 5], scheduleNaming: "s2" } }],
  [
    { commit: { schedule: "on", scope: "10.0.0.0/24", hours: [1, 3] } },
    { commit: { scope: "10.0.0.0/16", hours: [9, 17] } },
  ],
  [
    { commit: { site: "t", op_param_blacklist: "10.0.0.1" } },
    { commit: { site: "t2", op_param_blacklist: undefined } },
  ],
  [
    { commit: { trigger: 1, ownFields: undefined } },
    { commit: { ownFields: { featureFlags: { bluekeep: true } } } },
  ],
  [
    { commit: { naming: "a", trigger: 1 } },
    { commit: { naming: "a2 with alias" } },
    { commit: { naming: "a" } },
  ],
  [
    { commit: { naming: "a", trigger: 1, inherited: "a transform that retains" } },
    { commit: { naming: "a2 with alias", trigger: 2 }, replace: OPS },
  ],
  [{ commit: { trigger: undefined } }, { commit: { trigger: 1 }, killAt: "create_op" }, { outside: "stop" }],
  [
    { commit: { schedule: "on", scheduleName: "night" } },
    { commit: { scheduleName: "next" }, killAt: "run-pentest", isReverted: true },
    { wait: 26 },
  ],
  [
    { commit: { schedule: "on", scheduleName: "night", inherited: "a transform that retains" } },
    { commit: { scheduleName: "next", scheduleNaming: "s2 with alias" }, replace: SCHEDULES },
  ],
  [
    { commit: { schedule: "on" } },
    { outside: "stop", commit: { scheduleNaming: "s2", scheduleName: "next" } },
  ],
  ...[10, 20, 30].map((stopAt) => [
    { commit: { schedule: "on", scheduleName: "night" } },
    { commit: { scheduleName: "next" }, stopAt },
  ]),
  [{ commit: { secondIsPaused: true } }, { commit: { secondIsPaused: false } }],
  [
    { commit: { schedule: "on" } },
    { outside: "stop", replace: SCHEDULES },
    { outside: "enable", refresh: true },
  ],
  [
    { commit: { schedule: "on", scheduleName: "night", twin: "beside it" } },
    { outside: "stop", commit: { twin: "with the names swapped" } },
  ],
  [
    { commit: { schedule: "off" } },
    { commit: { schedule: "on" }, killAfter: 2 },
    { outside: "stop", refresh: true },
  ],
  [{ commit: { schedule: "on", guardrails: { freezes: GUARDRAILS.freezes[0] } }, wait: 0 }, { wait: 100 }],
  [
    { commit: { schedule: "on", guardrails: { freezes: GUARDRAILS.freezes[0] } }, wait: 0 },
    { wait: 130, skipsNights: true },
  ],
];

export function anyHistory(engine: EngineVersion, length: { minLength: number; maxLength: number }) {
  const fields = codeFields(engine);
  const commit = fc
    .tuple(fc.record(fields), fc.subarray(Object.keys(fields), { maxLength: 4 }))
    .map(([all, keys]) => Object.fromEntries(keys.map((key) => [key, all[key]])));
  const move = record({
    /** Hours that pass before it. */
    wait: sometimes(2, 2, 10, 26, 50),
    /** The nightly job does not run in those hours. */
    skipsNights: sometimes(2, true),
    outside: sometimes<string | object>(2, ...TEMPLATE_EDITS, ...Object.keys(ACTS), "stop", "stop"),
    commit,
    isDestroy: sometimes(25, true),
    refresh: sometimes(2, true),
    replace: sometimes(4, TEMPLATES, OPS, SCHEDULES),
    taint: engine === "current" ? sometimes(7, TEMPLATES, OPS, SCHEDULES) : fc.constant(undefined),
    target: sometimes(10, TEMPLATES, OPS, SCHEDULES, [...TEMPLATES, ...OPS]),
    fault: fc.oneof({ withCrossShrink: true }, { weight: 3, arbitrary: fc.constant(undefined) }, anyFault),
    /** The process is killed at this write, which the service carries out. */
    killAfter: sometimes(6, 1, 1, 2, 3),
    /** After the `up`, the commit is taken back. */
    isReverted: sometimes(5, true),
    /** Someone disables every schedule just before this request of the `up`. */
    stopAt: fc.oneof({ withCrossShrink: true }, { weight: 5, arbitrary: fc.constant(undefined) }, fc.nat(50)),
    requestsPerSecond: sometimes(6, 1),
    lacksKey: sometimes(4, true),
  });
  return fc
    .record({
      service: anyService,
      first: record(fields),
      moves: fc.array(move, length),
      story: sometimes<object[]>(2, ...STORIES),
    })
    .map(({ service, first, moves, story = [] }) => ({
      service,
      // The specification has no way to create a template, and no schedules.
      first: service.dialect === "spec" ? { ...first, uuid: HAND_MADE, schedule: undefined } : first,
      moves: Array.from({ length: Math.max(moves.length, story.length) }, (_, at) => ({
        commit: {},
        ...moves[at],
        ...story[at],
      })) as typeof moves,
    }));
}
