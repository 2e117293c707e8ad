/** The program's templates, and which of them an input names. A template is the same however it is named. */

import * as pulumi from "@pulumi/pulumi";
import { foldId } from "../provider/common/uuid";
import type { TemplateHandover } from "../provider/host/contract";
import { detach } from "./inputs";
import { inspect } from "./internals";

/** What a template passes to the resources that use it. */
export interface Handover {
  urn: pulumi.Input<string>;
  connection: unknown;
  context: { [Key in keyof TemplateHandover]: unknown };
}

interface Template extends pulumi.CustomResource {
  handover(): Handover;
}

/** The templates that were given a literal `uuid`, by that. Kept by Pulumi's monitor, since one process of the Automation API runs many programs. */
const programs = new WeakMap<object, Map<string, Template>>();

function adoptedTemplates(): Map<string, Template> {
  const key = pulumi.runtime.getMonitor() ?? programs;
  const found = programs.get(key) ?? new Map<string, Template>();
  programs.set(key, found);
  return found;
}

export function recordTemplate(template: Template, uuid: unknown): void {
  if (typeof uuid === "string") adoptedTemplates().set(foldId(uuid), template);
}

/**
 * The template whose id this input is: one that the input depends on, or one declared earlier with that literal
 * uuid. No other template's id is waited for, since that template may itself wait for this resource.
 */
export async function findHandover(input: unknown): Promise<Handover | undefined> {
  const adopted = adoptedTemplates();
  const earlier = adopted.size;
  const { value, isKnown, resources } = await inspect(pulumi.output(input));
  if (isTemplate(value)) return handoverOf(value);
  for (const template of resources.filter(isTemplate)) {
    // While a value is unknown, only the very same output is sure to be the id.
    if (template.id === input) return handoverOf(template);
    const { value: id } = isKnown ? await inspect(template.id) : {};
    if (typeof value === "string" && id !== undefined && foldId(id) === foldId(value))
      return handoverOf(template);
  }
  const literal = [...adopted]
    .slice(0, earlier)
    .find(([uuid]) => typeof value === "string" && uuid === foldId(value))?.[1];
  // Its URN is the only thing here that makes Pulumi record the dependency.
  return literal && { ...(await handoverOf(literal)), urn: literal.urn };
}

/**
 * A saved plan fixes each input's dependencies, and a preview cannot always tell which template an input names.
 * So what is handed over adds none.
 */
function handoverOf(template: Template): Promise<Handover> {
  return detach(template.handover()) as Promise<Handover>;
}

/** Not `instanceof`: the template may come from another copy of this package. */
function isTemplate(value: unknown): value is Template {
  return pulumi.CustomResource.isInstance(value) && "handover" in value;
}
