import type { Pentest } from "../api/types";
import type { TemplateHandover } from "../host/contract";
import type { KnownTemplate } from "./explanation";

/** What the resources of one `up`, preview or review know of each other. */
export class Run {
  /** By the URN of the resource that uses the template. It is kept here so that it never enters inputs. */
  readonly handovers = new Map<string, TemplateHandover>();
  /** In a review: the templates that the preview shows, by URN, and by uuid in lower case. */
  readonly templates = new Map<string, KnownTemplate>();
  /** In a review: the pentests that state records. */
  readonly pentests: Pentest[] = [];
  readonly #holders = new Map<string, Set<string>>();
  readonly #claims = new Map<string, string[]>();
  readonly #secretHosts = new Set<string>();

  /** Notes that a declared resource holds an object of the service, or a name there. */
  claim(urn: string, key: string): void {
    const folded = key.toLowerCase();
    this.#holders.set(folded, (this.#holders.get(folded) ?? new Set<string>()).add(urn));
    this.#claims.set(urn, [...(this.#claims.get(urn) ?? []), folded]);
  }

  /** Drops the claims of a resource that is about to be replaced. */
  release(urn: string): void {
    for (const key of this.#claims.get(urn) ?? []) this.#holders.get(key)?.delete(urn);
    this.#claims.delete(urn);
  }

  /** The URN of a resource that has claimed this, other than `except`. */
  holderOf(key: string, except?: string): string | undefined {
    return [...(this.#holders.get(key.toLowerCase()) ?? [])].find((urn) => urn !== except);
  }

  /** From now on, `redact` takes this base URL out of messages. */
  keepSecret(baseUrl: string | undefined): void {
    if (baseUrl === undefined || !URL.canParse(baseUrl)) return;
    const { host, hostname } = new URL(baseUrl);
    for (const text of [baseUrl, host, hostname]) this.#secretHosts.add(text);
  }

  readonly redact = (message: string): string =>
    [...this.#secretHosts].reduce((text, secret) => text.replaceAll(secret, "[secret]"), message);
}
