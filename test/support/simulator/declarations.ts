// Programs for the simulator, and values as Pulumi passes them about.
import { isObject } from "../../../provider/common/values";
import { SECRET_SIGNATURE, SIGNATURE_KEY } from "../../../provider/host/secrets";

export interface Declaration {
  /** The name of the SDK's class, or `Component`. */
  kind: string;
  name: string;
  /** A declaration stands for its resource, and a function is given a way to find the resources so far. */
  // biome-ignore lint/suspicious/noExplicitAny: tests pass wrong inputs on purpose.
  args: any;
  /** Pulumi's own, with a declaration for each resource. `retries: 2` is an `onError` hook that retries twice. */
  // biome-ignore lint/suspicious/noExplicitAny: as for args.
  opts: any;
}

export const template = (args = {}, name = "t", opts = {}): Declaration => ({
  kind: "OpTemplate",
  name,
  args,
  opts,
});

/** `args.template` is a uuid or a template's declaration. */
export const op = (args = {}, name = "o", opts = {}): Declaration => ({ kind: "Op", name, args, opts });

/** For the option `parent`. It comes before its children in a program. */
export const component = (name = "site", opts = {}): Declaration => ({
  kind: "Component",
  name,
  args: {},
  opts,
});

/** For the option `transforms`. Each is whole in itself, as its text may be written into a program. */
export const TRANSFORMS = {
  addsRetainOnDelete: ({ props, opts }) => ({ props, opts: { ...opts, retainOnDelete: true } }),
  /** Drops every option, `deleteBeforeReplace` among them. */
  returnsFreshOptions: ({ props }) => ({ props, opts: {} }),
};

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

/** What the engine does to a provider's result: a value is secret under the key where it came in as one. */
export function keepSecrets(result, given) {
  const kept = { ...result };
  for (const [key, value] of Object.entries(kept)) {
    if (!isSecret(given[key]) || (isObject(value) && SIGNATURE_KEY in value)) continue;
    const isNested = isObject(value) && isObject(given[key]) && !(SIGNATURE_KEY in given[key]);
    kept[key] = isNested ? keepSecrets(value, given[key]) : secret(value);
  }
  return kept;
}
