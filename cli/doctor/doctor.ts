import { inEachRegion } from "../../programme/accounts";
import type { Dialect } from "../../provider/api/discovery/dialect";
import type { Service } from "../../provider/api/service";
import { wireName } from "../../provider/api/wire/names";
import { describeError } from "../../provider/common/error";
import { count } from "../../provider/common/text";
import { SENT_FIELDS } from "../../provider/model/form/fieldTable";
import { DEFAULT_OP_TYPE } from "../../provider/model/form/opTypes";
import type { Colour, Paint } from "../../report/formats/text";
import { painterFor } from "../colours";
import { printFailures, regionsOf } from "../connect";
import { EXIT, type ExitCode, type Io, printLines, type ServiceOptions } from "../io";
import { PROBES, type Probe } from "./probes";

type ProbeStatus = "ok" | "listed" | "absent" | "FAILED";

const COLOURS: Record<ProbeStatus, Colour> = {
  ok: "green",
  listed: "green",
  absent: "yellow",
  FAILED: "red",
};

export async function run(io: Io, options: ServiceOptions): Promise<ExitCode> {
  const { results, failures } = await inEachRegion(regionsOf(io, options), (service) =>
    checkUp(service, painterFor(io)),
  );
  if (results.length > 0) printLines(io.stdout, results.map(({ text }) => text).join("\n\n"));
  printFailures(io, failures);
  return failures.length === 0 && results.every(({ passed }) => passed) ? EXIT.fine : EXIT.failed;
}

async function checkUp(service: Service, paint: Paint): Promise<{ text: string; passed: boolean }> {
  const results = await Promise.all(PROBES.map((probe) => examine(service, probe)));
  const failures = results.filter(({ status }) => status === "FAILED").length;
  const lines = [
    ...results.map(
      ({ status, what, detail }) =>
        `${paint(COLOURS[status], status.padEnd(6))}  ${what}${detail && `: ${detail}`}`,
    ),
    "",
    ...describeForm(service.dialect),
    "",
    failures === 0
      ? `${service.baseUrl} works with pulumi-pentest. Nothing was written: what is "listed" was not tried, and writing needs a key with the User role.`
      : `${count(failures, "check")} failed at ${service.baseUrl}. Nothing was written.`,
  ];
  return { text: lines.join("\n"), passed: failures === 0 };
}

async function examine(
  service: Service,
  { what, isOffered, read, otherwise }: Probe,
): Promise<{ status: ProbeStatus; what: string; detail: string }> {
  if (!isOffered(service.dialect))
    return {
      status: otherwise ? "absent" : "FAILED",
      what,
      detail: otherwise ?? "the service has no such operation",
    };
  try {
    const found = await read?.(service);
    return typeof found === "string"
      ? { status: "ok", what, detail: found }
      : { status: "listed", what, detail: found?.untried ?? "" };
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
