import { sessionUser } from "../api/operations/account";
import type { Service } from "../api/service";
import { PentestError } from "../common/error";
import { listed, ours, type Phrase, say } from "../common/phrase";
import { count, listSome, quote } from "../common/text";
import type { JsonObject } from "../common/values";
import { isObject } from "../common/values";
import { parseUrn, type StackIdentity } from "../host/contract";
import { mask, reveal, visible } from "../host/hidden";
import { RESOURCE_TYPES, type ResourceType, withDefinition } from "../resources/registry";
import { Accounts, accountIn } from "./accounts";
import { type Assessment, toEntry } from "./entry";

/** One of our resources in a stack's export. */
export interface StoredResource {
  urn: string;
  type: ResourceType;
  outputs: JsonObject;
}

interface Tally {
  assessment: Required<Assessment>;
  compared: number;
  /** The URL of each resource that no key is for. */
  skipped: string[];
  /** The accounts that the stack uses. What the others have is not this stack's to manage. */
  used: readonly Service[];
  stack?: StackIdentity;
}

/** What the portal has changed since state last saw these resources, in each account that there is a key for. */
export async function gradeDrift(
  resources: StoredResource[],
  services: readonly Service[],
  stack: StackIdentity | undefined = resources[0] && parseUrn(resources[0].urn),
): Promise<Assessment> {
  const accounts = new Accounts(services);
  const assessment = {
    entries: [],
    unseen: [],
    warnings: [],
    standing: [],
    notes: [],
    failures: [],
    unmanaged: [],
  };
  // An empty stack uses no account yet, so it is shown what each has.
  const used = await Promise.all(
    resources.map(({ outputs }) => accounts.attempt(() => serviceOf(outputs, accounts))),
  );
  const inUse = resources.length === 0 ? services : services.filter((service) => used.includes(service));
  const tally: Tally = { assessment, compared: 0, skipped: [], used: inUse, stack };
  for (const type of RESOURCE_TYPES)
    await gradeType(
      type,
      resources.filter((resource) => resource.type === type),
      accounts,
      tally,
    );

  const failures = [...accounts.failures];
  if (tally.compared === 0 && failures.length > 0) throw new PentestError(failures.join("\n"));
  if (tally.compared === 0 && tally.skipped.length > 0) {
    throw new PentestError(
      `None of the stack's templates is at ${listSome(services.map(({ baseUrl }) => baseUrl))}: state names ${listSome([...new Set(tally.skipped)].map(quote))}. ` +
        "Check the stack, and give each of its regions with --connection.",
    );
  }
  return { ...tally.assessment, failures };
}

function gradeType(
  type: ResourceType,
  resources: StoredResource[],
  accounts: Accounts,
  tally: Tally,
): Promise<void> {
  return withDefinition(type, async ({ noun, drift, readState, secretKeys }) => {
    if (drift === null) return;
    const { entries, unseen, notes, unmanaged } = tally.assessment;
    const subjects = await Promise.all(
      resources.map(async ({ urn, outputs }) => {
        const [state, revealed] = [readState(mask(outputs, secretKeys(outputs))), readState(reveal(outputs))];
        const service = await accounts.attempt(() => serviceOf(outputs, accounts));
        return { urn, state, revealed, service };
      }),
    );
    const missed = new Set(subjects);
    for (const service of tally.used) {
      const here = subjects.filter((subject) => subject.service === service);
      const result = await accounts.attempt(() => drift(service, here, tally.stack));
      if (result === undefined) continue;
      for (const subject of here) missed.delete(subject);
      tally.compared += here.length;
      for (const { urn, name, remarks, unseen: hidden = [] } of result.drifts) {
        if (remarks.length > 0) entries.push(toEntry({ urn, name, type, noun, action: "drift" }, remarks));
        unseen.push(...hidden.map((item) => ({ ...item, urn })));
      }
      const { baseUrl } = service;
      for (const other of result.unmanaged) unmanaged.push({ ...other, noun, baseUrl });
      if (here.length > 0 || result.unmanaged.length > 0)
        notes.push(say`Compared ${ours(count(here.length, noun))} with ${await describe(service)}.`);
      if (result.gap)
        notes.push(say`${result.gap}, so any such that the stack does not manage are left out.`);
    }
    if (missed.size === 0) return;
    const urls = [...missed].map(({ state }) => visible(state.connection.baseUrl) ?? "a secret URL");
    tally.skipped.push(...urls);
    unseen.push(
      ...[...missed].map(({ urn }) => ({ urn, why: "unread" as const, what: "what the portal holds" })),
    );
    notes.push(
      say`Not compared: ${ours(count(missed.size, noun))} at ${listed([...new Set(urls)])}. Give each region with --connection.`,
    );
  });
}

function serviceOf(outputs: JsonObject, accounts: Accounts): Promise<Service | undefined> {
  const revealed = reveal({ connection: outputs.connection }).connection;
  const baseUrl = String(isObject(revealed) ? revealed.baseUrl : revealed);
  const owner = accountIn(outputs);
  // The only key for a URL is used even if it is another company's, so that the error says so.
  return accounts.find(baseUrl, accounts.at(baseUrl).length > 1 ? owner : undefined);
}

async function describe(service: Service): Promise<Phrase> {
  const { companyName } = await sessionUser(service);
  return companyName === undefined ? say`${service.baseUrl}` : say`${service.baseUrl} (${companyName})`;
}
