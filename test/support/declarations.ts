// Programs for the simulator, and the inputs that the SDK would make of them.

import { isObject, UNKNOWN } from "../../provider/common/values";
import { OWN_INPUTS, type ResourceType } from "../../provider/host/contract";
import { SECRET_SIGNATURE, SIGNATURE_KEY } from "../../provider/host/secrets";
import { INPUT_FIELDS } from "../../provider/model/form/fields";

export interface Declaration {
  kind: ResourceType;
  name: string;
  // biome-ignore lint/suspicious/noExplicitAny: tests pass wrong inputs on purpose.
  args: any;
  opts: { retainOnDelete?: boolean; ignoreChanges?: string[] };
}

export const template = (args = {}, name = "t", opts = {}): Declaration => ({
  kind: "OpTemplate",
  name,
  args,
  opts,
});

/** `args.template` is a uuid or a template's declaration. */
export const op = (args = {}, name = "o", opts = {}): Declaration => ({ kind: "Op", name, args, opts });

export const secret = (value) => ({ [SIGNATURE_KEY]: SECRET_SIGNATURE, value });

export const SCOPE = { opParamMaxScope: ["10.0.0.0/24"] };

export const uuid = (digit: number) => `00000000-0000-4000-8000-${String(digit).padStart(12, "0")}`;

function mapSecrets(value, replace) {
  if (Array.isArray(value)) return value.map((item) => mapSecrets(item, replace));
  if (!isObject(value)) return value;
  if (SIGNATURE_KEY in value) return replace(plain(value.value));
  const entries = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(entries.map(([key, member]) => [key, mapSecrets(member, replace)]));
}

/** As a provider receives it. */
export function plain(value) {
  return mapSecrets(value, (inner) => inner);
}

/** As a preview, or an export, shows it. */
export function masked(value, as?: "plaintext" | "ciphertext") {
  const exported = (inner) => ({
    [SIGNATURE_KEY]: SECRET_SIGNATURE,
    [as]: as === "plaintext" ? JSON.stringify(inner) : "v1:…",
  });
  return mapSecrets(value, as ? exported : () => "[secret]");
}

export function isSecret(value) {
  return JSON.stringify(value ?? null).includes(SIGNATURE_KEY);
}

export function toNews(simulator, { kind, name, args, opts }: Declaration, state, preview: boolean) {
  const known = [...INPUT_FIELDS, ...OWN_INPUTS[kind]];
  const inputs = Object.fromEntries(Object.entries(args).filter(([key]) => known.includes(key)));
  const parent: Declaration | undefined = args.template?.kind && args.template;
  if (kind === "Op") inputs.organization = "organization";
  if (parent) {
    const { id, outputs } = state.get(parent.name);
    const handover = JSON.stringify({
      uuid: id,
      heldForm: plain(outputs.__heldForm),
      intelligentScope: parent.args.intelligentScope,
    });
    inputs.template = id;
    inputs.templateUrn = simulator.urnOf("OpTemplate", parent.name);
    inputs.__templateState =
      outputs.__heldForm === UNKNOWN ? UNKNOWN : isSecret(outputs.__heldForm) ? secret(handover) : handover;
    inputs.templatePasswords = parent.args.passwordsToSpray;
  }
  if (state.has(name)) for (const key of opts.ignoreChanges ?? []) inputs[key] = state.get(name).inputs[key];

  const { guardrails, skipFlagValidation } = simulator.config;
  const context = {
    urn: simulator.urnOf(kind, name),
    preview,
    keys: Object.keys(args),
    connection: { baseUrl: simulator.env.PENTEST_BASE_URL, ...parent?.args.connection, ...args.connection },
    connectionKeys: Object.keys(args.connection ?? {}),
    secretInputs: Object.keys(inputs).filter((key) => isSecret(inputs[key])),
    configKeys: Object.keys(simulator.config),
    guardrails: guardrails && JSON.stringify(guardrails),
    skipFlagValidation,
  };
  return plain({ ...inputs, connection: undefined, context });
}
