import { existsSync } from "node:fs";
import { z } from "zod";
import { findPentest } from "../../provider/api/operations/pentests";
import { optional, type Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { PentestError } from "../../provider/common/error";
import { printable, quote } from "../../provider/common/text";
import { UUID } from "../../provider/common/uuid";
import { defined, isObject, tryJson } from "../../provider/common/values";
import { readResults } from "../../provider/pentests/wait";
import { readTextInput } from "../input";
import { type Io, printLines } from "../io";
import { toFinding } from "./findings";
import { type Finding, firstHostName, SEVERITIES, withKey } from "./model";

export interface Baseline {
  pentest: Pick<Pentest, "opId" | "name" | "completedAt" | "hostsCount">;
  findings: Finding[];
}

/** The pentest that a baseline is for. */
export interface Judged {
  opId: string;
  minHosts?: number;
}

/** Each weakness is saved with its key, so a name that a shell has garbled still matches. */
const RULES = {
  subject: "--baseline:",
  mebibytes: 128,
  fix: "Give the pentest's id in its place.",
  allowsDamage: true,
};
const WRITE_AGAIN =
  "Write it again with `pulumi-pentest wait OP_ID --format json`, or give the pentest's id.";

const text = optional(z.string());
const number = optional(z.number());

const savedSummary = z.object({
  version: z.literal(1),
  outcome: z.enum(["passed", "failed", "inconclusive", "reported"]),
  pentest: z.object({
    opId: z.string(),
    name: text,
    state: text,
    completedAt: text,
    hostsCount: number,
    weaknessesCount: number,
  }),
  weaknesses: z.array(
    z.object({
      key: text,
      vulnId: text,
      name: z.string(),
      severity: z.enum(SEVERITIES),
      score: number,
      ip: text,
      port: number,
      asset: text,
      hostName: text,
    }),
  ),
});

/** A file may well be named after its pentest, and a mistyped path must not be sent to the service. */
export function isOpId(baseline: string): boolean {
  return UUID.test(baseline) && !/\.json$/i.test(baseline) && !existsSync(baseline);
}

export async function readBaselineFile(io: Io, file: string, judged: Judged): Promise<Baseline> {
  if (file !== "-" && !existsSync(file))
    throw refusal(file, "is neither a file nor a pentest's id", "Check the path, or the id.");
  const { outcome, pentest, weaknesses } = parseFile(file, await readTextInput(io, file, RULES));
  requireUsable(file, pentest, judged);
  if (outcome === "inconclusive")
    throw refusal(file, "is of an inconclusive pentest, which proves nothing", "Name one that passed.");
  if (weaknesses.length < (pentest.weaknessesCount ?? 0))
    throw refusal(file, "lists fewer weaknesses than its pentest counts", WRITE_AGAIN);
  if (outcome === "failed")
    printLines(
      io.stderr,
      `warning: --baseline: ${quote(file)} failed its own gate. What failed it counts as known.`,
    );
  return { pentest: named(pentest), findings: weaknesses.map(restore) };
}

/** Only the judged pentest's own account is asked: another's 10.0.0.5 is another host. */
export async function fetchBaseline(service: Service, opId: string, judged: Judged): Promise<Baseline> {
  const pentest = await findPentest(service, opId);
  if (pentest === undefined)
    throw refusal(
      opId,
      `is no pentest of this account at ${service.baseUrl}`,
      "Check the id, or give a file.",
    );
  requireUsable(opId, pentest, judged);
  if (pentest.etlCompletedAt === undefined)
    throw refusal(opId, "has no results yet", "Wait for it first, or name another.");
  const { weaknesses } = await readResults(service, pentest).catch((error: unknown) => {
    throw error instanceof PentestError ? refusal(opId, "cannot be read whole", error.message) : error;
  });
  return { pentest: named(pentest), findings: weaknesses.map(toFinding) };
}

function parseFile(file: string, content: string): z.infer<typeof savedSummary> {
  if (content.trim() === "")
    throw refusal(file, "is empty", `A shell empties a file that the output is sent to. ${WRITE_AGAIN}`);
  const json = tryJson(content.trim());
  if (!isObject(json)) throw refusal(file, "is not a whole JSON object", WRITE_AGAIN);
  const { data, error } = savedSummary.safeParse(json);
  if (data) return data;
  const member = printable(error.issues[0]?.path.join(".") ?? "");
  throw refusal(file, `is not what \`wait --format json\` writes (see its ${member})`, WRITE_AGAIN);
}

function requireUsable(given: string, { opId, state, hostsCount }: Pentest, judged: Judged): void {
  if (opId.toLowerCase() === judged.opId.toLowerCase())
    throw refusal(given, "is the judged pentest itself, so nothing could be new", "Name an earlier one.");
  if (state !== "done") {
    const cause = `did not run to its end (its state is ${printable(state ?? "unknown")})`;
    throw refusal(given, cause, "Name a pentest that is done.");
  }
  // The network may have grown since, so a baseline need not have as many hosts as --min-hosts.
  if (!hostsCount && judged.minHosts !== 0)
    throw refusal(given, "is not shown to have reached any host, so it proves nothing", "Name another.");
}

function restore({
  key,
  hostName = "",
  ...saved
}: z.infer<typeof savedSummary>["weaknesses"][number]): Finding {
  const finding = { ...saved, hostName: firstHostName([hostName]) };
  return key === undefined ? withKey(finding) : { key, ...defined(finding) };
}

function named({ opId, name, completedAt, hostsCount }: Pentest): Baseline["pentest"] {
  return { opId, name, completedAt, hostsCount };
}

function refusal(given: string, cause: string, fix: string): PentestError {
  return new PentestError(`--baseline: ${quote(given)} ${cause}. ${fix}`);
}
