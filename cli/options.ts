/** The kinds of option that a command can declare, and how their values are read. */
import { InvalidArgumentError, Option } from "commander";
import { PentestError } from "../provider/common/error";

/** An option that gives its command a `Value`. Its flag comes from its key: `failOn` is `--fail-on`. */
export interface DeclaredOption<Value> {
  create(flag: string): Option;
  /** The value when the option is not given. */
  absent: Value;
}

/** An option without a value, such as `--yes`. */
export function toggle(description: string): DeclaredOption<true | undefined> {
  return { create: (flag) => new Option(flag, description), absent: undefined };
}

export function text(placeholder: string, description: string): DeclaredOption<string | undefined> {
  return single((flag) => new Option(`${flag} ${placeholder}`, description));
}

export function repeatable(placeholder: string, description: string): DeclaredOption<string[] | undefined> {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return {
    create: (flag) => new Option(`${flag} ${placeholder}`, `${description} (repeatable)`).argParser(collect),
    absent: undefined,
  };
}

export function choice<const Value extends string>(
  placeholder: string,
  description: string,
  values: readonly Value[],
): DeclaredOption<NoInfer<Value> | undefined> {
  return single((flag) => new Option(`${flag} ${placeholder}`, description).choices(values));
}

export function wholeNumber(
  placeholder: string,
  description: string,
  most?: number,
): DeclaredOption<number | undefined> {
  const parse = (value: string): number => {
    if (/^\d+$/.test(value) && Number(value) <= (most ?? Number.MAX_SAFE_INTEGER)) return Number(value);
    throw new InvalidArgumentError(`Give a whole number${most === undefined ? "" : `, at most ${most}`}.`);
  };
  return single((flag) => new Option(`${flag} ${placeholder}`, description).argParser(parse));
}

export function positiveNumber(placeholder: string, description: string): DeclaredOption<number | undefined> {
  const parse = (value: string): number => {
    if (/^\d*\.?\d+$/.test(value) && Number(value) > 0) return Number(value);
    throw new InvalidArgumentError("Give a number above 0.");
  };
  return single((flag) => new Option(`${flag} ${placeholder}`, description).argParser(parse));
}

export function withDefault<Value>(
  option: DeclaredOption<Value | undefined>,
  value: NoInfer<Value>,
): DeclaredOption<Value> {
  return { create: (flag) => option.create(flag).default(value), absent: value };
}

/** The options of every command that talks to the service. */
export const SERVICE_OPTIONS = {
  baseUrl: text("<url>", "the service, in place of PENTEST_BASE_URL"),
  connection: repeatable("<url=variable>", "a service, and the variable that holds its key"),
};

/** The options of every command that reads an inventory. */
export const TABLE_OPTIONS = {
  column: text("<name>", "read the inventory as CSV, with the networks in this column"),
  maskColumn: text("<name>", "with --column, the column of the prefix lengths or masks"),
  lastColumn: text("<name>", "with --column, the column of each range's last address"),
};

/** An option that takes one value. If the last of two won, a second `--fail-on` would loosen a gate in silence. */
function single<Value>(create: (flag: string) => Option): DeclaredOption<Value | undefined> {
  return {
    absent: undefined,
    create(flag) {
      const option = create(flag);
      const parse = option.parseArg;
      const given = new Set<unknown>();
      return option.argParser((written) => {
        const value = parse ? parse(written, undefined) : written;
        if (given.add(value).size === 1) return value;
        // The values are not shown, as a URL may hold a password.
        throw new PentestError(`${flag}: takes one value, and is given twice with different ones. Keep one.`);
      });
    },
  };
}
