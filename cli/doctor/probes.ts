/** What `doctor` tries, or looks for. */
import type { Ability, Dialect } from "../../provider/api/discovery/dialect";
import { hello, listAssetGroups, listRunners, sessionUser } from "../../provider/api/operations/account";
import { listActions } from "../../provider/api/operations/actionLog";
import { getCatalogue } from "../../provider/api/operations/catalogue";
import { listHosts } from "../../provider/api/operations/hosts";
import { PAGE_SIZE } from "../../provider/api/operations/paging";
import { countPentests, listPentests, readPentest } from "../../provider/api/operations/pentests";
import { confirmsLines, listSchedules } from "../../provider/api/operations/schedules";
import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { readTemplate, templateListing, templateNameListing } from "../../provider/api/operations/templates";
import { listWeaknesses } from "../../provider/api/operations/weaknesses";
import type { Service } from "../../provider/api/service";
import { PentestError } from "../../provider/common/error";
import { count, printable, quote } from "../../provider/common/text";
import { readLine } from "../../provider/model/schedule/cron";
import { listLiveOps } from "../../provider/pentests/live";

/** The service offers a read, but holds nothing to try it on. */
export interface Untried {
  untried: string;
}

export interface Probe {
  what: string;
  isOffered(dialect: Dialect): boolean;
  /** A real read. Without one, the service's word is taken, since trying would write. */
  read?(service: Service): Promise<string | Untried>;
  /** What the user does if it is not offered. Without this, the provider cannot work. */
  otherwise?: string;
}

const always = (): boolean => true;
const can = (ability: Ability) => (dialect: Dialect) => dialect.can(ability);

export const PROBES: Probe[] = [
  {
    what: "Sign in",
    isOffered: always,
    read: async (service) => {
      await hello(service);
      const { email = "", companyName = "" } = await sessionUser(service);
      return `${quote(email)} of ${quote(companyName)}, at ${service.baseUrl}`;
    },
  },
  {
    what: "Look for live pentests",
    isOffered: always,
    read: async (service) =>
      `${(await listLiveOps(service)).length} live, of ${await countPentests(service, {})}`,
  },
  { what: "Read one pentest", isOffered: always, read: readOnePentest },
  {
    what: "Read weaknesses",
    isOffered: always,
    read: (service) => withFinishedPentest(service, readSomeWeaknesses),
  },
  {
    what: "Read a pentest's hosts",
    isOffered: can("hosts"),
    read: (service) => withFinishedPentest(service, readSomeHosts),
    otherwise: "a pentest's scope stands in for its hosts, and no weakness is called fixed",
  },
  {
    what: "Read a pentest's action log",
    isOffered: can("actionLog"),
    read: (service) => withFinishedPentest(service, readSomeActions),
    otherwise: "list --touched does not work, and status --rules judges a pentest by its launch and its end",
  },
  {
    what: "Show a pentest's scope",
    isOffered: can("pentestScopes"),
    otherwise: "list shows no scopes, and a launch cannot be compared with what the service runs",
  },
  {
    what: "Read templates",
    isOffered: can("readTemplates"),
    read: readAllTemplates,
    otherwise: "refresh finds no drift, flags are not validated, and export and drift do not work",
  },
  {
    what: "Read one template",
    isOffered: can("readTemplates"),
    read: readOneTemplate,
    otherwise: "an update cannot look for portal edits",
  },
  { what: "Create templates", isOffered: can("createTemplates"), otherwise: "each OpTemplate needs a uuid" },
  { what: "Update templates", isOffered: can("updateTemplates") },
  { what: "Launch pentests", isOffered: can("launch") },
  {
    what: "Give launch scripts",
    isOffered: (dialect) => dialect.has("Op", dialect.scriptField),
    otherwise: "agentScriptUrl is empty: use a Runner, or the portal",
  },
  {
    what: "Cancel pentests",
    isOffered: can("cancel"),
    otherwise: "stop them in the portal before you delete an Op",
  },
  { what: "Pause pentests", isOffered: can("pause"), otherwise: "pause them in the portal, or stop them" },
  { what: "Resume pentests", isOffered: can("resume"), otherwise: "resume them in the portal" },
  {
    what: "Manage schedules",
    isOffered: can("schedules"),
    read: async (service) => {
      const schedules = await listSchedules(service);
      const unread = schedules.filter(({ cron }) => Object.values(cron).some((line) => !readLine(line)));
      const found = `${count(schedules.length, "schedule")}, ${schedules.filter(({ enabled }) => enabled).length} enabled`;
      const misread = schedules.find((schedule) => schedule.misread.length > 0);
      if (unread[0])
        return `${found}. The cron of ${quote(unread[0].name)} is in a spelling that cannot be read`;
      if (misread)
        return `${found}. The service fires ${quote(misread.name)} at other times than its cron says`;
      return (await confirmsLines(service))
        ? found
        : `${found}. It confirms no cron line, so none may have a list`;
    },
    otherwise: "Schedule does not work: launch an Op from a scheduled pipeline",
  },
  { what: "Download reports", isOffered: can("reports"), otherwise: "wait --reports does not work" },
  {
    what: "Find Runners",
    isOffered: can("runners"),
    read: async (service) => count((await listRunners(service)).length, "Runner"),
    otherwise: "copy their uuids from the portal",
  },
  {
    what: "Find asset groups",
    isOffered: can("assetGroups"),
    read: async (service) => count((await listAssetGroups(service)).length, "group"),
    otherwise: "copy their uuids from the portal",
  },
];

