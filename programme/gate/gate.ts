/** Waits for one pentest, and judges whether a release may go. */
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { PentestError } from "../../provider/common/error";
import { groupBy } from "../../provider/common/group";
import { count } from "../../provider/common/text";
import { type Watcher, waitForResults } from "../../provider/pentests/wait";
import { accountOf, type Envelope, type ReadFailure } from "../accounts";
import { countReached, holds, ReachedHosts, readHostList, WITHOUT_HOST_LISTS } from "../hosts";
import { type Grade, gradePentest, isEnumeration, mayReach, scopeOfPentest } from "../pentests";
import type { Acceptance, AppliedAcceptance } from "../weaknesses/acceptances";
import { type JudgedFinding, judgeFindings, pairFindings, reaches } from "../weaknesses/compare";
import {
  addressOfFinding,
  type Finding,
  identityOf,
  type Severity,
  toFinding,
  worstFirst,
} from "../weaknesses/finding";
import { type Baseline, loadBaseline } from "./baseline";

export interface GateRequest {
  opId: string;
  failOn?: Severity;
  /** In place of every other rule about hosts. */
  minHosts?: number;
  /** A pentest's id, or a saved one. */
  baseline?: string | Baseline;
  acceptances: readonly Acceptance[];
  /** Vulnerability ids. */
  ignore: readonly string[];
  timeoutMs: number;
  watcher: Watcher;
}

/** `reported` without a threshold; `inconclusive` if the pentest proves nothing. */
export type GateOutcome = "passed" | "failed" | "inconclusive" | "reported";

/** A weakness of the baseline that is not seen any more. */
export interface GoneFinding extends Finding {
  /** A good pentest reached its host again. Otherwise the host may only have been off, or out of scope. */
  fixed: boolean;
}

export interface GateReport extends Envelope<GateOutcome> {
  /** What to do about an inconclusive pentest. */
  nextStep?: string;
  /** It is inconclusive for want of its baseline's hosts, so a minimum number of hosts would settle it. */
  mayHaveShrunk: boolean;
  failOn?: Severity;
  pentest: Pentest;
  grade: Grade;
  hosts: ReachedHosts;
  baseline?: Pentest;
  /** Worst first. */
  weaknesses: JudgedFinding[];
  gone: GoneFinding[];
  acceptances: AppliedAcceptance[];
}

/** Why a pentest proves nothing, and what to do. */
type Doubt = [cause: string, nextStep: string, mayHaveShrunk?: true];

const CHECK_SCOPE = "Check the scope, and where the agent ran.";

export async function runGate(service: Service, request: GateRequest): Promise<GateReport> {
  const { opId, failOn, minHosts, acceptances, ignore } = request;
  // A baseline that cannot be used is refused before a wait of hours.
  const baseline =
    request.baseline === undefined ? undefined : await loadBaseline(service, request.baseline, request);
  const results = await waitForResults(service, opId, request.timeoutMs, request.watcher);
  const { pentest } = results;
  const findings = worstFirst(results.weaknesses.map(toFinding));

  const failures: ReadFailure[] = [];
  const [account, listed] = await Promise.all([
    accountOf(service),
    readHostList(service, pentest).catch((error: unknown) => {
      if (!(error instanceof PentestError)) throw error;
      const message = `The pentest's hosts were not read. ${error.message}`;
      // Without a baseline only their number matters, and the pentest itself shows that.
      if (baseline) failures.push({ baseUrl: service.baseUrl, message });
      else service.runtime.warn(message);
      return undefined;
    }),
  ]);
  const hosts = new ReachedHosts(listed, findings);
  const grade = gradePentest(
    pentest,
    { reached: countReached(pentest, hosts), required: minHosts },
    Infinity,
  );

  const before = worstFirst(baseline?.findings ?? []);
  const byIdentity = (some: Finding[]): Map<string, Finding[]> => groupBy(some, (each) => identityOf(each));
  const partners = pairFindings(byIdentity(findings), byIdentity(before), (finding) => finding);
  const stillThere = new Set(partners.values());
  const exceptions = { acceptances, ignore, at: service.runtime.now() };
  const judged = judgeFindings(findings, (finding) => partners.get(finding)?.severity, exceptions);
  const weaknesses = findings.map((finding) => ({ ...finding, ...judged.judge(finding) }));

  const doubt: Doubt | undefined =
    failures.length > 0
      ? ["the pentest's hosts could not be read", "Try again."]
      : doubtAbout({ pentest, grade, hosts }, baseline, request);
  const isProof = doubt === undefined && grade === "good" && hosts.isListed;
  const isFixed = (finding: Finding): boolean => {
    const address = addressOfFinding(finding);
    if (address === undefined) return pentest.opType === baseline?.pentest.opType;
    // A host that has moved may have taken the weakness with it, which then counts as new.
    return hosts.find(address, baseline?.hosts.at(address)?.name, false) !== undefined;
  };
  const { outcome, verdict } = doubt
    ? { outcome: "inconclusive" as const, verdict: `Inconclusive: ${doubt[0]}` }
    : judgeWeaknesses(weaknesses, baseline !== undefined, failOn);
  const usesScope = baseline && minHosts === undefined && !service.dialect.can("hosts");
  return {
    outcome,
    verdict: usesScope ? `${verdict}. ${WITHOUT_HOST_LISTS}` : verdict,
    accounts: [account],
    failures,
    nextStep: doubt?.[1],
    mayHaveShrunk: doubt?.[2] ?? false,
    failOn,
    pentest,
    grade,
    hosts,
    baseline: baseline?.pentest,
    weaknesses,
    gone: before
      .filter((finding) => !stillThere.has(finding))
      .map((finding) => ({ ...finding, fixed: isProof && isFixed(finding) })),
    acceptances: judged.acceptances,
  };
}

