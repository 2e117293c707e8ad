/**
 * How `reconcile` holds the stack's lock and writes state without running the program. It starts a `pulumi refresh`,
 * in which the provider reads nothing from the service, but waits on a socket for the command to give it the new
 * state. Pulumi holds the lock from before that first call until it has saved the answers.
 * @module
 */
import { connect } from "node:net";
import { json } from "node:stream/consumers";
import { PentestError } from "../common/error";
import type { JsonObject } from "../common/values";
import type { DynamicProvider } from "../host/provider";

/** The variable in which the command gives the provider the socket's path. */
export const RECONCILE_SOCKET = "PENTEST_RECONCILE_SOCKET";

/** What to record for a resource, with its secrets sealed. What is absent stays as it is. */
export interface StateUpdate {
  props?: JsonObject;
  inputs?: JsonObject;
}

/** By `updateKey`. */
export type StateUpdates = Record<string, StateUpdate>;

/** `read` is given no URN. A replaced resource that is not yet deleted may share its id, or its name, with another. */
export function updateKey(id: string, outputs: JsonObject): string {
  return `${id} ${outputs.declaredAs}`;
}

let updates: Promise<StateUpdates> | undefined;

/** The provider of every resource during that refresh. */
export function providerForReconcile(socket: string): DynamicProvider {
  const refuse = async (): Promise<never> => {
    throw new PentestError(
      `${RECONCILE_SOCKET} is set, which only \`pulumi-pentest reconcile\` may do. Unset it.`,
    );
  };
  return {
    async read(id, props) {
      updates ??= json(connect(socket)) as Promise<StateUpdates>;
      return { id, props, ...(await updates)[updateKey(id, props)] };
    },
    diff: async () => ({ changes: false }),
    check: refuse,
    create: refuse,
    update: refuse,
    delete: refuse,
  };
}
