/** Every resource. `load`, the SDK's stubs, `review` and `drift` all follow this list. */
import { parseUrn, typeToken } from "../host/contract";
import type { Definition, Plan } from "./definition";
import { op } from "./op";
import type { Recorded, RecordedInputs } from "./recorded";
import { schedule } from "./schedule";
import { template } from "./template";

/** A review plans them in this order, so each comes after those that it can use. */
const RESOURCES = {
  OpTemplate: register(template),
  Op: register(op),
  Schedule: register(schedule),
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
  definition: Definition<Inputs, State, Observed, Own>,
): <Result>(use: Use<Result>) => Result {
  return (use) => use(definition);
}