function doubtAbout(
  { pentest, grade, hosts }: Pick<GateReport, "pentest" | "grade" | "hosts">,
  baseline: Baseline | undefined,
  { failOn, minHosts }: GateRequest,
): Doubt | undefined {
  if (isEnumeration(pentest) && (failOn || baseline))
    return ["the pentest only looks for hosts, and attacks nothing", "Launch one of a type that attacks."];
  if (pentest.targetedTestId && baseline)
    return ["a targeted test tries only some attacks", "Launch a full pentest, or leave the baseline out."];
  const reached = countReached(pentest, hosts);
  const isUnknown = !hosts.isListed && pentest.hostsCount === undefined;
  const subject = `the pentest reached ${isUnknown ? "an unknown number of hosts" : count(reached, "host")}`;
  if (minHosts !== undefined)
    return grade === "thin" ? [`${subject}, and the minimum is ${minHosts}`, CHECK_SCOPE] : undefined;
  if (reached === 0) return [subject, CHECK_SCOPE];
  if (baseline === undefined) return undefined;
  if (grade === "thin") return [`${subject}, which may be the agent's own`, CHECK_SCOPE, true];
  return doubtAboutBaselineHosts(pentest, hosts, baseline);
}

/** Half of the baseline's hosts must be reached again. */
function doubtAboutBaselineHosts(
  pentest: Pentest,
  hosts: ReachedHosts,
  baseline: Baseline,
): Doubt | undefined {
  const before = countReached(baseline.pentest, baseline.hosts);
  if (hosts.isListed && baseline.hosts.isListed) {
    // Either sign is enough: a staging network may give its hosts new names, or new addresses, at each release.
    const again = baseline.hosts.all.filter(
      ({ addresses, name }) => hosts.named(name) ?? addresses.some((address) => hosts.at(address)),
    ).length;
    const cause = `the pentest reached ${again.toLocaleString("en")} of its baseline's ${count(before, "host")}`;
    return again < before / 2 ? [cause, CHECK_SCOPE, true] : undefined;
  }
  const reached = countReached(pentest, hosts);
  if (reached < before / 2)
    return [
      `the pentest reached ${count(reached, "host")}, and its baseline ${before.toLocaleString("en")}`,
      CHECK_SCOPE,
      true,
    ];
  const scope = scopeOfPentest(pentest);
  if (scope === undefined) return undefined;
  const known = baseline.hosts.all;
  const inScope = known.filter(({ addresses }) => addresses.some((address) => holds(scope, address))).length;
  return inScope < known.length / 2 || !mayReach(scopeOfPentest(baseline.pentest), scope)
    ? ["the pentest's scope leaves out most of its baseline's hosts", CHECK_SCOPE, true]
    : undefined;
}

function judgeWeaknesses(
  all: JudgedFinding[],
  hasBaseline: boolean,
  failOn: Severity | undefined,
): Pick<GateReport, "outcome" | "verdict"> {
  const weaknesses = all.filter(({ status }) => status !== "ignored");
  if (failOn === undefined)
    return { outcome: "reported", verdict: `Done: ${count(weaknesses.length, "weakness", "weaknesses")}` };
  const failing = weaknesses.filter((weakness) => reaches(weakness, failOn)).length;
  const hasAccepted = weaknesses.some(({ status }) => status === "accepted");
  const excused = [...(hasBaseline ? ["known"] : []), ...(hasAccepted ? ["accepted"] : [])].join(" or ");
  const level = `${failOn} or worse${excused && `, apart from those that are ${excused}`}`;
  return failing === 0
    ? { outcome: "passed", verdict: `Passed: no weakness is ${level}` }
    : { outcome: "failed", verdict: `Failed: ${count(failing, "weakness is", "weaknesses are")} ${level}` };
}
