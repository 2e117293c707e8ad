/**
 * The reports of `pulumi-pentest status`, `coverage` and `wait`, for a program that feeds a chat or a ticket system.
 * Each function returns what its command prints with `--format json`. They only read, so a Read-only key is enough.
 * @module
 */
import * as z from "zod";
import { parseConnection } from "../provider/api/connection";
import { processRuntime, type Runtime } from "../provider/api/runtime";
import { PentestError } from "../provider/common/error";
import { refuse } from "../provider/common/problem";
import { printable } from "../provider/common/text";
import { MINUTE } from "../provider/model/calendar/intervals";
import { type Guardrails, parseGuardrails } from "../provider/model/guardrails";
import type { AddressSet } from "../provider/model/scope/addresses";
import { parseScope, scopeOf } from "../provider/model/scope/scope";
import { type CoverageJson, coverageJson } from "../report/coverage/json";
import { type GateJson, gateJson } from "../report/gate/json";
import { type StatusJson, statusJson } from "../report/status/json";
import { type Region, serviceWith, toRegions } from "./accounts";
import { connectionsInEnv, type NamedConnection, URL_HINT } from "./connections";
import { readCoverage } from "./coverage/coverage";
import { restoreBaseline } from "./gate/baseline";
import { runGate } from "./gate/gate";
import type { InventoryEntry } from "./inventory";
import { OptionError } from "./optionError";
import { DEADLINE_SEVERITIES, type Deadlines, MAX_DEADLINE_DAYS } from "./status/deadlines";
import { readStatus } from "./status/status";
import { type Acceptance, parseAcceptances } from "./weaknesses/acceptances";

export type { NetworkJson, StandingJson } from "../report/coverage/json";
export type { FindingJson } from "../report/json";
export type { BreachJson, ScheduleJson } from "../report/status/json";
export type { Acceptance, CoverageJson, Deadlines, GateJson, Guardrails, NamedConnection, StatusJson };
export { PentestError };

export interface ReportOptions {
  /** Each service's URL, and the variable that holds its key. The default is `PENTEST_CONNECTIONS`, or else `PENTEST_BASE_URL`. */
  connections?: NamedConnection[];
  /** Called with each warning. The default is `process.emitWarning`. */
  onWarning?: (message: string) => void;
  /** @internal In place of the real network, clock and environment. */
  runtime?: Runtime;
}

/** One row of an inventory. */
export interface InventoryRow {
  /** An address, a subnet or a range. */
  network: string;
  label?: string;
  /** For `getStatus`: who must fix its weaknesses. */
  owner?: string;
  /** For `getCoverage`: the URL, company or key variable of the connection that it belongs to. */
  account?: string;
}

export interface GetStatusOptions extends ReportOptions {
  /** The default is 90 days before `until`. */
  since?: Date;
  /** The default is now. */
  until?: Date;
  /** Keeps these schedules, and what they found. */
  schedules?: string[];
  /** Keeps these owners' weaknesses, and nothing of anyone else's. It needs `inventory`. */
  owners?: string[];
  /** @default 45 */
  maxIdleDays?: number;
  /** Such as `{ critical: 7, high: 30 }`. */
  fixWithin?: Deadlines;
  acceptances?: Acceptance[];
  inventory?: InventoryRow[];
  /** The value of `pentest:guardrails`. */
  rules?: Guardrails;
}

export interface GetCoverageOptions extends ReportOptions {
  inventory: InventoryRow[];
  /** Addresses that are out of scope on purpose. */
  exclude?: string[];
  /** The default is now. */
  until?: Date;
  /** @default 90 */
  maxAgeDays?: number;
  /** The value of `pentest:guardrails`. Its freezes do not count towards a network's age. */
  rules?: Guardrails;
}

export interface JudgePentestOptions extends ReportOptions {
  opId: string;
  failOn?: "low" | "medium" | "high" | "critical";
  /** An earlier pentest's id, or what this function returned for it. */
  baseline?: string | GateJson;
  acceptances?: Acceptance[];
  /** Vulnerability ids. */
  ignore?: string[];
  /** In place of every other rule about hosts. */
  minHosts?: number;
  /** How long to wait for the results. @default 1440 */
  timeoutMinutes?: number;
}

const days = z.int().min(0).max(36_500);
const names = z.array(z.string()).min(1).optional();
const inventory = z.array(
  z.strictObject({
    network: z.string(),
    label: z.string().optional(),
    owner: z.string().optional(),
    account: z.string().optional(),
  }),
);
/** What has a parser of its own is checked there. */
const parsedLater = z.unknown().optional();
const shared = {
  connections: z.array(z.looseObject({})).optional(),
  onWarning: parsedLater,
  runtime: parsedLater,
};

const statusOptions = z.strictObject({
  ...shared,
  since: z.date().optional(),
  until: z.date().optional(),
  schedules: names,
  owners: names,
  maxIdleDays: days.default(45),
  fixWithin: z.partialRecord(z.enum(DEADLINE_SEVERITIES), days.max(MAX_DEADLINE_DAYS).optional()).default({}),
  acceptances: parsedLater,
  inventory: inventory.optional(),
  rules: parsedLater,
});
const coverageOptions = z.strictObject({
  ...shared,
  inventory: inventory.min(1),
  exclude: z.array(z.string()).default([]),
  until: z.date().optional(),
  maxAgeDays: days.default(90),
  rules: parsedLater,
});
const gateOptions = z.strictObject({
  ...shared,
  opId: z.string().min(1),
  failOn: z.enum(["low", "medium", "high", "critical"]).optional(),
  baseline: parsedLater,
  acceptances: parsedLater,
  ignore: z.array(z.string()).default([]),
  minHosts: z.int().min(0).optional(),
  timeoutMinutes: z.number().positive().default(1440),
});

