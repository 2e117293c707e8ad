/**
 * `pulumi-pentest/provider`: what the stub in users' state loads. States written by every release call
 * `load`, so this path, that name and its arguments are permanent. It is not meant for programs.
 * @module
 */
import { processRuntime } from "./api/runtime";
import { Services } from "./api/service";
import { WARNING_PREFIX } from "./host/contract";
import type { DynamicProvider } from "./host/provider";
import { providerForReconcile, RECONCILE_SOCKET } from "./reconcile/refreshChannel";
import { lifecycleOf } from "./resources/lifecycle";
import { type ResourceType, withDefinition } from "./resources/registry";
import { Run } from "./resources/run";

// Pulumi starts this process for one run, and shows the user what it writes to stderr.
const run = new Run();
const services = new Services(
  processRuntime((message) => process.stderr.write(`${WARNING_PREFIX}${run.secretUrls.redact(message)}\n`)),
);
const providers = new Map<ResourceType, DynamicProvider>();

export function load(type: ResourceType): DynamicProvider {
  const socket = process.env[RECONCILE_SOCKET];
  if (socket) return providerForReconcile(socket);
  const provider =
    providers.get(type) ?? withDefinition(type, (definition) => lifecycleOf(type, definition, services, run));
  providers.set(type, provider);
  return provider;
}
