import pLimit from "p-limit";
import { sessionUser } from "../../provider/api/operations/account";
import { listHosts } from "../../provider/api/operations/hosts";
import { listPentests } from "../../provider/api/operations/pentests";
import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { templateListing } from "../../provider/api/operations/templates";
import type { Service } from "../../provider/api/service";
import { failedWith } from "../../provider/api/transport/serviceError";
import type { Pentest } from "../../provider/api/types";
import { PentestError } from "../../provider/common/error";
import { compare, count, quote } from "../../provider/common/text";
import { reachOf } from "../../provider/model/form/reach";
import { addressOf } from "../../provider/model/scope/entry";
import type { Account } from "../connect";
import { DISCOUNTS, type Evidence, endOf, type History, weigh } from "./model";

export type AccountPentest = Pentest & Account;

export interface AccountHistory extends Account, History<AccountPentest> {
  service: Service;
  /** Why there may be templates that are not known here. It is printable, as the notes are. */
  templatesUnseen?: string;
  /** What was seen and left out. */
  notes: string[];
}

const LISTS_IN_FLIGHT = 16;

type Templates = Pick<AccountHistory, "templates" | "templatesUnseen" | "notes">;

/** @param until a pentest that ended later is left out, as if it had not yet run */
export async function readHistory(service: Service, until: number): Promise<AccountHistory> {
  // Without the exclusions, an address that was spared would pass for tested.
  const lacking = ["max_scope", "exclude_scope"].filter((field) => !service.dialect.has("Pentest", field));
  if (lacking.length > 0)
    throw new PentestError(
      `This service does not show pentests' scopes (it has no ${lacking.join(" or ")}), so nothing can be called tested or untested. See the scopes in the portal.`,
    );
  const [pentests, templates, user] = await Promise.all([
    listPentests(service, { filters: [{ field: "state", values: ["done"] }] }),
    readTemplates(service),
    sessionUser(service).catch(() => undefined),
  ]);
  const account = { baseUrl: service.baseUrl, companyName: user?.companyName };
  const weighed = pentests
    .filter((pentest) => !(endOf(pentest) > until))
    .map((pentest) => weigh({ ...pentest, ...account }));
  const discounts = Object.entries(DISCOUNTS).flatMap(([discount, why]) => {
    const amount = weighed.filter((each) => each === discount).length;
    return amount === 0
      ? []
      : `${count(amount, "pentest counts", "pentests count")} for nothing, as ${amount === 1 ? "it" : "each"} ${why}.`;
  });
  return {
    service,
    ...account,
    ...templates,
    evidence: weighed.filter((each) => typeof each !== "string"),
    notes: [...discounts, ...templates.notes],
  };
}

/** No status depends on the templates, so a service that will not show them is still judged. */
async function readTemplates(service: Service): Promise<Templates> {
  const unseen = (why: string): Templates => ({ templates: [], templatesUnseen: why, notes: [] });
  if (!service.dialect.can("readTemplates")) return unseen("The service has no operation to list templates.");
  try {
    const { templates, unlisted } = await templateListing(service);
    const reaches = templates.map(({ uuid, name = uuid, form }) => ({ name, ...reachOf(form) }));
    const open = reaches
      .filter(({ limited, opaque }) => !limited || opaque.length > 0)
      .map(({ name }) => quote(name));
    return {
      templates: reaches.filter(({ limited }) => limited),
      templatesUnseen:
        unlisted.length > 0 ? `${describeUnlisted(unlisted)}, so any such are left out.` : undefined,
      notes:
        open.length > 0
          ? [
              `${count(open.length, "template")} may reach any network, for want of a max scope that can be read: ${open.join(", ")}.`,
            ]
          : [],
    };
  } catch (error) {
    if (!failedWith(error, "rejected")) throw error;
    service.runtime.warn(error.message);
    return unseen("The templates could not be listed.");
  }
}

/** The addresses that each pentest reached, sorted. A pentest is missing if the service does not list its hosts. */
export type ReachedHosts = Map<Evidence<AccountPentest>, bigint[]>;

/** No status depends on the hosts, so a list that cannot be read only leaves a number out. */
export async function readHosts(
  histories: readonly AccountHistory[],
  wanted: ReadonlySet<Evidence<AccountPentest>>,
): Promise<ReachedHosts> {
  const reached: ReachedHosts = new Map();
  const readAccount = async ({ service, evidence }: AccountHistory): Promise<void> => {
    const limit = pLimit(LISTS_IN_FLIGHT);
    let hasFailed = false;
    const read = async (each: Evidence<AccountPentest>): Promise<void> => {
      if (hasFailed) return;
      try {
        const hosts = service.dialect.can("hosts")
          ? (await listHosts(service, each.pentest.opId, { expected: each.pentest.hostsCount })).flatMap(
              (h) => (h.isInScope ? h.addresses : []),
            )
          : [];
        // It counts, so it reached some host. An empty list is one that the service does not have.
        if (hosts.length > 0)
          reached.set(each, [...new Set(hosts.flatMap((ip) => addressOf(ip) ?? []))].sort(compare));
      } catch (error) {
        if (!(error instanceof PentestError)) throw error;
        // Thousands of lists would each use up their retries.
        if (!hasFailed) service.runtime.warn(`Some numbers of hosts are left out. ${error.message}`);
        hasFailed = true;
      }
    };
    await Promise.all(evidence.filter((each) => wanted.has(each)).map((each) => limit(read, each)));
  };
  await Promise.all(histories.map(readAccount));
  return reached;
}
