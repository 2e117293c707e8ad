/** The files of `--inventory` and `--rules`. */

import { PentestError } from "../../provider/common/error";
import { oneLine, quote } from "../../provider/common/text";
import { defined } from "../../provider/common/values";
import { readInventory, type TableOptions } from "../coverage/inventory";
import { readTextInput } from "../input";
import type { Io } from "../io";
import { FROM_ENVIRONMENT, readConfigFiles } from "../stackConfig";
import type { OwnedNetwork } from "./model/owners";
import { JUDGED_RULES, type JudgedRules } from "./model/rules";

export interface InventoryOptions extends TableOptions {
  inventory?: string;
  ownerColumn?: string;
}

const RULES_LIMIT = { subject: "--rules:", mebibytes: 4, fix: "Give it the stack's Pulumi.<stack>.yaml." };

export async function readOwners(io: Io, options: InventoryOptions): Promise<OwnedNetwork[] | undefined> {
  const { inventory, column, ownerColumn, maskColumn, lastColumn } = options;
  if ((inventory ?? column ?? ownerColumn ?? maskColumn ?? lastColumn) === undefined) return undefined;
  if (inventory === undefined || column === undefined || ownerColumn === undefined) {
    const missing = inventory === undefined ? "inventory" : column === undefined ? "column" : "owner-column";
    throw new PentestError(
      `--${missing}: is missing. To find owners, give --inventory FILE --column NAME --owner-column NAME.`,
    );
  }
  const entries = await readInventory(io, inventory, options, { owner: ownerColumn });
  return entries.map(({ first, last, cells: { owner = "" } }) => ({
    first,
    last,
    owner: oneLine(owner.normalize()),
  }));
}

/** Files whose rules cannot all be seen are refused, since "no rule was broken" would then be a guess. */
export async function readRules(io: Io, files?: string[]): Promise<{ rules?: JudgedRules; notes: string[] }> {
  if (files === undefined) return { notes: [] };
  const texts = await Promise.all([...new Set(files)].map((file) => readTextInput(io, file, RULES_LIMIT)));
  const { guardrails = {}, unseen } = readConfigFiles(texts, "--rules");
  const refusal = (cause: string): PentestError =>
    new PentestError(
      `--rules: ${files.map(quote).join(" with ")} cannot be used, as ${cause}. Give a config file with the rules in plain text, under config and pentest:guardrails.`,
    );
  if (unseen !== undefined && unseen !== FROM_ENVIRONMENT) throw refusal(unseen);
  const { allowedScope, neverScan, allowedOpTypes, windows, freezes, exempt = [] } = guardrails;
  const rules = defined({ allowedScope, neverScan, allowedOpTypes, windows, freezes });
  if (Object.keys(rules).length === 0) throw refusal(`it has none of ${JUDGED_RULES.join(", ")}`);
  const notes: string[] = [];
  if (unseen) notes.push("Only the rules in the file were judged, and none that its environment may add.");
  if (exempt.length > 0)
    notes.push(
      "The rules' exemptions were not applied, as a pentest does not show which resource launched it.",
    );
  return { rules, notes };
}
