import { toEscapes } from "../../provider/common/text";

/** Indented JSON in ASCII alone, so that neither a terminal nor a shell's code page can change what it says. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(/[^\n -~]+|<(?=\{%)/g, toEscapes);
}
