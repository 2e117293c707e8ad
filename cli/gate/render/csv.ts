import { oneLine } from "../../../provider/common/text";
import { type Cell, toCsv } from "../../render/csv";
import type { JudgedFinding } from "../model";
import type { Summary } from "../summary";

/** They are documented in docs/commands.md. Columns may be added at the end, never changed. */
export const FINDING_COLUMNS = [
  ...(["status", "severity", "score", "vulnId", "name", "ip", "port", "asset", "hostName"] as const),
  ...(["hasProof", "isKnownExploited", "link", "fix", "owner", "reason", "expires", "key", "opId"] as const),
];

export type FindingRow = Partial<Record<(typeof FINDING_COLUMNS)[number], Cell>>;

export function toFindingsCsv({ outcome, verdict, weaknesses, pentest: { opId } }: Summary): string {
  // A header with no rows under it would read as a clean network.
  const warning: FindingRow[] = outcome === "inconclusive" ? [{ status: outcome, name: verdict }] : [];
  const rows = [...warning, ...weaknesses.map(toFindingRow)];
  return toCsv(
    FINDING_COLUMNS,
    rows.map((row) => FINDING_COLUMNS.map((column) => (column === "opId" ? opId : row[column]))),
  );
}

export function toFindingRow(finding: JudgedFinding): FindingRow {
  return { ...finding, ...finding.acceptance, fix: finding.fix && oneLine(finding.fix) };
}
