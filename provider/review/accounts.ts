import type { Service } from "../api/service";
import { PentestError } from "../common/error";
import type { JsonObject } from "../common/values";
import { visible } from "../host/hidden";
import { type AccountIdentity, accountKey, isSameAccount, readServiceFacts } from "../resources/account";

/** The services that a command has keys for. A URL in its input only ever chooses among them. */
export class Accounts {
  readonly services: readonly Service[];
  /** The messages of the reads that failed. */
  readonly failures = new Set<string>();
  /** The URLs that the input names, and that no key is for. */
  readonly elsewhere = new Set<string>();

  constructor(services: readonly Service[]) {
    this.services = services;
  }

  /** Those at a URL. A secret URL is taken to be that of the only service, and is none of several. */
  at(baseUrl: string | undefined): readonly Service[] {
    const url = visible(baseUrl);
    if (url === undefined) return this.services.length === 1 ? this.services : [];
    const found = this.services.filter((service) => service.baseUrl === url);
    if (found.length === 0) this.elsewhere.add(url);
    return found;
  }

  /** @param owner the account that state names. To another one's key, the object would merely look gone. */
  async find(baseUrl: string | undefined, owner: AccountIdentity | undefined): Promise<Service | undefined> {
    const candidates = this.at(baseUrl);
    if (owner === undefined && candidates.length <= 1) return candidates[0];
    const accounts = await Promise.all(candidates.map(readServiceFacts));
    // Of several keys, any will do for a new resource if they are all for one account.
    if (owner === undefined) return new Set(accounts.map(accountKey)).size === 1 ? candidates[0] : undefined;
    return candidates[accounts.findIndex((account) => isSameAccount(account, owner))];
  }

  /** The answer, or nothing if the service failed to give it. One account's fault does not stop the others. */
  async attempt<T>(read: () => Promise<T>): Promise<T | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof PentestError)) throw error;
      this.failures.add(error.message);
      return undefined;
    }
  }
}

/** The account that a resource's outputs name, if they name one. */
export function accountIn({ companyName, accountId }: JsonObject = {}): AccountIdentity | undefined {
  if (typeof companyName !== "string") return undefined;
  return { companyName, accountId: typeof accountId === "string" ? accountId : undefined };
}
