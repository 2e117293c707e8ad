import { type Cell, toCsv } from "../../render/csv";
import type { CoverageReport } from "../report";

/** They are documented in docs/coverage.md. Columns may be added at the end, never changed. */
const COLUMNS = [
  ...(["range", "label", "status", "lastTestedAt", "untested", "templates", "templatesComplete"] as const),
  ...(["opIds", "baseUrl", "companyName", "hostsReached", "runs", "excluded"] as const),
  ...(["possiblyWrong", "ambiguous", "networkStatus"] as const),
];

type Row = Partial<Record<(typeof COLUMNS)[number], Cell>>;

export function coverageCsv({ networks, failures }: CoverageReport): string {
  const rows: Row[] = [
    // The file may travel without the exit code, and must not pass for the whole.
    ...failures.map(({ baseUrl, message }) => ({ status: "incomplete", label: message, baseUrl })),
    ...networks.flatMap((network) =>
      (network.accounts ?? [network]).map((standing) => ({
        ...network,
        ...standing,
        networkStatus: network.status,
        lastTestedAt: standing.lastTestedAt ?? "",
        templates: standing.templates.join(", "),
      })),
    ),
  ];
  return toCsv(
    COLUMNS,
    rows.map((row) => COLUMNS.map((column) => row[column])),
  ).trimEnd();
}
