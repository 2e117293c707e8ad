import { describeError, PentestError } from "../common/error";
import type { JsonObject } from "../common/values";

/** The methods of a Pulumi dynamic provider. */
export interface Lifecycle {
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
export class PartialFailure extends PentestError {
  readonly id: string;
  readonly outs: JsonObject;

  constructor(message: string, id: string, outs: JsonObject) {
    super(message);
    this.id = id;
    this.outs = outs;
  }
}

/** Fits results and errors to what Pulumi's provider host can carry. */
export function forHost(lifecycle: Lifecycle): Lifecycle {
  const methods = Object.entries(lifecycle).map(([name, method]) => [
    name,
    async (...args: unknown[]): Promise<unknown> => {
      try {
        return plain(await method(...args));
      } catch (error) {
        throw hostError(error, args.at(-1) as JsonObject);
      }
    },
  ]);
  return Object.fromEntries(methods);
}

/** One `undefined` in a result would fail the step after the remote call, and the next `up` would repeat it. */
function plain<T>(value: T): T {
  return value === undefined ? value : JSON.parse(JSON.stringify(value));
}

function hostError(error: unknown, inputs: JsonObject): Error {
  const message = describeError(error);
  // The host prints "<error>: <stack>", and then the engine prints the message.
  const quiet = { stack: "the step failed", toString: (): string => "pulumi-pentest" };
  const partial = error instanceof PartialFailure && {
    id: error.id,
    properties: plain({ ...error.outs, __provider: inputs.__provider }),
    reasons: [message],
  };
  return Object.assign(new Error(message), quiet, partial);
}
