/** What every format says of coverage. All of it is printable. */
import { count, listSome, printable } from "../../../provider/common/text";
import { nameAccount } from "../../connect";
import type { CoverageReport, NetworkRow } from "../report";

/** Rounded down, so that 100% is only ever the whole. */
export function percentTested({ addresses }: NetworkRow): string {
  const percent = (100n * BigInt(addresses.tested)) / BigInt(addresses.total);
  return percent === 0n && addresses.tested !== "0" ? "<1%" : `${percent}%`;
}

export function describeTemplates({ templates, templatesComplete }: NetworkRow, most: number): string {
  const names = listSome(
    templates.map((name) => printable(name, 60)),
    most,
  );
  if (templatesComplete) return names || "none";
  return names ? `${names}; maybe more` : "not known";
}

/** Empty unless the network was judged for one account out of several. */
export function accountOf({ baseUrl, companyName }: NetworkRow): string {
  return baseUrl === undefined ? "" : nameAccount({ baseUrl, companyName });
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

/** What was read of each account, and how far the report can be relied on. */
export function remarksOf({ accounts, caveats }: CoverageReport): string[] {
  return [
    ...accounts.flatMap((account) => [
      `${nameAccount(account)}:`,
      ...notesOn(account).map((note) => `  ${note}`),
    ]),
    "",
    ...caveats,
  ];
}
