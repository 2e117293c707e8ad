/**
 * `pulumi-pentest/provider`: what the stub in users' state loads. States written by every release call
 * `load`, so this path, that name and its arguments are permanent. It is not meant for programs.
 * @module
 */
import { processRuntime } from "./api/runtime";
import { Services } from "./api/service";
import type { ResourceType } from "./host/contract";
import { forHost, type Lifecycle } from "./host/lifecycle";
import { opLifecycle } from "./resources/op";
import { templateLifecycle } from "./resources/template";

// Pulumi shows the user what the provider process writes to stderr.
const services = new Services(processRuntime((message) => process.stderr.write(`warning: ${message}\n`)));

const lifecycles: Record<ResourceType, Lifecycle> = {
  OpTemplate: forHost(templateLifecycle(services)),
  Op: forHost(opLifecycle(services)),
};

export function load(kind: ResourceType): Lifecycle {
  return lifecycles[kind];
}
