import { PentestError } from "../../provider/common/error";
import { type Problem, refuse } from "../../provider/common/problem";
import { quote } from "../../provider/common/text";
import { toSet } from "../../provider/model/scope/addresses";
import { readCsv } from "../../provider/model/scope/csv";
import { parseScope, scopeOf } from "../../provider/model/scope/scope";
import { readTextInput } from "../input";
import type { Io } from "../io";
import type { Network } from "./model";

const FIELD = "inventory";
const LIMIT = { subject: "The inventory", mebibytes: 32, fix: "Split it, or leave out columns." };

/** The networks of a scope file, or of one column of a CSV. There is at least one. */
export async function readInventory(io: Io, file: string, column: string | undefined): Promise<Network[]> {
  const text = await readTextInput(io, file, LIMIT);
  const { networks, problems } = column === undefined ? fromList(text) : fromTable(text, column);
  refuse(`The inventory ${quote(file)} cannot be used.`, problems);
  if (networks.length > 0) return networks;
  throw new PentestError(
    `The inventory ${quote(file)} has no network, so there is nothing to judge. Check the file.`,
  );
}

function fromList(text: string): { networks: Network[]; problems: Problem[] } {
  const { entries, problems } = parseScope(FIELD, text);
  return {
    networks: entries.flatMap((entry) => scopeOf([entry]).addresses).map((span) => ({ ...span, label: "" })),
    // The reader's advice for a table is meant for a program.
    problems: problems.map((problem) =>
      problem.fix.includes("fromCsv")
        ? { ...problem, fix: "Name the column of the networks with --column." }
        : problem,
    ),
  };
}

function fromTable(text: string, column: string): { networks: Network[]; problems: Problem[] } {
  const { rows, problems } = readCsv(FIELD, text, column);
  return {
    networks: rows.flatMap(({ subnets, others }) => {
      const label = others.filter(Boolean).join(", ").replace(/\s+/g, " ");
      return toSet(subnets).map((span) => ({ ...span, label }));
    }),
    problems,
  };
}
