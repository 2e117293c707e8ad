/** A file of networks: a scope file, or a table whose other cells become labels. */
import type { InventoryEntry } from "../programme/inventory";
import { PentestError } from "../provider/common/error";
import { type Problem, refuse } from "../provider/common/problem";
import { oneLine, quote } from "../provider/common/text";
import { defined } from "../provider/common/values";
import { type AddressSet, toSet } from "../provider/model/scope/addresses";
import type { Columns } from "../provider/model/scope/columns";
import { cellOf, readCsv } from "../provider/model/scope/csv";
import { parseScope, READ_A_COLUMN, scopeOf } from "../provider/model/scope/scope";
import { readTextInput } from "./input";
import type { Io } from "./io";

/** The values of `TABLE_OPTIONS`. */
export interface TableOptions {
  column?: string;
  maskColumn?: string;
  lastColumn?: string;
}

/** The headings of the columns of `--owner-column` and `--account-column`. */
type FurtherColumns = Pick<InventoryEntry, "owner" | "account">;

const FIELD = "inventory";
const RULES = { subject: "The inventory", mebibytes: 32, fix: "Split it, or leave out columns." };

/** The networks of an inventory. There is at least one. */
export async function readInventory(
  io: Io,
  file: string,
  options: TableOptions,
  further: FurtherColumns,
): Promise<InventoryEntry[]> {
  const columns = columnsOf(options, Object.keys(defined(further))[0]);
  const text = await readTextInput(io, file, RULES);
  const { entries, problems } = columns === undefined ? fromList(text) : fromTable(text, columns, further);
  refuse(`The inventory ${quote(file)} cannot be used.`, problems);
  if (entries.length > 0) return entries;
  throw new PentestError(
    `The inventory ${quote(file)} has no network, so there is nothing to judge. Check the file.`,
  );
}

/** The addresses of the `--exclude` files together. */
export async function readExclusions(io: Io, files: readonly string[]): Promise<AddressSet> {
  const sets: AddressSet[] = [];
  for (const file of new Set(files)) {
    const text = await readTextInput(io, file, {
      subject: "--exclude:",
      mebibytes: 32,
      fix: "Write subnets.",
    });
    const { entries, problems } = parseScope("--exclude", text);
    refuse(
      `--exclude: ${quote(file)} cannot be used.`,
      problems.map((problem) =>
        problem.fix.includes(READ_A_COLUMN)
          ? { ...problem, fix: "Keep only its addresses, and put # before any remark." }
          : problem,
      ),
    );
    sets.push(scopeOf(entries).addresses);
  }
  return toSet(sets.flat());
}

function columnsOf(
  { column, maskColumn: mask, lastColumn: last }: TableOptions,
  further?: string,
): Columns | undefined {
  if (mask !== undefined && last !== undefined)
    throw new PentestError("--mask-column: cannot be used with --last-column. Keep one of the two.");
  if (column === undefined) {
    const other = mask !== undefined ? "mask" : last !== undefined ? "last" : further;
    if (other === undefined) return undefined;
    throw new PentestError(`--${other}-column: needs --column. Name the column of the addresses too.`);
  }
  if (mask !== undefined) return { address: column, mask };
  if (last === undefined) return column;
  return last === column ? { hosts: column } : { first: column, last };
}

/** The reverse of `columnsOf`. */
function asOptions(columns: Columns): string {
  if (typeof columns === "string") return `--column ${quote(columns)}`;
  if ("mask" in columns) return `--column ${quote(columns.address)} --mask-column ${quote(columns.mask)}`;
  const [first, last] = "hosts" in columns ? [columns.hosts, columns.hosts] : [columns.first, columns.last];
  return `--column ${quote(first)} --last-column ${quote(last)}`;
}

function fromList(text: string): { entries: InventoryEntry[]; problems: Problem[] } {
  const { entries, problems } = parseScope(FIELD, text);
  return {
    entries: entries.flatMap((entry) => scopeOf([entry]).addresses).map((span) => ({ ...span, fields: [] })),
    // The scope reader's advice for a table is meant for a program.
    problems: problems.map((problem) => ({
      ...problem,
      fix: problem.fix.replace(READ_A_COLUMN, "Name the column of the networks with --column."),
    })),
  };
}

function fromTable(
  text: string,
  columns: Columns,
  further: FurtherColumns,
): { entries: InventoryEntry[]; problems: Problem[] } {
  const required = Object.values(defined(further));
  const options = { columns, required, describe: asOptions };
  const { items: rows, problems } = readCsv(FIELD, text, options, (row) => [row]);
  const entries = rows.flatMap((row) => {
    const { headings, chosen } = row.header;
    const fields = row.cells.flatMap((cell, at): InventoryEntry["fields"] =>
      cell === "" || chosen.includes(at) ? [] : [[oneLine(headings[at] ?? ""), oneLine(cell)]],
    );
    const [owner, account] = [further.owner, further.account].map(
      (heading) => heading && cellOf(row, heading),
    );
    return toSet(row.subnets).map((span) => ({ ...span, fields, row: row.number, owner, account }));
  });
  return { entries, problems };
}
