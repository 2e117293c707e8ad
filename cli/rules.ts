/** The files of `--rules`. */
import { PentestError } from "../provider/common/error";
import { refuse } from "../provider/common/problem";
import { quote } from "../provider/common/text";
import type { Guardrails } from "../provider/model/guardrails";
import { readTextInput } from "./input";
import type { Io } from "./io";
import { FROM_ENVIRONMENT, readConfigFiles } from "./stackConfig";

const LIMIT = { subject: "--rules:", mebibytes: 4, fix: "Give it the stack's Pulumi.<stack>.yaml." };

/**
 * Files with rules that cannot be read are refused, since "no rule was broken" would then be a guess.
 * @returns `hasEnvironment` if the stack imports an environment, which may add rules that are not in the files
 */
export async function readRules(
  io: Io,
  files: string[],
): Promise<{ guardrails: Guardrails; hasEnvironment: boolean }> {
  const texts = await Promise.all([...new Set(files)].map((file) => readTextInput(io, file, LIMIT)));
  const { guardrails = {}, unseen, problems = [] } = readConfigFiles(texts, "--rules");
  refuse(`--rules: ${nameFiles(files)} cannot be used.`, problems);
  if (unseen !== undefined && unseen !== FROM_ENVIRONMENT) throw rulesError(files, unseen);
  return { guardrails, hasEnvironment: unseen !== undefined };
}

export function rulesError(files: string[], cause: string): PentestError {
  return new PentestError(
    `--rules: ${nameFiles(files)} cannot be used, as ${cause}. Give a config file with the rules in plain text, under config and pentest:guardrails.`,
  );
}

function nameFiles(files: string[]): string {
  return files.map(quote).join(" with ");
}
