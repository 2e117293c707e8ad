/** Every resource. `load`, the SDK's stubs, `review` and `drift` all follow this list. */
import { parseUrn, typeToken } from "../host/contract";
import type { Definition, Plan } from "./definition";
import type { Recorded, RecordedInputs } from "./recorded";

/** A review plans them in this order, so each comes after those that it can use. Each is loaded on first use. */
const RESOURCES = {
  OpTemplate: register((): typeof import("./template").template => require("./template").template),
  Op: register((): typeof import("./op").op => require("./op").op),
  Schedule: register((): typeof import("./schedule").schedule => require("./schedule").schedule),
};

export type ResourceType = keyof typeof RESOURCES;

export const RESOURCE_TYPES = Object.keys(RESOURCES) as ResourceType[];

/** Code that works for any resource, whatever its inputs, state and plans are. */
export type Use<Result> = <Inputs extends RecordedInputs, State extends Recorded, Observed, Own extends Plan>(
  definition: Definition<Inputs, State, Observed, Own>,
) => Result;

export function withDefinition<Result>(type: ResourceType, use: Use<Result>): Result {
  return RESOURCES[type](use);
}

/** Which of our resources a URN names, if any. */
export function resourceTypeOf(urn: string): ResourceType | undefined {
  const { type } = parseUrn(urn);
  return RESOURCE_TYPES.find((name) => typeToken(name) === type);
}

function register<Inputs extends RecordedInputs, State extends Recorded, Observed, Own extends Plan>(
  load: () => Definition<Inputs, State, Observed, Own>,
): <Result>(use: Use<Result>) => Result {
  return (use) => use(load());
}
