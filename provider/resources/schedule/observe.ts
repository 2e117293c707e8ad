/** Reads all that a schedule's step needs. Other schedules' pins are read only while this one has no run. */

import { cachedFor } from "../../api/caching";
import type { Dialect } from "../../api/discovery/dialect";
import { knownRunners } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { readShownForm } from "../../api/operations/ops";
import { readPentest } from "../../api/operations/pentests";
import {
  cachedScheduleStatuses,
  confirmsLines,
  findCachedSchedule,
  findSchedule,
  findScheduleOutline,
  listSchedules,
  type RemoteSchedule,
  readSchedule,
  type ScheduleOutline,
} from "../../api/operations/schedules";
import type { Service } from "../../api/service";
import { ServiceError } from "../../api/transport/serviceError";
import type { Pentest, Runner } from "../../api/types";
import { PentestError } from "../../common/error";
import { groupBy } from "../../common/group";
import type { Problem } from "../../common/problem";
import { foldName } from "../../common/text";
import { visible } from "../../host/hidden";
import { MINUTE } from "../../model/calendar";
import type { Catalogue } from "../../model/form/flags";
import type { LiveLaunch } from "../../pentests/launch";
import { findLiveByTag, listLiveStates } from "../../pentests/live";
import { findLastPentest } from "../../pentests/recent";
import { hasTagOf, mayHaveLaunched, scheduleTag } from "../../pentests/scheduled";
import { readTag } from "../../pentests/tag";
import { readServiceFacts, type ServiceFacts } from "../account";
import type { Step } from "../definition";
import type { Phase, Source } from "../source";
import { type LinkedTemplate, observeLink } from "../template/link";
import { readTemplate } from "../template/observe";
import { writtenElsewhere } from "./ownership";
import { type ScheduleInputs, type ScheduleState, scheduleIdOf } from "./state";
import { readStoppedSchedules, type StoppedSchedule } from "./stops";

export type ScheduleStep = Step<ScheduleInputs, ScheduleState>;

export interface ObservedSchedule {
  now: number;
  /** Absent if the service was not asked. */
  service?: ServiceFacts & { allowsLists?: boolean };
  /** The schedule of this name: null if there is none, and absent if it could not be read. */
  remote?: RemoteSchedule | null;
  /** In the `check` of an `up`, a forced replace looks like a create, and its delete is still to come. */
  phase: Phase;
  /** For a create, if the schedule of this name has no run: the owner in its last pentest's tag. */
  lastOwner?: string;
  /** If it has no run itself: the schedules that this resource wrote under other names, and that no other resource holds. */
  strays?: RemoteSchedule[];
  /** The name of another, which differs only in case or spaces. */
  lookalike?: string;
  /** The schedule of another name that this one replaces, as `remote`. */
  replaced?: ScheduleOutline | null;
  /** Its live pentests. */
  live?: LiveLaunch[];
  /** Live pentests without a tag that it may have launched, while its run was not ours. */
  untaggedPentests?: Pentest[];
  /** Absent under `enabled: false` or a hold, which need no template. An error is kept, so that a freeze can still suspend it. */
  template?: LinkedTemplate | Problem | PentestError;
  catalogue?: Catalogue;
  /** Absent if they cannot be listed. */
  runners?: Runner[];
  /** For a first pin: the account's stopped schedules. */
  stoppedSchedules?: StoppedSchedule[];
  /** The URN of another resource of this run that has adopted it. */
  holder?: string;
  /** The holder had it already, and does not adopt it. If `--target` leaves the holder out, the provider never learns that. */
  isMerelyKept?: boolean;
}

/** The account's live pentests, grouped by the declaration in their tag. */
const cachedLive = cachedFor(MINUTE, async (service) =>
  groupBy(await listLiveStates(service), ({ name }) => readTag(name)?.declaration),
);

const cachedStopped = cachedFor(MINUTE, async (service) =>
  readStoppedSchedules(service, await cachedScheduleStatuses(service)),
);

const cachedSchedules = cachedFor(MINUTE, listSchedules);

export function offersSchedules(dialect: Dialect): boolean {
  return dialect.can("schedules") && dialect.can("readTemplates");
}

export async function observeSchedule(source: Source, step: ScheduleStep): Promise<ObservedSchedule> {
  const { phase, run } = source;
  const now = source.now();
  const deleted = step.action === "delete" ? step.prior.state : undefined;
  const heldAs = (id: string): ObservedSchedule | undefined => {
    const holder = run.claims.holderOf(id);
    return holder ? { now, phase, holder, isMerelyKept: !run.claims.isAdopted(id) } : undefined;
  };
  const held = deleted && heldAs(deleted.scheduleId);
  if (held) return held;
  const service = await source.service();
  const facts = service && (await readServiceFacts(service));
  // State from before the company was renamed, or from before accounts had ids, has another id for it.
  const heldAnew = deleted && facts && heldAs(scheduleIdOf(deleted.scheduleName, facts));
  if (heldAnew) return heldAnew;
  if (service && !offersSchedules(service.dialect)) return { now, phase, service: facts };
  const inputs = step.action === "delete" ? undefined : step.inputs;
  const needsPin = inputs !== undefined && inputs.enabled !== false && !inputs.onHold;
  const isFirstPin = needsPin && (step.action !== "update" || !step.prior.__pin);
  const [schedule, template, allowsLists, stoppedSchedules] = await Promise.all([
    service && observeRemote(source, service, step, needsPin),
    needsPin ? observeTemplate(source, service, inputs) : undefined,
    service && confirmsLines(service),
    service && isFirstPin ? cachedStopped(service) : undefined,
  ]);
  const mayHaveStrays = facts && inputs && schedule?.remote !== undefined && !schedule.remote?.cron.run;
  const strays = mayHaveStrays ? await observeStrays(source, service, facts, inputs, needsPin) : undefined;
  return {
    now,
    phase,
    service: facts && { ...facts, allowsLists },
    ...schedule,
    ...template,
    stoppedSchedules,
    strays,
  };
}

