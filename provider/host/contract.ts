/** What the SDK and the provider agree on. The type tokens are in users' URNs, so they are permanent. */
export const MODULE = "pentest";

export type ResourceType = "OpTemplate" | "Op";

export function typeToken(kind: ResourceType): string {
  return `pulumi-nodejs:dynamic/${MODULE}:${kind}`;
}

/** Which of our resources a URN names, if any. */
export function resourceTypeOf(urn: string): ResourceType | undefined {
  const { type } = parseUrn(urn);
  return (["OpTemplate", "Op"] as const).find((kind) => typeToken(kind) === type);
}

/** The inputs of each resource, beyond the form. */
export const OWN_INPUTS: Record<ResourceType, readonly string[]> = {
  OpTemplate: ["uuid", "templateName", "connection"],
  Op: ["template", "triggers", "launchTag", "connection"],
};

/**
 * What only the program knows, since a dynamic provider gets neither config nor its resource's name. It
 * travels as the input `context`, which `check` removes, so none of it reaches state.
 */
export interface Context {
  urn: string;
  preview: boolean;
  /** The keys that the user wrote. Unknown ones are passed without their values, which could be secret. */
  keys: string[];
  /** With its defaults filled in. It travels here since every top-level input slows a large program. */
  connection: unknown;
  connectionKeys: string[];
  /** The inputs that hold a secret, which the provider receives as plain values. */
  secretInputs: string[];
  /** The keys under `pentest:` in the stack's config. */
  configKeys: string[];
  /** The JSON of `pentest:guardrails`. */
  guardrails?: string;
  skipFlagValidation?: string;
}

/** The parts of `urn:pulumi:<stack>::<project>::<type>::<name>`. */
export function parseUrn(urn: string): { stack: string; project: string; type: string; name: string } {
  const [stack = "", project = "", types = "", ...name] = urn.replace(/^urn:pulumi:/, "").split("::");
  return { stack, project, type: types.split("$").at(-1) ?? "", name: name.join("::") };
}
