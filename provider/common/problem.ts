import { PentestError } from "./error";
import { printable, suggest } from "./text";

/** One thing wrong with an input. `cause` and `fix` never hold the input, so a secret's can be shown. */
export interface Problem {
  /** The input's name or path. */
  field: string;
  /** The offending part, already printable: the subject of `cause`. */
  value?: string;
  cause: string;
  fix: string;
  /** A better fix that is built from the value. */
  exactFix?: string;
}

/** One line: field, cause, fix. The values of passwords and of `secretFields` are left out. */
export function describeProblem(problem: Problem, secretFields: readonly string[] = []): string {
  const root = problem.field.split(/[.[]/, 1)[0] ?? "";
  const secret = root === "passwordsToSpray" || secretFields.includes(root);
  const subject = problem.value === undefined ? "" : `${secret ? "a secret value" : problem.value} `;
  const fix = (secret ? undefined : problem.exactFix) ?? problem.fix;
  return `${printable(problem.field)}: ${subject}${problem.cause}. ${fix}`;
}

/** Throws all the problems together, if there are any. */
export function refuse(headline: string, problems: Problem[], secretFields: readonly string[] = []): void {
  if (problems.length === 0) return;
  const lines = problems.map((problem) => `  ${describeProblem(problem, secretFields)}`);
  throw new PentestError([headline, ...lines].join("\n"));
}

/** A problem, with a suggestion, for each of `keys` that is not `known`. */
export function unknownKeys(keys: readonly string[], known: readonly string[], prefix = ""): Problem[] {
  const otherwise = known.length > 10 ? "Remove it." : `Use one of: ${known.join(", ")}.`;
  return keys
    .filter((key) => !known.includes(key))
    .map((key) => ({
      field: prefix + key,
      cause: "is not a known name",
      fix: suggest(key, known, otherwise),
    }));
}
