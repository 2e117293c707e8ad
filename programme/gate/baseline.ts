/** The earlier pentest that a gate compares with: one of the same account, or the JSON that a gate once gave. */
import * as z from "zod";
import { findPentest } from "../../provider/api/operations/pentests";
import { optional, type Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { PentestError } from "../../provider/common/error";
import { printable, quote } from "../../provider/common/text";
import { defined } from "../../provider/common/values";
import { readResults } from "../../provider/pentests/wait";
import { ReachedHosts, readHostList } from "../hosts";
import { OptionError } from "../optionError";
import { type Finding, firstHostName, SEVERITIES, toFinding, withKey } from "../weaknesses/finding";

export interface Baseline {
  pentest: Pentest;
  findings: Finding[];
  hosts: ReachedHosts;
  /** It failed its own gate, so what failed it now counts as known. */
  hasFailed?: boolean;
}

/** The pentest that a baseline is for. */
export interface BaselineUse {
  opId: string;
  minHosts?: number;
}

export const SAVE_IT_AGAIN = "Save the gate's JSON for that pentest again, or give the pentest's id.";

const text = optional(z.string());
const texts = optional(z.array(z.string()));
const number = optional(z.number());

const savedSummary = z.object({
  version: z.literal(1),
  outcome: z.enum(["passed", "failed", "inconclusive", "reported"]),
  pentest: z.object({
    opId: z.string(),
    opType: text,
    name: text,
    state: text,
    completedAt: text,
    hostsCount: number,
    weaknessesCount: number,
    maxScope: texts,
    minScope: texts,
    excludeScope: texts,
  }),
  hosts: optional(z.array(z.object({ addresses: z.array(z.string()), name: text }))),
  weaknesses: z.array(
    z.object({
      key: text,
      vulnId: text,
      name: z.string(),
      severity: z.enum(SEVERITIES),
      score: number,
      ip: text,
      port: number,
      asset: text,
      hostName: text,
    }),
  ),
});

/** @param label what a message calls the saved JSON */
export function restoreBaseline(label: string, json: unknown, use: BaselineUse): Baseline {
  const { data, error } = savedSummary.safeParse(json);
  if (data === undefined) {
    const member = printable(error.issues[0]?.path.join(".") ?? "");
    throw baselineError(label, `is not the JSON of a gate (see its ${member})`, SAVE_IT_AGAIN);
  }
  const { outcome, pentest, hosts, weaknesses } = data;
  requireUsable(label, pentest, use);
  if (outcome === "inconclusive")
    throw baselineError(
      label,
      "is of an inconclusive pentest, which proves nothing",
      "Name one that passed.",
    );
  if (weaknesses.length < (pentest.weaknessesCount ?? 0))
    throw baselineError(label, "lists fewer weaknesses than its pentest counts", SAVE_IT_AGAIN);
  const findings = weaknesses.map(({ key, hostName = "", ...saved }): Finding => {
    const finding = { ...saved, hostName: firstHostName([hostName]) };
    return key === undefined ? withKey(finding) : { key, ...defined(finding) };
  });
  const listed = hosts?.map((host) => ({ ...host, isInScope: true }));
  return { pentest, findings, hosts: new ReachedHosts(listed, findings), hasFailed: outcome === "failed" };
}

/**
 * Reads a baseline from the service, or the hosts of a saved one that has none. Only the judged pentest's own
 * account is asked: another's 10.0.0.5 is another host.
 */
export async function loadBaseline(
  service: Service,
  given: string | Baseline,
  use: BaselineUse,
): Promise<Baseline> {
  if (typeof given !== "string" && (given.hosts.isListed || !service.dialect.can("hosts"))) return given;
  const opId = typeof given === "string" ? given : given.pentest.opId;
  const pentest = await findPentest(service, opId);
  const refuseUnread = (error: unknown): never => {
    throw error instanceof PentestError ? baselineError(opId, "cannot be read whole", error.message) : error;
  };
  if (typeof given !== "string") {
    const listed = pentest && (await readHostList(service, pentest).catch(refuseUnread));
    return { ...given, hosts: new ReachedHosts(listed, given.findings) };
  }
  if (pentest === undefined)
    throw baselineError(
      opId,
      `is no pentest of this account at ${service.baseUrl}`,
      "Check the id, or give a file.",
    );
  requireUsable(opId, pentest, use);
  if (pentest.etlCompletedAt === undefined)
    throw baselineError(opId, "has no results yet", "Wait for it first, or name another.");
  const [{ weaknesses }, listed] = await Promise.all([
    readResults(service, pentest, { brief: true }),
    readHostList(service, pentest),
  ]).catch(refuseUnread);
  const findings = weaknesses.map(toFinding);
  return { pentest, findings, hosts: new ReachedHosts(listed, findings) };
}

function requireUsable(label: string, { opId, state, hostsCount }: Pentest, use: BaselineUse): void {
  if (opId.toLowerCase() === use.opId.toLowerCase())
    throw baselineError(
      label,
      "is the judged pentest itself, so nothing could be new",
      "Name an earlier one.",
    );
  if (state !== "done") {
    const cause = `did not run to its end (its state is ${printable(state ?? "unknown")})`;
    throw baselineError(label, cause, "Name a pentest that is done.");
  }
  // The network may have grown since, so a baseline need not have as many hosts as the judged pentest must.
  if (!hostsCount && use.minHosts !== 0)
    throw baselineError(
      label,
      "is not shown to have reached any host, so it proves nothing",
      "Name another.",
    );
}

export function baselineError(label: string, cause: string, fix: string): OptionError {
  return new OptionError("baseline", `${quote(label)} ${cause}. ${fix}`);
}