/**
 * Each schedule's health, the open weaknesses with their owners and deadlines, and the rules that were broken.
 * What cannot be read is not thrown: it is in `failures`, and `outcome` is then `incomplete`.
 *
 * @example
 * const { weaknesses } = await getStatus({ fixWithin: { critical: 7 } });
 * const overdue = weaknesses.filter((weakness) => weakness.overdue);
 */
export async function getStatus(options: GetStatusOptions = {}): Promise<StatusJson> {
  const given = check(statusOptions, options);
  const { regions, runtime } = connect(options);
  const status = await readStatus(regions, {
    now: runtime.now(),
    since: given.since?.getTime(),
    until: given.until?.getTime(),
    schedules: given.schedules,
    owners: given.owners,
    maxIdleDays: given.maxIdleDays,
    deadlines: given.fixWithin,
    acceptances: acceptancesOf(given.acceptances),
    inventory: given.inventory && entriesOf(given.inventory),
    guardrails: guardrailsOf(given.rules),
  });
  return asPrinted(statusJson(status.report()));
}

/** When each network was last tested. It throws if no account can be read. Any other failure is in `failures`. */
export async function getCoverage(options: GetCoverageOptions): Promise<CoverageJson> {
  const given = check(coverageOptions, options);
  const { regions, runtime } = connect(options);
  const report = await readCoverage(regions, {
    now: runtime.now(),
    until: given.until?.getTime(),
    maxAgeDays: given.maxAgeDays,
    inventory: entriesOf(given.inventory),
    exclusions: addressesOf("exclude", given.exclude),
    freezes: guardrailsOf(given.rules)?.freezes,
  });
  if (report.accounts.length === 0)
    throw new PentestError(
      report.failures.map(({ baseUrl, message }) => `${baseUrl}: ${message}`).join("\n"),
    );
  return asPrinted(coverageJson(report, { inventory: "inventory", exclusions: [] }));
}

/** Waits for a pentest's results, and judges them. It throws if there are none: the pentest failed, was stopped or took too long. */
export async function judgePentest(options: JudgePentestOptions): Promise<GateJson> {
  const given = check(gateOptions, options);
  const { opId, failOn, minHosts, ignore, baseline } = given;
  const { regions, runtime } = connect(options);
  const request = {
    ...{ opId, failOn, minHosts, ignore },
    baseline:
      baseline === undefined || typeof baseline === "string"
        ? baseline
        : restoreBaseline("the object", baseline, given),
    acceptances: acceptancesOf(given.acceptances),
    timeoutMs: given.timeoutMinutes * MINUTE,
    watcher: { onState() {}, onFault: runtime.warn },
  };
  return asPrinted(gateJson(await runGate(await serviceWith(regions, opId, runtime.warn), request)));
}

/** A misspelt option is refused, since a gate without its threshold would pass everything. */
function check<T>(schema: z.ZodType<T>, options: unknown): T {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  throw new OptionError(printable(issue?.path.join(".") || "options"), `${printable(issue?.message ?? "")}.`);
}

function connect({ connections, onWarning, runtime: given }: ReportOptions): {
  regions: Region[];
  runtime: Runtime;
} {
  const runtime = given ?? processRuntime(onWarning ?? ((message) => process.emitWarning(message)));
  const named = connections?.map((each, at): NamedConnection => {
    const { connection, problems } = parseConnection({
      baseUrl: each.baseUrl ?? "",
      apiKeyEnv: each.apiKeyEnv,
    });
    refuse(`connections[${at}] cannot be used.`, problems);
    return { baseUrl: connection.baseUrl ?? "", apiKeyEnv: connection.apiKeyEnv };
  });
  const all = named ?? connectionsInEnv(runtime.env);
  if (all.length > 0) return { regions: toRegions(runtime, all), runtime };
  throw new OptionError(
    "connections",
    `none is given, and there is no default host. Give one, or set PENTEST_BASE_URL to ${URL_HINT}.`,
  );
}

function addressesOf(field: string, given: string[]): AddressSet {
  const { entries, problems } = parseScope(field, given);
  refuse("The addresses cannot be used.", problems);
  return scopeOf(entries).addresses;
}

function entriesOf(rows: InventoryRow[]): InventoryEntry[] {
  return rows.flatMap(({ network, label, owner, account }, at) =>
    addressesOf(`inventory[${at}].network`, [network]).map(
      (span): InventoryEntry => ({ ...span, fields: label ? [["", label]] : [], owner, account }),
    ),
  );
}

function acceptancesOf(given: unknown): Acceptance[] {
  const { value = [], problems } = parseAcceptances(given);
  refuse("The acceptances cannot be used.", problems);
  return value;
}

function guardrailsOf(given: unknown): Guardrails | undefined {
  if (given === undefined) return undefined;
  const { guardrails, problems } = parseGuardrails(JSON.stringify(given));
  refuse("The rules cannot be used.", problems);
  return guardrails;
}

/** Exactly what the command prints: no member holds `undefined`, and nothing is shared with an inner object. */
function asPrinted<T>(json: T): T {
  return JSON.parse(JSON.stringify(json));
}