async function readOnePentest(service: Service): Promise<string | Untried> {
  const [newest] = await listPentests(service, { limit: 1 });
  if (newest === undefined) return { untried: "the account has no pentest to try it on" };
  if (await readPentest(service, newest.opId)) return printable(newest.opId);
  throw new PentestError(`pentest gave nothing for ${printable(newest.opId)}, which pentests_page lists.`);
}

async function withFinishedPentest(
  service: Service,
  read: (service: Service, opId: string) => Promise<string | Untried>,
): Promise<string | Untried> {
  const filters = [{ field: "state", values: ["done"] }];
  const [done] = await listPentests(service, { filters, limit: 1 });
  return done ? read(service, done.opId) : { untried: "the account has no finished pentest to try it on" };
}

async function readSomeWeaknesses(service: Service, opId: string): Promise<string> {
  const weaknesses = await listWeaknesses(service, opId, { limit: PAGE_SIZE });
  return `${weaknesses.length} on the first page of ${printable(opId)}`;
}

async function readSomeHosts(service: Service, opId: string): Promise<string> {
  const hosts = await listHosts(service, opId, { limit: PAGE_SIZE });
  const inScope = hosts.filter(({ isInScope }) => isInScope);
  return `${inScope.length} in scope on the first page of ${printable(opId)}, ${inScope.filter(({ name }) => name).length} with a name`;
}

/** A filter that the service does not understand may give no rows and no error, so a known row is asked for again. */
async function readSomeActions(service: Service, opId: string): Promise<string | Untried> {
  const action = (await listActions(service, opId, { limit: PAGE_SIZE })).findLast(({ address }) => address);
  if (action?.address === undefined)
    return { untried: `the log of ${printable(opId)} has no action on an address` };
  const { startedAt, endedAt, address } = action;
  const query = {
    startedFrom: startedAt,
    startedBefore: startedAt + 1000,
    endedFrom: endedAt,
    addresses: [address],
  };
  if ((await listActions(service, opId, { ...query, limit: PAGE_SIZE })).length > 0)
    return `the log of ${printable(opId)} can be filtered by time and address`;
  throw new PentestError(
    `A filter by time and address did not find a row that the log of ${printable(opId)} has. Do not rely on list --touched or status --rules.`,
  );
}

async function readAllTemplates(service: Service): Promise<string> {
  const { templates, unlisted } = await templateListing(service);
  const flags = Object.keys((await getCatalogue(service)) ?? {});
  const found = `${count(templates.length, "template")}, ${count(flags.length, "flag")}`;
  if (unlisted.length === 0) return found;
  return `${found}. ${describeUnlisted(unlisted)}, so export and drift leave those out`;
}

async function readOneTemplate(service: Service): Promise<string | Untried> {
  const [first] = (await templateNameListing(service)).templates;
  if (first === undefined) return { untried: "the account has no template to try it on" };
  if (await readTemplate(service, first.uuid)) return quote(first.name ?? first.uuid);
  throw new PentestError(`op_template gave nothing for ${printable(first.uuid)}, which op_templates lists.`);
}
