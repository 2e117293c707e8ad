/**
 * Whose a schedule is. The service knows it only by its name, so the tag of its run says which resource of which
 * stack wrote it. These refuse a step that would act on another schedule than the code means.
 * @module
 */
import type { RemoteSchedule } from "../../api/operations/schedules";
import { digest } from "../../common/digest";
import { printable, quote } from "../../common/text";
import { parseUrn, type StackIdentity } from "../../host/contract";
import { isHidden } from "../../host/hidden";
import {
  ACTIONS,
  hasStarts,
  IDLE_PAUSE,
  parseTiming,
  sameLine,
  type Timing,
  withoutSkips,
} from "../../model/schedule";
import { hasTagOf } from "../../pentests/scheduled";
import { readTag } from "../../pentests/tag";
import { isSameAccount, refuseOtherAccount, type ServiceFacts } from "../account";
import { type Refusal, refusal, toError } from "../definition";
import type { HeldSchedule, ScheduleInputs, ScheduleState } from "./state";

interface Declared {
  declaredAs: string;
  organization?: string;
}

/** How the owner of every run that this stack writes begins. Tags hold these hashes, so they are permanent. */
function stackPrefix({ project, stack, organization }: StackIdentity): string {
  return digest([project, stack], 6) + (organization === undefined ? "" : digest(organization, 4));
}

/** The `owner` in the tag of a run that this resource writes. */
export function ownerOf({ declaredAs, organization = "" }: Declared): string {
  return stackPrefix({ ...parseUrn(declaredAs), organization }) + digest(declaredAs, 8);
}

/** The owner in a schedule's tag. A run that was copied from another schedule has none. */
export function ownerIn({ name, params }: Pick<RemoteSchedule, "name" | "params">): string | undefined {
  return hasTagOf(name, params?.form.opName) ? readTag(params?.form.opName)?.owner : undefined;
}

function isOfStack(owner: string, { declaredAs, organization }: Declared): boolean {
  return owner.startsWith(stackPrefix({ ...parseUrn(declaredAs), organization }));
}

/** Another stack has adopted the schedule that state records, so this one must neither change nor delete it. */
export function isLost(
  prior: ScheduleState,
  remote: RemoteSchedule | null | undefined,
  inputs?: ScheduleInputs,
): boolean {
  if (remote === null || remote?.isEmpty) return false;
  const owner = remote && ownerIn(remote);
  if (owner === undefined) return prior.__lost === true;
  return owner !== prior.__owner && !isOfStack(owner, inputs ?? prior);
}

function launches({ enabled, cron }: RemoteSchedule): boolean {
  return enabled && hasStarts(cron);
}

/** The schedules that this stack wrote, that launch, and that none of its resources holds. */
export function findOrphans(
  all: readonly RemoteSchedule[],
  stack: StackIdentity,
  held: ReadonlySet<string>,
): RemoteSchedule[] {
  const prefix = stackPrefix(stack);
  return all.filter(
    (other) => !held.has(other.name) && launches(other) && ownerIn(other)?.startsWith(prefix),
  );
}

/** The schedules that this very resource wrote under another name, as when a change of name was interrupted. */
export function writtenElsewhere(all: readonly RemoteSchedule[], inputs: ScheduleInputs): RemoteSchedule[] {
  const { declaredAs, formerUrns, organization, scheduleName } = inputs;
  const owners = [declaredAs, ...formerUrns].map((urn) => ownerOf({ declaredAs: urn, organization }));
  return all.filter((other) => other.name !== scheduleName && owners.includes(ownerIn(other) ?? ""));
}

/** What a create finds under its name. */
export interface NameInUse {
  inputs: ScheduleInputs;
  existing?: HeldSchedule;
  timing?: Timing;
  observed: { now: number; lookalike?: string; lastOwner?: string };
}

/** Creating never overwrites. It takes over only what an interrupted run, or an earlier resource of its stack, has left. */
export function refuseIfNameTaken({ inputs, observed, existing, timing }: NameInUse): Refusal | undefined {
  if (observed.lookalike !== undefined && !existing) {
    return refusal(
      `scheduleName: differs only in case or spaces from the schedule ${quote(observed.lookalike)}, which the service might overwrite. Write that name with adopt: true, or choose another.`,
    );
  }
  if (existing === undefined || existing.isEmpty || inputs.adopt) return undefined;
  const { scheduleName: name, declaredAs } = inputs;
  const { cron, params, enabled } = existing;
  if (params !== undefined && !hasTagOf(name, params.form.opName)) return nameTaken(inputs);
  const owner = params ? ownerIn({ name, params }) : observed.lastOwner;
  if (owner !== undefined && !isOfStack(owner, inputs))
    return nameTaken(inputs, "that another stack manages");
  // A run without an owner is known to be this stack's only if it has the default name, which holds the stack's.
  const { project, stack } = parseUrn(declaredAs);
  if (params && enabled && owner === undefined && !name.startsWith(`${project}-${stack}-`))
    return nameTaken(inputs, "that an earlier release wrote, perhaps for another stack");
  if (!enabled || timing === undefined) return undefined;

  const held = withoutSkips(cron, timing.cron, observed.now);
  const singlePause = parseTiming({ ...inputs, pauseHourly: false }, observed.now).value?.cron.pause;
  const isOurLine = (action: (typeof ACTIONS)[number]): boolean =>
    [undefined, timing.cron[action], ...(action === "pause" ? [IDLE_PAUSE, singlePause] : [])].some((line) =>
      sameLine(held[action], line),
    );
  return Object.keys(cron).length > 0 && ACTIONS.every(isOurLine) ? undefined : nameTaken(inputs);
}

export function nameTaken({ scheduleName }: ScheduleInputs, which = "with other actions"): Refusal {
  return refusal(
    `scheduleName: ${quote(scheduleName)} is already taken by a schedule ${which}. Nothing was overwritten. Set adopt: true to take it over, or choose another scheduleName.`,
  );
}

/** In another account the schedule would look gone, and go on launching unwatched. */
export function refuseIfElsewhere(
  prior: ScheduleState,
  { service, remote }: { service?: ServiceFacts; remote?: RemoteSchedule | null },
  inputs?: ScheduleInputs,
): Refusal | undefined {
  if (service === undefined) return undefined;
  const name = quote(prior.scheduleName);
  // A suspended schedule has no run to carry its tag.
  const isHere = remote?.params
    ? hasTagOf(prior.scheduleName, remote.params.form.opName) && !isLost(prior, remote, inputs)
    : remote?.isEmpty === false && !hasStarts(prior.cron);
  // Without both ids, a company that was renamed looks like another.
  const mayBeRenamed = isHere && !(prior.accountId && service.accountId);
  if (!isSameAccount(prior, service) && !mayBeRenamed)
    return refuseOtherAccount(`The schedule ${name}`, prior, service);
  const hasMoved = inputs && !isHidden(prior.connection) && prior.connection.baseUrl !== service.baseUrl;
  if (!hasMoved || isHere) return undefined;
  return refusal(
    `connection.baseUrl: ${service.baseUrl} does not have the schedule ${name}, which would go on launching where it is. Move it with \`pulumi up --replace '${printable(inputs.declaredAs)}'\`.`,
  );
}

export function requireOwnAccount(
  state: ScheduleState,
  service: ServiceFacts,
  remote: RemoteSchedule | undefined,
): void {
  const refused = refuseIfElsewhere(state, { service, remote });
  if (refused) throw toError(refused);
}
