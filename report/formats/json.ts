import { toEscapes } from "../../provider/common/text";

/** Indented JSON in ASCII alone, so that neither a terminal nor a shell's code page can change what it says. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(/[^\n -~]+|<(?=\{%)/g, toEscapes);
}

const ITEMS_AT_ONCE = 500;

/** The lines of `toJson`, some at a time. The text of a large report would otherwise be in memory three times over. */
export function* toJsonLines(report: object): Generator<string> {
  const members = Object.entries(report).filter(([, value]) => value !== undefined);
  yield "{";
  for (const [at, [key, value]] of members.entries()) {
    const comma = at < members.length - 1 ? "," : "";
    if (!Array.isArray(value) || value.length <= ITEMS_AT_ONCE) {
      yield `${withoutBrackets({ [key]: value }, 1)}${comma}`;
      continue;
    }
    yield `  ${toJson(key)}: [`;
    for (let from = 0; from < value.length; from += ITEMS_AT_ONCE) {
      const to = from + ITEMS_AT_ONCE;
      yield `${withoutBrackets([value.slice(from, to)], 2)}${to < value.length ? "," : ""}`;
    }
    yield `  ]${comma}`;
  }
  yield "}";
}

function withoutBrackets(value: object, depth: number): string {
  return toJson(value).split("\n").slice(depth, -depth).join("\n");
}
