/** Two resources on one template would undo each other's writes. */

import { sessionUser } from "../../api/operations/account";
import type { Service } from "../../api/service";
import type { Problem } from "../../common/problem";
import { foldName, printable } from "../../common/text";
import { canonicalJson } from "../../common/values";
import type { Run } from "../run";

/**
 * Claims a template for a resource, or says which other one of this run has it.
 * @param key its uuid, or what `nameKey` gives
 */
export function claimTemplate(run: Run, urn: string, field: "uuid" | "templateName", key: string): Problem[] {
  const holder = run.holderOf(key, urn);
  if (holder === undefined) {
    run.claim(urn, key);
    return [];
  }
  const cause = `names the template that ${printable(holder)} manages too`;
  return [{ field, cause, fix: "Declare each template in one resource." }];
}

/**
 * The service may ignore case and spaces when it decides what to overwrite.
 * @param account what tells one account from another: a connection or, better, what `accountOf` gives
 */
export function nameKey(account: string, name: string): string {
  return JSON.stringify([account, foldName(name)]);
}

/** The same for two keys of one account. */
export async function accountOf(service: Service): Promise<string> {
  return canonicalJson([service.baseUrl, (await sessionUser(service)).companyName]);
}
