/** The program's templates, and which of them an input names. A template is the same however it is named. */
import { setImmediate as nextTurn } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import type { TemplateHandover } from "../provider/host/contract";
import { inspect } from "./internals";

/** What a template passes to the resources that use it. */
export interface Handover {
  urn: pulumi.Output<string>;
  connection: unknown;
  context: { [Key in keyof TemplateHandover]: unknown };
}

interface Template extends pulumi.CustomResource {
  handover(): Handover;
}

interface Declared {
  names: Set<string>;
  /** Those that were given a literal `uuid`, by that. */
  adopted: Map<string, Template>;
}

/** By Pulumi's monitor, since one process of the Automation API runs many programs. */
const programs = new WeakMap<object, Declared>();

function declared(): Declared {
  const key = pulumi.runtime.getMonitor() ?? programs;
  const found = programs.get(key) ?? { names: new Set(), adopted: new Map() };
  programs.set(key, found);
  return found;
}

const fold = (uuid: string): string => uuid.trim().toLowerCase();

export function recordTemplate(template: Template, name: string, uuid: unknown): void {
  declared().names.add(name);
  if (typeof uuid === "string") declared().adopted.set(fold(uuid), template);
}

/** It waits a turn, as the template may be declared a few lines further on. */
export async function hasTemplateNamed(name: string): Promise<boolean> {
  const { names } = declared();
  await nextTurn();
  return names.has(name);
}

/**
 * The template whose id this input is: one that the input depends on, or one declared earlier with that literal
 * uuid. No other template's id is waited for, since that template may itself wait for this resource.
 */
export async function findHandover(input: unknown): Promise<Handover | undefined> {
  const { adopted } = declared();
  const earlier = adopted.size;
  const { value, isKnown, resources } = await inspect(pulumi.output(input));
  if (isTemplate(value)) return value.handover();
  for (const template of resources.filter(isTemplate)) {
    // While a value is unknown, only the very same output is sure to be the id.
    if (template.id === input) return template.handover();
    const { value: id } = isKnown ? await inspect(template.id) : {};
    if (typeof value === "string" && id !== undefined && fold(id) === fold(value)) return template.handover();
  }
  const at =
    typeof value === "string" && adopted.has(fold(value)) ? [...adopted.keys()].indexOf(fold(value)) : -1;
  return at >= 0 && at < earlier ? [...adopted.values()][at]?.handover() : undefined;
}

/** Not `instanceof`: the template may come from another copy of this package. */
function isTemplate(value: unknown): value is Template {
  return pulumi.CustomResource.isInstance(value) && "handover" in value;
}
