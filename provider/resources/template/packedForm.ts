/**
 * A template's whole form as one line of state: the file backend rewrites every line at every step. The
 * line is the JSON of the fields, a space, and the flags grouped by risk, each behind a mark:
 *
 *     {"opType":"Agent"} high:-zerologon;moderate:+password_spray,#spray_attempts=2
 *
 * @module
 */

import { defined, isObject, own, tryJson } from "../../common/values";
import type { FlagFacts, FlagType, RemoteForm } from "../../model/form/flags";
import type { FlagValue, Form, Risk } from "../../model/form/types";

const SETTING_MARKS = { int: "#", float: "~", string: "$" } as const;

const MARKS: Record<string, { type?: FlagType; read(text: string): FlagValue | undefined }> = {
  "+": { type: "boolean", read: () => true },
  "-": { type: "boolean", read: () => false },
  [SETTING_MARKS.int]: { type: "int", read: Number },
  [SETTING_MARKS.float]: { type: "float", read: Number },
  [SETTING_MARKS.string]: { type: "string", read: String },
  "?": { read: () => undefined },
};

export function packRemoteForm({ form: { featureFlags, ...fields }, catalogue }: RemoteForm): string {
  const groups = new Map<string, string[]>();
  for (const [name, { type, risk = "" }] of Object.entries(catalogue)) {
    const group = groups.get(risk) ?? [];
    groups.set(risk, group);
    group.push(packFlag(encode(name), type, own(featureFlags, name)));
  }
  return `${JSON.stringify(fields)} ${Array.from(groups, ([risk, flags]) => `${risk}:${flags}`).join(";")}`;
}

/** `undefined` if the service has not shown the form yet. */
export function unpackRemoteForm(line: string | null | undefined): RemoteForm | undefined {
  if (!line) return undefined;
  const split = line.lastIndexOf(" ");
  const fields = tryJson(line.slice(0, split));
  if (!isObject(fields)) return undefined;
  const text = line.slice(split + 1);
  const { featureFlags, catalogue } = unpacked.get(text) ?? unpackFlags(text);
  unpacked.set(text, { featureFlags, catalogue });
  return { form: { ...fields, featureFlags }, catalogue };
}

type Flags = Pick<Form, "featureFlags"> & Pick<RemoteForm, "catalogue">;

/** By their text. Most templates of a fleet have the same flags, and those are most of a line. */
const unpacked = new Map<string, Flags>();

function unpackFlags(text: string): Flags {
  const values: [string, FlagValue][] = [];
  const facts: [string, FlagFacts][] = [];
  for (const group of text.split(";")) {
    const [risk, flags] = group.split(":");
    for (const flag of flags?.split(",") ?? []) {
      const equals = flag.indexOf("=");
      const name = decode(flag.slice(1, equals < 0 ? undefined : equals));
      const mark = MARKS[flag.charAt(0)];
      const value = mark?.read(equals < 0 ? "" : decode(flag.slice(equals + 1)));
      if (value !== undefined) values.push([name, value]);
      facts.push([name, defined({ type: mark?.type, risk: (risk || undefined) as Risk | undefined })]);
    }
  }
  return { featureFlags: Object.fromEntries(values), catalogue: Object.fromEntries(facts) };
}

function packFlag(name: string, type: FlagType | undefined, value: FlagValue | undefined): string {
  if (type === undefined || value === undefined) return `?${name}`;
  if (type === "boolean") return `${value ? "+" : "-"}${name}`;
  return `${SETTING_MARKS[type]}${name}=${encode(String(value))}`;
}

function encode(text: string): string {
  if (/^[\w.-]*$/.test(text)) return text;
  return text.replace(/[^\w.-]/g, (unit) => `%${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function decode(text: string): string {
  if (!text.includes("%")) return text;
  return text.replace(/%(.{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
