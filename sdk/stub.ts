import type * as pulumi from "@pulumi/pulumi";
import type { ResourceType } from "../provider/resources/registry";

const ADVICE =
  "pulumi-pentest is not in the project's folder: make it a direct, unbundled dependency there, and give an inline program that workDir.";

const stubs = new Map<ResourceType, pulumi.dynamic.ResourceProvider>();

/**
 * The provider as Pulumi serializes it, twice, into every resource's state. Refresh and destroy run that
 * saved text, so it holds no logic: it loads whichever release is installed.
 *
 * - It is made from text, which a bundler or a coverage tool leaves alone.
 * - The host shares the object before `configure` returns, so the methods are copied without any await.
 * - The host takes a missing method for success, which would drop a live pentest from state. So if the
 *   package cannot be loaded, every method throws.
 * - There is one object for each type, as Pulumi caches the serialization by identity.
 */
export function stubOf(type: ResourceType): pulumi.dynamic.ResourceProvider {
  const body =
    `"use strict";try{Object.assign(this,require("pulumi-pentest/provider").load("${type}"))}catch(e){` +
    `for(const m of"check diff create read update delete".split(" "))` +
    `this[m]=()=>Promise.reject(Object.assign(Error(${JSON.stringify(`${ADVICE} `)}+e.message.split("\\n")[0]),{stack:""}))}`;
  // The other methods come from `configure`.
  const stub = stubs.get(type) ?? Object({ configure: new Function(body) });
  stubs.set(type, stub);
  return stub;
}
