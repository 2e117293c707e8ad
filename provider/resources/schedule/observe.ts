/** All that a schedule's step reads. No read is of another schedule's pin, unless a review asks for it. */

import { cachedFor } from "../../api/caching";
import type { Dialect } from "../../api/discovery/dialect";
import { knownRunners, sessionUser } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { readShownForm } from "../../api/operations/ops";
import { readPentest } from "../../api/operations/pentests";
import {
  cachedScheduleStatuses,
  confirmsLines,
  findCachedSchedule,
  findSchedule,
  findScheduleOutline,
  type Schedule,
  type ScheduleOutline,
} from "../../api/operations/schedules";
import type { Service } from "../../api/service";
import { failedWith, ServiceError } from "../../api/transport/serviceError";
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
import { hasTagOf, mayHaveLaunched, scheduleTag } from "../../pentests/scheduled";
import { readTag } from "../../pentests/tag";
import type { Step } from "../definition";
import type { Source } from "../source";
import { type LinkedTemplate, observeLink } from "../template/link";
import { readTemplate } from "../template/observe";
import type { ScheduleInputs, ScheduleState } from "./state";

export type ScheduleStep = Step<ScheduleInputs, ScheduleState>;

export interface ObservedSchedule {
  now: number;
  /** Absent if the service was not asked. */
  service?: { baseUrl: string; dialect: Dialect; companyName?: string; allowsLists?: boolean };
  /** The schedule of this name: null if there is none, and absent if it could not be read. */
  remote?: Schedule | null;
  /** In the check of an `up`. A forced replace looks like a create there, and its delete is still to come. */
  mayYetBeDeleted?: boolean;
  /** The name of another, which differs only in case or spaces. */
  lookalike?: string;
  /** The schedule of another name that this one replaces, as `remote`. */
  replaced?: ScheduleOutline | null;
  /** Its live pentests. */
  live?: LiveLaunch[];
  /** Live pentests without a tag that it may have launched, while its run was not ours. */
  untaggedPentests?: Pentest[];
  /** Absent under `enabled: false` or a hold, which need no template. An error must not keep it from a freeze. */
  template?: LinkedTemplate | Problem | PentestError;
  catalogue?: Catalogue;
  /** Absent if they cannot be listed. */
  runners?: Runner[];
  /** In a review of a first pin: the account's stopped schedules. */
  stoppedSchedules?: Schedule[];
  /** The URN of another resource of this run that has adopted it. */
  holder?: string;
}

/** By the declaration in their tag. */
const cachedLive = cachedFor(MINUTE, async (service) =>
  groupBy(await listLiveStates(service), ({ name }) => readTag(name)?.declaration),
);

const cachedStopped = cachedFor(MINUTE, async (service) => {
  const stopped = (await cachedScheduleStatuses(service)).filter(({ enabled }) => !enabled);
  const schedules = await Promise.all(
    stopped.map(({ name }) => readSchedule(service, name, findCachedSchedule)),
  );
  return schedules.filter((schedule) => schedule !== undefined);
});

export function offersSchedules(dialect: Dialect): boolean {
  return dialect.can("schedules") && dialect.can("readTemplates");
}

export async function observeSchedule(source: Source, step: ScheduleStep): Promise<ObservedSchedule> {
  const now = source.now();
  const holder = step.action === "delete" ? source.run.holderOf(step.prior.state.scheduleId) : undefined;
  if (holder) return { now, holder };
  const service = await source.service();
  const facts = service && {
    baseUrl: service.baseUrl,
    dialect: service.dialect,
    companyName: (await sessionUser(service)).companyName,
  };
  if (service && !offersSchedules(service.dialect)) return { now, service: facts };
  const inputs = step.action === "delete" ? undefined : step.inputs;
  const needsPin = inputs !== undefined && inputs.enabled !== false && !inputs.onHold;
  const reviewsFirstPin =
    needsPin && source.phase === "review" && (step.action !== "update" || !step.prior.__pin);
  const [schedule, template, allowsLists, stoppedSchedules] = await Promise.all([
    service && observeRemote(source, service, step, needsPin),
    needsPin ? observeTemplate(source, service, inputs) : undefined,
    service && confirmsLines(service),
    service && reviewsFirstPin ? cachedStopped(service) : undefined,
  ]);
  return {
    now,
    service: facts && { ...facts, allowsLists },
    ...schedule,
    ...template,
    stoppedSchedules,
    mayYetBeDeleted: source.phase === "check",
  };
}

/** A service that cannot give one schedule by its name may have pins too large to list. Its lines must do then. */
export async function readSchedule(
  service: Service,
  name: string,
  find: typeof findSchedule,
): Promise<Schedule | undefined> {
  return find(service, name).catch(async (error: unknown) => {
    if (!failedWith(error, "malformed")) throw error;
    const outline = await findScheduleOutline(service, name);
    return outline && { ...outline, misread: [] };
  });
}

/** Only the step that writes needs reads of that very moment. The others share lists. */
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
  return {
    ...names,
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
