import type { Pentest } from "../api/types";
import type { TemplateHandover } from "../host/contract";
import type { Rules } from "../model/guardrails";
import type { KnownTemplate } from "./explanation";

/** A `create_op` or `save_op_template` that this process has sent. */
export interface SentCreate {
  /** The name that it gave the pentest or template. */
  name: string;
  /** Absent while the reply is awaited, and if it was unclear. */
  id?: string;
}

/** What the resources of one `up`, preview or review know of each other. */
export class Run {
  /** By the URN of the resource that uses the template. It is kept here so that it never enters inputs. */
  readonly handovers = new Map<string, TemplateHandover>();
  /** By URN: all the rules that bind a resource. Its inputs keep only the windows and freezes of its declared scope. */
  readonly rules = new Map<string, Rules>();
  /** By URN. An `onError` hook repeats a failed create in the same process, and the repeat must not send it again. */
  readonly sentCreates = new Map<string, SentCreate>();
  /** In a review: the templates that the preview shows, by URN, and by uuid in lower case. */
  readonly templates = new Map<string, KnownTemplate>();
  /** In a review: the pentests that state records. */
  readonly pentests: Pentest[] = [];
  readonly #holders = new Map<string, Set<string>>();
  readonly #claims = new Map<string, string[]>();
  readonly #adopted = new Set<string>();
  readonly #secretHosts = new Set<string>();
  /** Where Pulumi started the provider: the project's folder, or one below it. */
  readonly workDir: string;

  constructor(workDir = process.cwd()) {
    this.workDir = workDir;
  }

  /** Notes that a declared resource holds an object of the service, or a name there. */
  claim(urn: string, key: string): void {
    const folded = key.toLowerCase();
    this.#holders.set(folded, (this.#holders.get(folded) ?? new Set<string>()).add(urn));
    this.#claims.set(urn, [...(this.#claims.get(urn) ?? []), folded]);
  }

  /** As `claim`, for an existing object that a create of this run takes over. */
  adopt(urn: string, id: string): void {
    this.claim(urn, id);
    this.#adopted.add(id);
  }

  isAdopted(id: string): boolean {
    return this.#adopted.has(id);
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
