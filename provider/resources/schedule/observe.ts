import { cachedFor } from "../../api/caching";
import type { Dialect } from "../../api/discovery/dialect";
import { sessionUser } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { readShownForm } from "../../api/operations/ops";
import { cachedSchedules, listSchedules, type Schedule } from "../../api/operations/schedules";
import { findCachedTemplate } from "../../api/operations/templateCache";
import type { Template } from "../../api/operations/templates";
import type { Service } from "../../api/service";
import type { Pentest } from "../../api/types";
import type { Problem } from "../../common/problem";
import { visible } from "../../host/hidden";
import { MINUTE } from "../../model/calendar";
import type { Catalogue } from "../../model/form/flags";
import { opTypeOf } from "../../model/form/opTypes";
import { runsIn } from "../../model/schedule";
import type { LiveLaunch } from "../../pentests/launch";
import { listLiveOps, listLiveStates } from "../../pentests/live";
import { hasTagOf, launchedBy } from "../../pentests/scheduled";
import { readTag } from "../../pentests/tag";
import { type Step, toError } from "../definition";
import type { Source } from "../source";
import { isDryRun } from "../source";
import { type LinkedTemplate, observeLink } from "../template/link";
import { readTemplate } from "../template/observe";
import { unlessSameAccount } from "./planClaim";
import { lastPinOf, type ScheduleInputs, type ScheduleState } from "./state";

export type ScheduleStep = Step<ScheduleInputs, ScheduleState>;

export interface ObservedSchedule {
  now: number;
  /** Absent if the service was not asked. */
  service?: { baseUrl: string; dialect: Dialect; companyName?: string };
  /** The schedule of this name: null if there is none, and absent if it could not be read. */
  remote?: Schedule | null;
  /** The name of another, which differs only in case or spaces. */
  lookalike?: string;
  /** The schedule that a replace deletes. */
  replaced?: Schedule;
  /** Its live pentests. */
  live?: LiveLaunch[];
  /** Live pentests without a tag that it may have launched, while its run action was not ours. */
  strangers?: Pentest[];
  /** Absent if the code wants the schedule disabled, for which no template is needed. */
  template?: LinkedTemplate | Problem;
  catalogue?: Catalogue;
  /** The URN of another resource of this run that has adopted it. */
  holder?: string;
}

/** How long after its hour a run may be carried out. */
const LATE_MS = 15 * MINUTE;

const cachedLiveOps = cachedFor(MINUTE, listLiveOps);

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
  const [schedule, template] = await Promise.all([
    service && observeRemote(source, service, step, needsPin),
    needsPin ? observeTemplate(source, service, inputs) : undefined,
  ]);
  return { now, service: facts, ...schedule, ...template };
}

async function observeRemote(
  { phase }: Source,
  service: Service,
  step: ScheduleStep,
  needsScopes: boolean,
): Promise<Partial<ObservedSchedule>> {
  const name = visible((step.action === "delete" ? step.prior.state : step.inputs).scheduleName);
  if (name === undefined) return {};
  const isPreview = isDryRun(phase);
  const listLive = isPreview ? cachedLiveOps : needsScopes ? listLiveOps : listLiveStates;
  const [all, pentests] = await Promise.all([
    isPreview ? cachedSchedules(service) : listSchedules(service),
    listLive(service),
  ]);
  const remote = all.find((other) => other.name === name) ?? null;
  const fold = (text: string): string => text.trim().toLowerCase();
  const oldName = step.action === "create" ? step.replaces?.state.scheduleName : undefined;
  const live = launchedBy(name, pentests).map(async (op) => ({
    op,
    shown: needsScopes ? await readShownForm(service, op) : {},
  }));
  return {
    remote,
    lookalike: all.find(
      (other) => fold(other.name) === fold(name) && ![name, oldName].includes(other.name) && !other.isEmpty,
    )?.name,
    replaced: all.find((other) => other.name === oldName),
    live: await Promise.all(live),
    strangers: remote ? strangersOf(remote, pentests) : [],
  };
}

/** Only the time at which a pentest was scheduled can tell that such a run launched it. */
function strangersOf({ name, cron, params }: Schedule, live: Pentest[]): Pentest[] {
  if (params === undefined || hasTagOf(name, params.form.opName)) return [];
  return live.filter((pentest) => {
    const at = Date.parse(pentest.scheduledAt ?? "");
    return !readTag(pentest.name) && runsIn(cron, { start: at - LATE_MS, end: at + 1 }).length > 0;
  });
}

async function observeTemplate(
  source: Source,
  service: Service | undefined,
  inputs: ScheduleInputs,
): Promise<Partial<ObservedSchedule>> {
  const template = await observeLink(source, inputs);
  if (service === undefined || "cause" in template) return { template };
  // A template that this run changes keeps its name.
  const { uuid } = template;
  const name = template.name ?? (uuid && (await readTemplate(source, service, uuid))?.name);
  return { template: { ...template, name }, catalogue: await getCatalogue(service) };
}

/** The pinned template, from the list that a refresh shares. It throws if the key is of another account. */
export async function findOwnTemplate(state: ScheduleState, service: Service): Promise<Template | undefined> {
  const last = lastPinOf(state);
  const { template, companyName } =
    state.template === undefined
      ? { template: undefined, companyName: (await sessionUser(service)).companyName }
      : await findCachedTemplate(service, state.template, last && opTypeOf(last.form));
  const { baseUrl, dialect } = service;
  const refused = unlessSameAccount(state, { service: { baseUrl, dialect, companyName } });
  if (refused) throw toError(refused);
  return template;
}