/** Finds the schedules that this resource wrote under other names. They are suspended before its run is written. */
async function observeStrays(
  { run, phase }: Source,
  service: Service,
  facts: ServiceFacts,
  inputs: ScheduleInputs,
  willLaunch: boolean,
): Promise<RemoteSchedule[]> {
  const all = await cachedSchedules(service).catch((error: unknown) => {
    // A failure to read other schedules must not stop a hold from suspending this one.
    if (willLaunch || !(error instanceof ServiceError)) throw error;
    return [];
  });
  const listed = writtenElsewhere(all, inputs).filter(
    ({ name }) => run.claims.holderOf(scheduleIdOf(name, facts), inputs.declaredAs) === undefined,
  );
  if (phase !== "apply") return listed;
  const fresh = await Promise.all(listed.map(({ name }) => findSchedule(service, name)));
  return writtenElsewhere(
    fresh.filter((other) => other !== undefined),
    inputs,
  );
}

/** The step that writes reads the schedule afresh. Previews and reviews share one cached list. */
async function observeRemote(
  { phase }: Source,
  service: Service,
  step: ScheduleStep,
  needsPin: boolean,
): Promise<Partial<ObservedSchedule>> {
  const name = visible((step.action === "delete" ? step.prior.state : step.inputs).scheduleName);
  if (name === undefined) return {};
  const liveWith = async (declaration: string | undefined): Promise<Pentest[]> =>
    phase === "apply"
      ? findLiveByTag(service, declaration, { withScopes: false })
      : ((await cachedLive(service)).get(declaration) ?? []);
  const sharesList = phase !== "apply" && step.action === "update" && needsPin;
  const [remote, own, names] = await Promise.all([
    step.action === "create"
      ? findSchedule(service, name)
      : readSchedule(service, name, sharesList ? findCachedSchedule : findSchedule),
    liveWith(scheduleTag(name).declaration),
    step.action === "create" ? observeNames(service, name, step.replaces?.state.scheduleName) : undefined,
  ]);
  const runName = remote?.params?.form.opName;
  const live = own.map(async (op): Promise<LiveLaunch> => {
    // One that has the run's own name was launched with the pin that the run still holds.
    if (!needsPin || op.name === runName) return { op, shown: {} };
    // The list left its scopes out.
    return { op, shown: await readShownForm(service, (await readPentest(service, op.opId)) ?? op) };
  });
  const untagged = remote?.params && !hasTagOf(name, runName) ? await liveWith(undefined) : [];
  const needsOwner =
    step.action === "create" && !step.inputs.adopt && remote?.isEmpty === false && !remote.params;
  const last = needsOwner ? await findLastPentest(service, scheduleTag(name).declaration) : undefined;
  return {
    ...names,
    lastOwner: readTag(last?.name)?.owner,
    remote: remote ?? null,
    live: await Promise.all(live),
    untaggedPentests: untagged.filter((pentest) => remote && mayHaveLaunched(remote, pentest)),
  };
}

async function observeNames(
  service: Service,
  name: string,
  oldName = name,
): Promise<Pick<ObservedSchedule, "lookalike" | "replaced">> {
  const alike = (await cachedScheduleStatuses(service)).filter(
    (other) => foldName(other.name) === foldName(name) && other.name !== name && other.name !== oldName,
  );
  const outlines = await Promise.all(alike.map((other) => findScheduleOutline(service, other.name)));
  return {
    lookalike: outlines.find((other) => other?.isEmpty === false)?.name,
    replaced: oldName === name ? undefined : ((await findScheduleOutline(service, oldName)) ?? null),
  };
}

async function observeTemplate(
  source: Source,
  service: Service | undefined,
  inputs: ScheduleInputs,
): Promise<Partial<ObservedSchedule>> {
  try {
    const template = await observeLink(source, inputs);
    if (service === undefined || "cause" in template) return { template };
    // A template that this run changes keeps its name.
    const { uuid } = template;
    const name = template.name ?? (uuid && (await readTemplate(source, service, uuid))?.name);
    const [catalogue, runners] = await Promise.all([getCatalogue(service), knownRunners(service)]);
    return { template: { ...template, name }, catalogue, runners };
  } catch (error) {
    // A review reports a request that failed, and asks again without the service.
    if (source.phase === "review" && error instanceof ServiceError) throw error;
    if (!(error instanceof PentestError)) throw error;
    return { template: error };
  }
}
