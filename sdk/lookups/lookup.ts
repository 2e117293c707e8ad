import * as pulumi from "@pulumi/pulumi";
import * as z from "zod";
import { findCredentials, parseConnection } from "../../provider/api/connection";
import { processRuntime } from "../../provider/api/runtime";
import { type Service, Services } from "../../provider/api/service";
import { PentestError } from "../../provider/common/error";
import { type Problem, refuse, unknownKeys } from "../../provider/common/problem";
import { printable } from "../../provider/common/text";
import { pathOf } from "../../provider/model/form/parse";
import { withDefaults } from "../connection";
import { isInlineProgram } from "../internals";

const services = new Services(processRuntime((message) => pulumi.log.warn(message)));

const optionalText = z.string().optional();
const connection = z
  .strictObject({ baseUrl: optionalText, apiKey: optionalText, apiKeyEnv: optionalText })
  .optional();

const NO_ENV_VARS =
  "No base URL or no API key is set. An inline program's look-ups do not get the Automation API's envVars, so give this one a connection.";
const HEADLINE = "The arguments are not valid.";

/** A look-up that checks its arguments, signs in and asks. A misspelt filter must not quietly match everything. */
export function lookup<Shape extends z.ZodRawShape, Result>(
  name: string,
  shape: Shape,
  ask: (service: Service, args: z.infer<z.ZodObject<Shape>>) => Promise<Result>,
): (args: unknown) => Promise<Result> {
  const schema = z.strictObject({ connection }).extend(shape as z.ZodRawShape);
  return async (given) => {
    try {
      const { data, error } = schema.safeParse(given ?? {});
      refuse(
        HEADLINE,
        (error?.issues ?? []).flatMap((issue) => toProblems(issue, Object.keys(schema.shape))),
      );
      const settings = parseConnection(withDefaults(connection.parse(data?.connection)));
      refuse(HEADLINE, settings.problems);
      if (isInlineProgram() && !findCredentials(settings.connection, process.env))
        throw new PentestError(NO_ENV_VARS);
      return await ask(await services.open(settings.connection), data as z.infer<z.ZodObject<Shape>>);
    } catch (error) {
      // Pulumi prints a RunError without a stack trace.
      throw error instanceof PentestError ? new pulumi.RunError(`${name}: ${error.message}`) : error;
    }
  };
}

function toProblems(issue: z.core.$ZodIssue, known: string[]): Problem[] {
  const field = pathOf("", issue.path).slice(1);
  if (issue.code === "unrecognized_keys" && field === "") return unknownKeys(issue.keys, known);
  const fix = "Correct it. If it is an output, use the look-up whose name ends in Output.";
  return [{ field: field || "args", cause: `is not valid (${printable(issue.message)})`, fix }];
}
