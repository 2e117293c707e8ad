import type * as pulumi from "@pulumi/pulumi";
import type { ResourceKind } from "../provider/resources/contract";

/**
 * The provider as Pulumi serializes it into state. Refresh and destroy run that saved text, so it holds no
 * logic: it loads whichever release is installed. It may capture nothing but `kind`.
 */
function createStub(kind: ResourceKind): pulumi.dynamic.ResourceProvider {
  const stub = {
    // The host shares this object before `configure` returns, so the methods are copied without any await.
    configure(): void {
      try {
        Object.assign(this, require("pulumi-pentest/provider").load(kind));
      } catch (error) {
        // The host takes a missing method for success, which would drop a live pentest from state.
        const fail = (): never => {
          const cause = String(error).split("\n")[0];
          const message = `Cannot load pulumi-pentest (${cause}). Install the project's dependencies and try again.`;
          throw Object.assign(new Error(message), { stack: "" });
        };
        Object.assign(this, {
          check: fail,
          diff: fail,
          create: fail,
          read: fail,
          update: fail,
          delete: fail,
        });
      }
    },
  };
  return stub as unknown as pulumi.dynamic.ResourceProvider;
}

/** One object for each kind, as Pulumi caches the serialization by identity. */
export const STUBS: Record<ResourceKind, pulumi.dynamic.ResourceProvider> = {
  OpTemplate: createStub("OpTemplate"),
  Op: createStub("Op"),
};
