/** What the resources of one `up`, preview or review know of each other. */
import type { Pentest } from "../api/types";
import { type Notice, repeatOf } from "../common/notice";
import type { Problem } from "../common/problem";
import { printable } from "../common/text";
import type { TemplateHandover } from "../host/contract";
import type { Rules } from "../model/guardrails";
import type { KnownTemplate } from "./explanation";
import { RunnerQueues } from "./runnerQueues";

/** A `create_op` or `save_op_template` that this process has sent. */
export interface SentCreate {
  /** The name that it gave the pentest or template. */
  name: string;
  /** Absent while the reply is awaited, and if it was unclear. */
  id?: string;
}

export class Run {
  readonly claims = new Claims();
  readonly runners = new RunnerQueues();
  readonly secretUrls = new SecretUrls();
  readonly notices = new RepeatedNotices();
  /** By the URN of the resource that uses the template. It is kept here so that it never enters inputs. */
  readonly handovers = new Map<string, TemplateHandover>();
  /** By URN: all the rules that bind a resource. Its inputs keep only the windows and freezes of its declared scope. */
  readonly rules = new Map<string, Rules>();
  /** By URN. An `onError` hook repeats a failed create in the same process, and the repeat must not send it again. */
  readonly sentCreates = new Map<string, SentCreate>();
  /** The ids of the pentests that this process has cancelled. */
  readonly cancelled = new Set<string>();
  /** In a review: the templates that the preview shows, by URN, and by uuid in lower case. */
  readonly templates = new Map<string, KnownTemplate>();
  /** In a review: the pentests that state records. */
  readonly pentests: Pentest[] = [];
  /** Where Pulumi started the provider: the project's folder, or one below it. */
  readonly workDir: string;

  constructor(workDir = process.cwd()) {
    this.workDir = workDir;
  }
}

/** Which declared resource holds each object of the service, and each name there. Case does not count. */
export class Claims {
  readonly #holders = new Map<string, Set<string>>();
  readonly #keysOf = new Map<string, string[]>();
  readonly #adopted = new Set<string>();

  add(urn: string, key: string): void {
    const folded = key.toLowerCase();
    this.#holders.set(folded, (this.#holders.get(folded) ?? new Set<string>()).add(urn));
    this.#keysOf.set(urn, [...(this.#keysOf.get(urn) ?? []), folded]);
  }

  /**
   * As `add`, unless another resource has the key already. Two resources on one object would undo each other's writes.
   * @param field the input that names the object
   */
  addExclusive(urn: string, key: string, field: string, noun: string): Problem[] {
    const holder = this.holderOf(key, urn);
    if (holder === undefined) {
      this.add(urn, key);
      return [];
    }
    const cause = `names the ${noun} that ${printable(holder)} manages too`;
    return [{ field, cause, fix: `Declare each ${noun} in one resource.` }];
  }

  /** As `add`, for an existing object that a create of this run takes over. */
  adopt(urn: string, id: string): void {
    this.add(urn, id);
    this.#adopted.add(id);
  }

  isAdopted(id: string): boolean {
    return this.#adopted.has(id);
  }

  /** Drops the claims of a resource that is about to be replaced. */
  release(urn: string): void {
    for (const key of this.#keysOf.get(urn) ?? []) this.#holders.get(key)?.delete(urn);
    this.#keysOf.delete(urn);
  }

  /** The URN of a resource that has claimed this, other than `except`. */
  holderOf(key: string, except?: string): string | undefined {
    return [...(this.#holders.get(key.toLowerCase()) ?? [])].find((urn) => urn !== except);
  }
}

/** The base URLs that are secrets, which no message may show. */
export class SecretUrls {
  readonly #texts = new Set<string>();

  add(baseUrl: string | undefined): void {
    if (baseUrl === undefined || !URL.canParse(baseUrl)) return;
    const { host, hostname } = new URL(baseUrl);
    for (const text of [baseUrl, host, hostname]) this.#texts.add(text);
  }

  readonly redact = (message: string): string =>
    [...this.#texts].reduce((text, secret) => text.replaceAll(secret, "[secret]"), message);
}

/** Keeps a warning that many resources share from being printed for each. */
export class RepeatedNotices {
  /** By message: the first two resources that had it. */
  readonly #resources = new Map<string, Set<string>>();

  /**
   * What to print for a notice: itself the first time, then once that others share it, and then nothing. Pulumi
   * ends the provider without warning, so there is no later moment at which to list them all.
   */
  toPrint(item: Notice): Notice | undefined {
    const { code, message, resource = "" } = item;
    const said = this.#resources.get(message) ?? new Set();
    if (said.has(resource) || said.size > 1) return undefined;
    const [first] = said;
    this.#resources.set(message, said.add(resource));
    if (first === undefined) return item;
    return repeatOf({ code, resource: first });
  }
}
