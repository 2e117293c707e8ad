import type * as pulumi from "@pulumi/pulumi";
import type { ResourceType } from "../provider/host/contract";

/**
 * The provider as Pulumi serializes it, twice, into every resource's state. Refresh and destroy run that
 * saved text, so it holds no logic: it loads whichever release is installed. It may capture nothing but
 * `kind`, and a comment inside it would be saved too.
 *
 * - The host shares the object before `configure` returns, so the methods are copied without any await.
 * - The host takes a missing method for success, which would drop a live pentest from state. So if the
 *   package cannot be loaded, every method throws.
 */
function createStub(kind: ResourceType): pulumi.dynamic.ResourceProvider {
  return {
    configure(this: Record<string, unknown>): void {
      try {
        Object.assign(this, require("pulumi-pentest/provider").load(kind));
      } catch (e) {
        for (const m of "check diff create read update delete".split(" "))
          this[m] = () => Promise.reject(Object.assign(Error(`Install pulumi-pentest. ${e}`), { stack: "" }));
      }
    },
  } as unknown as pulumi.dynamic.ResourceProvider;
}

/** One object for each kind, as Pulumi caches the serialization by identity. */
export const STUBS: Record<ResourceType, pulumi.dynamic.ResourceProvider> = {
  OpTemplate: createStub("OpTemplate"),
  Op: createStub("Op"),
};
