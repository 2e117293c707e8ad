/** What the SDK and the provider agree on. */
import type { Notice } from "../common/notice";
import type { JsonObject } from "../common/values";

/** The config namespace, and part of each type token. The tokens are in users' URNs, so they are permanent. */
export const MODULE = "pentest";

export function typeToken(type: string): string {
  return `pulumi-nodejs:dynamic/${MODULE}:${type}`;
}

/** Starts each line that the provider writes to stderr, so that `review` can tell ours from a program's own. */
export const WARNING_PREFIX = `warning: [${MODULE}] `;

/**
 * What only the program knows, since a dynamic provider gets neither config, options nor its resource's name.
 * It travels as the input `context`, which `check` removes, so none of it reaches state or a saved plan.
 * If it holds no output, it travels as JSON.
 */
export interface Context {
  urn: string;
  preview: boolean;
  /** The keys that the user wrote. Unknown ones are passed without their values, which could be secret. */
  keys: string[];
  /** The paths of the inputs that were given an output or a promise, and got no value from it. */
  emptyOutputs: string[];
  /** The URNs that its `aliases`, and those of its parents, give it. */
  formerUrns?: string[];
  /** The form as the SDK sent it. A `transform` runs later, in the engine, and may change it. */
  form: JsonObject;
  /** The inputs that hold a secret, which the provider receives as plain values. */
  secretInputs: string[];
  /** With its defaults filled in. It travels here since every top-level input slows a large program. */
  connection: unknown;
  connectionKeys: string[];
  ignoreChanges?: string[];
  retainOnDelete?: boolean;
  config: Config;
  /** Set if the input `template` names an `OpTemplate` of this program. */
  template?: TemplateHandover;
  /** The triggers as Pulumi itself passes them, with `{}` for a Set, a Map or a URL. */
  rawTriggers?: unknown;
}

/** The stack's config. */
export interface Config {
  /** Each with its namespace. */
  keys: string[];
  /** Those under `pentest:` that are secrets, without the namespace. */
  secretKeys: string[];
  /** The JSON of `pentest:guardrails`. */
  guardrails?: string;
  skipFlagValidation?: string;
  /** Where `Pulumi.yaml` is, if the CLI tells the program. */
  projectFolder?: string;
}

/** What an `OpTemplate` tells the resources that use it. */
export interface TemplateHandover {
  uuid: string;
  /** The fields in its code. */
  declared: JsonObject;
  /** Its packed form as of its last write or refresh. Unknown while a preview would change it. */
  lastReply?: string | null;
  /** How its accepted form differs from that one, as its state has it. */
  accepted?: string | null;
  /** Its op type or one of its scopes is a secret. */
  hasSecretScope: boolean;
  /** Its `ignoreChanges`. */
  ignoreChanges?: string[];
  /** It has a secret field other than passwords. */
  isSealed: boolean;
}

/** A stack. An export does not always name its organization. */
export interface StackIdentity {
  project: string;
  stack: string;
  organization?: string;
}

/** The parts of `urn:pulumi:<stack>::<project>::<type>::<name>`. */
export function parseUrn(urn: string): { stack: string; project: string; type: string; name: string } {
  const [stack = "", project = "", types = "", ...name] = urn.replace(/^urn:pulumi:/, "").split("::");
  return { stack, project, type: types.split("$").at(-1) ?? "", name: name.join("::") };
}

/** A notice that names its resource. */
export function about(urn: string, item: Notice): Notice {
  return { ...item, resource: parseUrn(urn).name };
}
