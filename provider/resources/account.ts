import { printable, quote } from "../common/text";
import { type Refusal, refusal } from "./definition";

/** Something that was not found is gone only if the key is of the account that had it. */
export function refuseIfOtherAccount(
  missing: { noun: string; id: string; owner: string | undefined },
  companyName: string | undefined,
): Refusal | undefined {
  const { noun, id, owner } = missing;
  if (companyName !== undefined && companyName === owner) return undefined;
  return refusal(
    `The ${noun} ${printable(id)} was not found, but this key is for ${quote(companyName ?? "")} and it belongs to ` +
      `${quote(owner ?? "")}, so it stays in state. Use that account's key, or run \`pulumi state delete\` if it is gone.`,
  );
}
