/** The parts that the reports' public JSON shares. Members may be added, never changed. */
import type { Account, Envelope, ReadFailure } from "../programme/accounts";
import type { AppliedAcceptance } from "../programme/weaknesses/acceptances";
import type { FindingJudgement, FindingStatus } from "../programme/weaknesses/compare";
import type { Finding, Severity } from "../programme/weaknesses/finding";
import type { Pentest } from "../provider/api/types";
import { readTag } from "../provider/pentests/tag";

/** What every report's JSON starts with. */
export interface EnvelopeJson<Outcome extends string> {
  version: 1;
  outcome: Outcome;
  verdict: string;
  /** The accounts that were read. */
  accounts: Account[];
  /** What was not read. A report that has any is incomplete. */
  failures: ReadFailure[];
}

export function envelopeJson<Outcome extends string>(report: Envelope<Outcome>): EnvelopeJson<Outcome> {
  return {
    version: 1,
    outcome: report.outcome,
    verdict: report.verdict,
    accounts: report.accounts.map(({ baseUrl, companyName }) => ({ baseUrl, companyName })),
    failures: report.failures.map(({ baseUrl, message }) => ({ baseUrl, message })),
  };
}

/** One weakness on one host or asset. */
export interface FindingJson {
  /** Equal in every pentest that has the same vulnerability at the same address and port. */
  key: string;
  vulnId?: string;
  name: string;
  severity: Severity;
  score?: number;
  ip?: string;
  port?: number;
  asset?: string;
  hostName?: string;
  hasProof?: boolean;
  isKnownExploited?: boolean;
  link?: string;
  fix?: string;
}

export function findingJson(finding: Finding): FindingJson {
  const {
    key,
    vulnId,
    name,
    severity,
    score,
    ip,
    port,
    asset,
    hostName,
    hasProof,
    isKnownExploited,
    link,
    fix,
  } = finding;
  return {
    key,
    vulnId,
    name,
    severity,
    score,
    ip,
    port,
    asset,
    hostName,
    hasProof,
    isKnownExploited,
    link,
    fix,
  };
}

export interface JudgementJson {
  status: FindingStatus;
  /** Its number among the weaknesses that have its key, from 1. */
  occurrence: number;
  /** Its severity before, if it is not new. */
  baselineSeverity?: Severity;
  acceptance?: { owner: string; reason: string; expires: string; expired: boolean };
}

export function judgementJson({
  status,
  occurrence,
  baselineSeverity,
  acceptance,
}: FindingJudgement): JudgementJson {
  if (acceptance === undefined) return { status, occurrence, baselineSeverity };
  const { owner, reason, expires, expired } = acceptance;
  return { status, occurrence, baselineSeverity, acceptance: { owner, reason, expires, expired } };
}

export interface AcceptanceJson {
  vulnId: string;
  hosts?: string[];
  owner: string;
  reason: string;
  expires: string;
  state: "active" | "expiring" | "expired";
  /** How many weaknesses it names. */
  matches: number;
  /** Each of them has a later acceptance. */
  renewed: boolean;
}

export function acceptanceJson(acceptance: AppliedAcceptance): AcceptanceJson {
  const { vulnId, hosts, owner, reason, expires, state, matches, renewed } = acceptance;
  return { vulnId, hosts, owner, reason, expires, state, matches, renewed };
}

/** `Pentest` is public already, as what `getPentest` returns. */
export interface ListedPentestJson extends Pentest, Account {
  /** Its name ends in the tag of an `Op` or a `Schedule`. */
  tagged: boolean;
  /** The schedule that launched it, if that can be told. */
  schedule?: string;
}

export function listedPentestJson(
  pentest: Pentest,
  { baseUrl, companyName }: Account,
  schedule?: string,
): ListedPentestJson {
  return { ...pentest, baseUrl, companyName, tagged: readTag(pentest.name) !== undefined, schedule };
}
