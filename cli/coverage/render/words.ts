/** What every format says of coverage. All of it is printable. */
import { count, listSome, printable } from "../../../provider/common/text";
import { type Account, nameAccount } from "../../connect";
import { type CoverageReport, judgedSize, type Standing } from "../report";

/** Rounded down, so that 100% is only ever the whole. */
export function percentTested(row: Standing): string {
  if (row.status === "excluded") return "-";
  const percent = (100n * BigInt(row.addresses.tested)) / judgedSize(row);
  return percent === 0n && row.addresses.tested !== "0" ? "<1%" : `${percent}%`;
}

/** What follows the names of a network's templates, or stands in their place. */
export function templatesRemark({ templates, templatesComplete }: Standing): string {
  if (templates.length === 0) return templatesComplete ? "none" : "not known";
  return templatesComplete ? "" : "maybe more";
}

/** The company, with the URL if that alone does not tell the accounts apart. It is empty for no account. */
export function shortName({ baseUrl, companyName }: Partial<Account>, { accounts }: CoverageReport): string {
  if (baseUrl === undefined) return "";
  if (!companyName) return baseUrl;
  const isShared = accounts.filter((account) => account.companyName === companyName).length > 1;
  return isShared ? `${printable(companyName, 80)} (${baseUrl})` : printable(companyName, 80);
}

export function dayOf(time: string | null): string {
  return time?.slice(0, 10) ?? "-";
}

export function notesOn({
  pentestsCounted,
  templatesUnseen,
  notes,
}: CoverageReport["accounts"][number]): string[] {
  const counted = `${count(pentestsCounted, "pentest is", "pentests are")} counted.`;
  return [counted, ...(templatesUnseen ? [templatesUnseen] : []), ...notes];
}

/** What was excluded, what was read of each account, and how far the report can be relied on. */
export function remarksOf({ accounts, excluded, networks, caveats }: CoverageReport): string[] {
  const files = excluded.files.map((file) => printable(file)).join(", ");
  const ambiguous = networks.filter((row) => row.ambiguous).length;
  return [
    ...(files
      ? [`Excluded on purpose, by ${files}: ${listSome(excluded.ranges, 50) || "nothing"}.`, ""]
      : []),
    ...(ambiguous > 0
      ? [
          `${count(ambiguous, "network is", "networks are")} ambiguous. Name each one's account with --account-column.`,
          "",
        ]
      : []),
    ...accounts.flatMap((account) => [
      `${nameAccount(account)}:`,
      ...notesOn(account).map((note) => `  ${note}`),
    ]),
    "",
    ...caveats,
  ];
}
