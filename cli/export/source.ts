import { createHash } from "node:crypto";
import { compare, escapeUnprintable } from "../../provider/common/text";
import { isObject, own } from "../../provider/common/values";
import type { FlagValue } from "../../provider/model/form/types";
import type { Adoption } from "./adoption";
import type { ScheduleAdoption } from "./schedules";

const WIDTH = 100;
const HEADER = `// Written by \`pulumi-pentest export\`. The first \`pulumi up\` adopts these templates and changes none.
// The code owns what it declares. To leave a value to the portal, delete its line before that first run:
// afterwards, deleting a line clears the value. Passwords, and the flags that are not here, stay with the portal.
import * as pentest from "pulumi-pentest";`;

const ON_SCHEDULES = `// Adopting an enabled schedule is a write: its run is sent again, with its template's whole form pinned.
// That template's scope, Runner, targets and risky flags must stay in the code.`;

type Flags = Map<string, FlagValue>;

/** The TypeScript program that declares these templates and schedules. */
export function writeProgram(adoptions: Adoption[], schedules: ScheduleAdoption[]): string {
  const names = resourceNames(adoptions, ({ label, uuid }) => [label, uuid]);
  const common = commonFlags(adoptions);
  const shared = `// The most usual value of each flag. A template's own lines win.\nconst commonFlags = ${block(members([...common], "  "), "")};`;
  const variableOf = (adoption: Adoption): string => `template_${names.get(adoption)?.replaceAll("-", "_")}`;
  const scheduled = new Set(schedules.map(({ template }) => template));
  const templates = Array.from(names, ([adoption, name]) => {
    const variable = scheduled.has(adoption) ? `const ${variableOf(adoption)} = ` : "";
    return `${variable}${declare(name, adoption, common)}`;
  });
  const recurring = Array.from(
    resourceNames(schedules, ({ name }) => [
      name,
      createHash("sha256").update(name).digest("hex").slice(0, 8),
    ]),
    ([schedule, name]) => declareSchedule(name, schedule, variableOf),
  );
  return [
    HEADER,
    ...(common.size > 0 ? [shared] : []),
    ...templates,
    ...(schedules.some(({ template }) => template) ? [ON_SCHEDULES] : []),
    ...recurring,
  ].join("\n\n");
}

/** A name for each, in the order of the names. The id tells apart those whose labels would clash. */
function resourceNames<Item>(
  items: Item[],
  labelOf: (item: Item) => [label: string, id: string],
): Map<Item, string> {
  const sorted = items
    .map((item) => ({ item, name: slug(labelOf(item)[0]), id: labelOf(item)[1] }))
    .sort((a, b) => compare(a.name, b.name) || compare(a.id, b.id));
  const clashes = (at: number): boolean =>
    [at - 1, at + 1].some((other) => sorted[other]?.name === sorted[at]?.name);
  // A slug has no double dash, so these cannot clash with another's plain name.
  return new Map(sorted.map(({ item, name, id }, at) => [item, clashes(at) ? `${name}--${slug(id)}` : name]));
}

function declareSchedule(
  name: string,
  schedule: ScheduleAdoption,
  variableOf: (template: Adoption) => string,
): string {
  const { name: scheduleName, template, cron, enabled, obstacle } = schedule;
  if (template === undefined)
    return `// Left to the portal: the schedule ${literal(scheduleName, "")} ${obstacle}.`;
  const lines = [
    ...members(Object.entries({ scheduleName, adopt: true }), "  "),
    `template: ${variableOf(template)},`,
    ...members(Object.entries({ cron, enabled: enabled && undefined }), "  "),
  ];
  return `new pentest.Schedule(${literal(name, "")}, ${block(lines, "")});`;
}

function declare(
  name: string,
  { uuid, templateName, form, flags: declared, leftOut, hasNoScope }: Adoption,
  common: Flags,
): string {
  const lines = members(Object.entries({ uuid, templateName, ...form, featureFlags: undefined }), "  ");
  const flags = Object.entries(declared).sort(([a], [b]) => compare(a, b));
  const differing = members(
    flags.filter(([flag, value]) => common.get(flag) !== value),
    "    ",
  );
  if (differing.length > 0)
    lines.push(
      `featureFlags: ${block(common.size > 0 ? ["...commonFlags,", ...differing] : differing, "  ")},`,
    );
  else if (common.size > 0) lines.push("featureFlags: commonFlags,");
  lines.push(...leftOut.map((cause) => `// Left to the portal: ${cause}.`));
  if (hasNoScope)
    lines.push("// No scope, so no limit. To launch it, add opParamMaxScope or intelligentScope: true.");
  return `new pentest.OpTemplate(${literal(name, "")}, ${block(lines, "")});`;
}

/** The flags that every template has, each with its most usual value. */
function commonFlags(adoptions: Adoption[]): Flags {
  const common: Flags = new Map();
  if (adoptions.length < 2) return common;
  for (const name of Object.keys(adoptions[0]?.flags ?? {}).sort(compare)) {
    const votes = new Map<FlagValue | undefined, number>();
    for (const { flags } of adoptions) votes.set(own(flags, name), (votes.get(own(flags, name)) ?? 0) + 1);
    const [winner] = [...votes].sort(([, a], [, b]) => b - a)[0] ?? [];
    if (winner !== undefined && !votes.has(undefined)) common.set(name, winner);
  }
  return common;
}

function members(entries: [string, unknown][], indent: string): string[] {
  return entries
    .filter(([, value]) => value !== undefined)
    .map(
      ([key, value]) => `${/^[A-Za-z_]\w*$/.test(key) ? key : literal(key, "")}: ${literal(value, indent)},`,
    );
}

function block(lines: string[], indent: string, [open, close] = ["{", "}"]): string {
  return `${open}\n${lines.map((line) => `${indent}  ${line}\n`).join("")}${indent}${close}`;
}

function literal(value: unknown, indent: string): string {
  if (isObject(value)) return `{ ${members(Object.entries(value), indent).join(" ").slice(0, -1)} }`;
  if (!Array.isArray(value)) return escapeUnprintable(JSON.stringify(value));
  const items = value.map((item) => literal(item, indent));
  const line = `[${items.join(", ")}]`;
  // The rest of the width is for the indent and the field's name.
  return line.length <= WIDTH - 32
    ? line
    : block(
        items.map((item) => `${item},`),
        indent,
        ["[", "]"],
      );
}

function slug(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z\d]+/g);
  return words?.join("-").slice(0, 60).replace(/-$/, "") ?? "template";
}
