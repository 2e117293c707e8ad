/** How the values of options are read. */
import { InvalidArgumentError, Option } from "commander";

export function choice(flags: string, description: string, values: readonly string[]): Option {
  return new Option(flags, description).choices(values);
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number${most < Number.MAX_SAFE_INTEGER ? `, at most ${most}` : ""}.`,
    );
  };
}

export function positiveNumber(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}
