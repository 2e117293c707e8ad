import type { Ability, Dialect } from "../../provider/api/discovery/dialect";
import { hello, listAssetGroups, listRunners, sessionUser } from "../../provider/api/operations/account";
import { getCatalogue } from "../../provider/api/operations/catalogue";
import { countPentests } from "../../provider/api/operations/pentests";
import { listTemplates } from "../../provider/api/operations/templates";
import type { Service } from "../../provider/api/service";
import { wireName } from "../../provider/api/wire/names";
import { describeError } from "../../provider/common/error";
import { count, quote } from "../../provider/common/text";
import { SENT_FIELDS } from "../../provider/model/form/fields";
import { DEFAULT_OP_TYPE } from "../../provider/model/form/opTypes";
import { listLiveOps } from "../../provider/pentests/live";
import { connect } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { type Colour, painterFor } from "../render/style";

type Status = "ok" | "listed" | "absent" | "FAILED";

interface Probe {
  what: string;
  isOffered(dialect: Dialect): boolean;
  /** A real read. Without one, the service's word is taken, since trying would write. */
  read?(service: Service): Promise<string>;
  /** What the user does if it is not offered. Without this, the provider cannot work. */
  otherwise?: string;
}

const COLOURS: Record<Status, Colour> = { ok: "green", listed: "green", absent: "yellow", FAILED: "red" };

const always = (): boolean => true;
const can = (ability: Ability) => (dialect: Dialect) => dialect.can(ability);

const PROBES: Probe[] = [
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
  {
    what: "Read templates",
    isOffered: can("readTemplates"),
    read: async (service) =>
      `${count((await listTemplates(service)).length, "template")}, ${count(Object.keys((await getCatalogue(service)) ?? {}).length, "flag")}`,
    otherwise: "refresh finds no drift, flags are not validated, and export and drift do not work",
  },
  { what: "Create templates", isOffered: can("createTemplates"), otherwise: "each OpTemplate needs a uuid" },
  { what: "Update templates", isOffered: (dialect) => dialect.has("Mutation", "update_op_template") },
  { what: "Launch pentests", isOffered: (dialect) => dialect.has("Mutation", "create_op") },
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
  { what: "Resume pentests", isOffered: can("resume"), otherwise: "resume them in the portal" },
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

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const service = await connect(io, options);
  const paint = painterFor(io);
  const results = await Promise.all(PROBES.map((probe) => examine(service, probe)));
  const failures = results.filter(({ status }) => status === "FAILED").length;
  printLines(
    io.stdout,
    ...results.map(
      ({ status, what, detail }) =>
        `${paint(COLOURS[status], status.padEnd(6))}  ${what}${detail && `: ${detail}`}`,
    ),
    "",
    ...describeForm(service.dialect),
    "",
    failures === 0
      ? 'This service works with pulumi-pentest. Nothing was written: what is "listed" was not tried, and writing needs a key with the User role.'
      : `${count(failures, "check")} failed. Nothing was written.`,
  );
  return failures === 0 ? EXIT.fine : EXIT.failed;
}

async function examine(
  service: Service,
  { what, isOffered, read, otherwise }: Probe,
): Promise<{ status: Status; what: string; detail: string }> {
  if (!isOffered(service.dialect))
    return {
      status: otherwise ? "absent" : "FAILED",
      what,
      detail: otherwise ?? "the service has no such operation",
    };
  try {
    return { status: read ? "ok" : "listed", what, detail: (await read?.(service)) ?? "" };
  } catch (error) {
    return { status: "FAILED", what, detail: describeError(error) };
  }
}

function describeForm(dialect: Dialect): string[] {
  const managed = SENT_FIELDS.map((name) => wireName(name));
  const unmanaged = dialect.members.ScheduleOpFormInput.filter((wire) => !managed.includes(wire));
  const lacking = SENT_FIELDS.filter((name) => !dialect.has("ScheduleOpFormInput", wireName(name)));
  return [
    `Op types: ${dialect.members.OpType.map((type) => dialect.toOurType(type)).join(", ")}.`,
    ...(dialect.agentType === DEFAULT_OP_TYPE
      ? []
      : [`This service calls the internal type ${dialect.agentType}. Write Agent all the same.`]),
    `Form fields that this service lacks: ${lacking.join(", ") || "none"}.`,
    `Form fields that pulumi-pentest does not manage: ${unmanaged.join(", ") || "none"}.`,
    ...(unmanaged.length === 0
      ? []
      : ["A template keeps those, but an Op launched from it does not carry them."]),
  ];
}
