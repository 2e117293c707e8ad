/** Reads the output of `pulumi preview --json`. Whatever is not plainly a whole preview is refused. */
import * as z from "zod";
import { PentestError } from "../../../provider/common/error";
import { printable } from "../../../provider/common/text";
import type { JsonObject } from "../../../provider/common/values";
import {
  type KnownGuardrails,
  MODULE,
  parseGuardrails,
  parseUrn,
  resourceTypeOf,
  WARNING_PREFIX,
} from "../../../provider/review";
import { listOf, properties, type StackName, stackNameOf } from "./resources";
import { HOW, readSteps, type Steps, stepSchema } from "./steps";

const STACK_TYPE = "pulumi:pulumi:Stack";

const previewSchema = z.object({
  config: properties.default({}),
  steps: listOf(stepSchema).default([]),
  diagnostics: listOf(
    z.object({
      urn: z.string().default(""),
      message: z.string().default(""),
      severity: z.string().optional(),
    }),
  ).default([]),
  changeSummary: z.record(z.string(), z.number()).optional(),
});

type Diagnostic = z.infer<typeof previewSchema>["diagnostics"][number];

interface PreviewBasics {
  stack?: StackName;
  /** Only this provider's warnings. */
  warnings: string[];
}

export interface FailedPreview extends PreviewBasics {
  errorCount: number;
  /** Only this provider's errors are repeated: a program's own may quote anything. */
  refusals: { name: string; message: string }[];
  /** The lines of the other errors, without stack traces. They never go into a report. */
  otherErrors: string[];
}

export interface Preview extends PreviewBasics, Steps {
  guardrails: KnownGuardrails;
  /** Some resources are unchanged, and are not listed. They may be ours. */
  hidesSames: boolean;
}

export function readPreview(document: JsonObject): Preview | FailedPreview {
  const { config, steps, diagnostics, changeSummary } = parse(document);
  const stack = stackNameOf([...steps, ...diagnostics].map(({ urn }) => urn));
  const warnings = diagnostics.flatMap(({ message }) => ownWarningsIn(message));
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) {
    const otherErrors = errors
      .filter(({ urn }) => resourceTypeOf(urn) === undefined)
      .flatMap(({ message }) => errorLinesOf(message))
      .filter((line) => !line.startsWith("at ") && line !== "preview failed");
    return { stack, warnings, errorCount: errors.length, refusals: errors.flatMap(refusalsIn), otherErrors };
  }

  if (changeSummary === undefined)
    throw new PentestError(`The input is not a finished preview: it has no changeSummary. ${HOW}`);
  if (
    isOnlyRefreshed(steps) ||
    isOnlyRefreshed(steps.filter(({ urn }) => parseUrn(urn).type === STACK_TYPE))
  ) {
    throw new PentestError(
      "The input is the preview of a refresh, which does not run the program. To see what the portal has changed, run `pulumi-pentest drift --stack NAME`.",
    );
  }
  const claimsChanges = Object.entries(changeSummary).some(
    ([op, amount]) => op !== "same" && op !== "refresh" && amount > 0,
  );
  if (claimsChanges && !steps.some(({ op }) => op !== "same"))
    throw new PentestError(`The preview counts changes and lists none. ${HOW}`);
  // The stack itself is listed with or without --show-sames.
  const hidesSames = (changeSummary.same ?? 0) > 1 && steps.filter(({ op }) => op === "same").length <= 1;
  return { stack, warnings, guardrails: guardrailsIn(config), hidesSames, ...readSteps(steps) };
}

/** Older engines list what has drifted as an update. The stack's own resource then tells that no program ran. */
function isOnlyRefreshed(steps: { op: string }[]): boolean {
  return steps.length > 0 && steps.every(({ op }) => op === "refresh");
}

function parse(document: JsonObject): z.infer<typeof previewSchema> {
  if ("deployment" in document)
    throw new PentestError(`The input is a stack export, which is for \`pulumi-pentest drift\`. ${HOW}`);
  if ("sequence" in document) throw new PentestError(`The input is an engine event. ${HOW}`);
  if ("result" in document && "summary" in document)
    throw new PentestError(`The input is the summary of \`--output json\`, which lacks the values. ${HOW}`);
  const { data, error } = previewSchema.safeParse(document);
  if (data) return data;
  throw new PentestError(
    `The input is not a preview (${printable(error.issues[0]?.path.join(".") ?? "")} is wrong). ${HOW}`,
  );
}

function refusalsIn({ urn, message }: Diagnostic): FailedPreview["refusals"] {
  if (resourceTypeOf(urn) === undefined) return [];
  return errorLinesOf(message).map((line) => ({ name: parseUrn(urn).name, message: line }));
}

/** This provider's warnings among the lines of a diagnostic. */
export function ownWarningsIn(message: string): string[] {
  return message
    .split(/\r?\n/)
    .flatMap((line) => (line.startsWith(WARNING_PREFIX) ? line.slice(WARNING_PREFIX.length) : []));
}

/** The lines of an error diagnostic, without Pulumi's prefixes. */
export function errorLinesOf(message: string): string[] {
  return message
    .split("\n")
    .map((line) =>
      line
        .trim()
        .replace(/^error: /, "")
        .replace(/^\S+ resource '.*?' has a problem: /, ""),
    )
    .filter((line) => line !== "");
}

function guardrailsIn(config: JsonObject): KnownGuardrails {
  const json = config[`${MODULE}:guardrails`];
  if (json === undefined) return {};
  if (typeof json !== "string" || json.includes("[secret]")) return { unseen: "they are a secret" };
  const { guardrails, problems } = parseGuardrails(json);
  return problems.length > 0 ? { unseen: "they are not valid" } : { guardrails };
}
