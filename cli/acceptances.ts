import { type Acceptance, parseAcceptances } from "../programme/weaknesses/acceptances";
import { codeOf, messageOf, PentestError } from "../provider/common/error";
import { refuse } from "../provider/common/problem";
import { count, printable, quote } from "../provider/common/text";
import { readTextInput } from "./input";
import type { Io } from "./io";

const LIMIT = { subject: "--accept:", mebibytes: 1, fix: "Write subnets in place of single hosts." };
const MAX_PROBLEMS = 20;
/** Every entry may refer to one owner or list of hosts, and the library's own limit is 100. */
const MAX_ALIASES = 10_000;

/** The entries of all the files together. */
export async function readAcceptances(io: Io, files: readonly string[]): Promise<Acceptance[]> {
  const lists: Acceptance[][] = [];
  for (const file of new Set(files)) lists.push(await readFile(io, file));
  return lists.flat();
}

async function readFile(io: Io, file: string): Promise<Acceptance[]> {
  const subject = `--accept: ${quote(file)}`;
  const { value = [], problems } = parseAcceptances(parseYaml(subject, await readTextInput(io, file, LIMIT)));
  const cut = problems.length > MAX_PROBLEMS ? ` These are the first ${MAX_PROBLEMS}.` : "";
  refuse(
    `${subject} has ${count(problems.length, "mistake")}. Its entries are counted from 0.${cut}`,
    problems.slice(0, MAX_PROBLEMS),
  );
  return value;
}

function parseYaml(subject: string, text: string): unknown {
  const yaml: typeof import("yaml") = require("yaml");
  try {
    // The library does not end a line at a lone CR, so a first comment would swallow the whole file.
    const lines = text.replace(/\r\n?/g, "\n");
    // Every value stays text, so that a ticket 0412 or an id 1e5 is not turned into a number.
    return yaml.parse(lines, {
      schema: "failsafe",
      customTags: ["null"],
      merge: true,
      logLevel: "error",
      maxAliasCount: MAX_ALIASES,
    });
  } catch (error) {
    const cause =
      codeOf(error) === "MULTIPLE_DOCS"
        ? "It has a second document, after a line of ---"
        : messageOf(error).replace(/:?\n[\s\S]*/, "");
    throw new PentestError(
      `${subject} is not valid YAML or JSON. ${printable(cause)}. Indent with spaces, and put quotes around text that holds a colon or starts with a symbol.`,
    );
  }
}
