/** Whose object a resource manages. To the key of another account, that object would merely look gone. */
import type { Dialect } from "../api/discovery/dialect";
import { sessionUser } from "../api/operations/account";
import type { Service } from "../api/service";
import type { SessionUser } from "../api/types";
import { digest } from "../common/digest";
import { quote } from "../common/text";
import { type Refusal, refusal } from "./definition";

/** An account, as state records it. */
export interface AccountIdentity {
  companyName?: string;
  /** A short hash of the account's id, where the service shows one. */
  accountId?: string;
}

/** What a plan needs to know of the service that was asked. */
export interface ServiceFacts extends AccountIdentity {
  baseUrl: string;
  dialect: Dialect;
}

export function identityOf({ companyName, accountUuid }: SessionUser): AccountIdentity {
  return { companyName, accountId: accountUuid && digest(accountUuid.toLowerCase(), 8) };
}

/** The members of state that say whose the object is. */
export function recordedAccount({ companyName, accountId }: AccountIdentity = {}): AccountIdentity {
  return { companyName, accountId };
}

export async function readServiceFacts(service: Service): Promise<ServiceFacts> {
  const { baseUrl, dialect } = service;
  return { baseUrl, dialect, ...identityOf(await sessionUser(service)) };
}

/** By id where both have one, as a company can be renamed. */
export function isSameAccount(a: AccountIdentity, b: AccountIdentity): boolean {
  return a.accountId && b.accountId ? a.accountId === b.accountId : a.companyName === b.companyName;
}

/** The same for every key of one account. */
export function accountKey({
  baseUrl,
  accountId,
  companyName,
}: AccountIdentity & { baseUrl: string }): string {
  return JSON.stringify([baseUrl, accountId ?? companyName]);
}

/** @param subject the object, such as `The template 1234` */
export function refuseOtherAccount(
  subject: string,
  owner: AccountIdentity,
  key: AccountIdentity = {},
): Refusal | undefined {
  if ((key.accountId ?? key.companyName) !== undefined && isSameAccount(owner, key)) return undefined;
  const other =
    key.companyName === owner.companyName ? "another account of that name" : quote(key.companyName ?? "");
  return refusal(
    `${subject} belongs to ${quote(owner.companyName ?? "")}, and this key is for ${other}, so it stays in state. ` +
      "Use that account's key, or run `pulumi state delete` if it is gone.",
  );
}
