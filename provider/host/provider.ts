/** The interface of Pulumi's dynamic host, and the shapes of result and error that it can carry. */
import { describeError } from "../common/error";
import type { JsonObject } from "../common/values";

export interface DynamicProvider {
  check(
    olds: JsonObject,
    news: JsonObject,
  ): Promise<{ inputs?: JsonObject; failures: { property: string; reason: string }[] }>;
  diff(
    id: string,
    olds: JsonObject,
    news: JsonObject,
  ): Promise<{ changes: boolean; replaces?: string[]; deleteBeforeReplace?: boolean }>;
  create(inputs: JsonObject): Promise<{ id: string; outs: JsonObject }>;
  /** A result without `id` removes the resource from state. */
  read(id: string, state: JsonObject): Promise<{ id?: string; props?: JsonObject; inputs?: JsonObject }>;
  update(id: string, olds: JsonObject, news: JsonObject): Promise<{ outs: JsonObject }>;
  delete(id: string, state: JsonObject): Promise<void>;
}

/** The step failed, but the object exists, and state must record it as it is now. */
export class HalfMade extends Error {
  readonly id: string;
  readonly outs: JsonObject;

  constructor(message: string, id: string, outs: JsonObject) {
    super(message);
    this.id = id;
    this.outs = outs;
  }
}

/** @param redact is applied to every message */
export function forHost(provider: DynamicProvider, redact: (message: string) => string): DynamicProvider {
  const methods = Object.entries(provider).map(([name, method]) => [
    name,
    async (...args: unknown[]): Promise<unknown> => {
      try {
        return plain(await method(...args));
      } catch (error) {
        throw hostError(error, args.at(-1) as JsonObject, redact);
      }
    },
  ]);
  return Object.fromEntries(methods);
}

/** One `undefined` in a result would fail the step after the remote call, and the next `up` would repeat it. */
function plain<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}

function hostError(error: unknown, inputs: JsonObject, redact: (message: string) => string): Error {
  const message = redact(error instanceof HalfMade ? error.message : describeError(error));
  // The host prints "<error>: <stack>", and then the engine prints the message.
  const quiet = { stack: "the step failed", toString: (): string => "pulumi-pentest" };
  const partial = error instanceof HalfMade && {
    id: error.id,
    properties: plain({ ...error.outs, __provider: inputs.__provider }),
    reasons: [message],
  };
  return Object.assign(new Error(message), quiet, partial);
}
