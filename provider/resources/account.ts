import { sessionUser } from "../api/operations/account";
import type { Service } from "../api/service";
import { PentestError } from "../common/error";
import { printable, quote } from "../common/text";

/** Something that was not found is gone only if the key is of the account that had it. */
export async function confirmGone(
  service: Service,
  what: string,
  id: string,
  owner: string | undefined,
): Promise<void> {
  const { companyName } = await sessionUser(service);
  if (companyName !== undefined && companyName === owner) return;
  throw new PentestError(
    `The ${what} ${printable(id)} was not found, but this key is for ${quote(companyName ?? "")} and it belongs to ` +
      `${quote(owner ?? "")}, so it stays in state. Use that account's key, or run \`pulumi state delete\` if it is gone.`,
  );
}
