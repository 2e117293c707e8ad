import type { Dialect } from "../../api/discovery/dialect";
import { knownRunners, sessionUser } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { findPentest } from "../../api/operations/pentests";
import type { Service } from "../../api/service";
import type { Pentest, Runner } from "../../api/types";
import type { Problem } from "../../common/problem";
import type { Catalogue } from "../../model/form/flags";
import { findLaunches, type LiveLaunch } from "../../pentests/launch";
import { isLive } from "../../pentests/states";
import { readTag } from "../../pentests/tag";
import type { CreateStep, Step } from "../definition";
import type { Run } from "../run";
import type { Phase, Source } from "../source";
import { type LinkedTemplate, observeLink } from "../template/link";
import type { OpInputs, OpState } from "./state";
import { callsForResume, labelOf, tagOf } from "./state";

export type OpStep = Step<OpInputs, OpState>;

export interface ObservedOp {
  now: number;
  phase: Phase;
  /** Absent if the service was not asked. */
  service?: { baseUrl: string; dialect: Dialect; companyName?: string };
  /** The pentest in state: null if the service no longer shows it, and absent if it was not asked. */
  pentest?: Pentest | null;
  /** The URN of another resource of this run that has adopted or kept that pentest. */
  holder?: string;
  /** For a delete: the resource that replaces this one came first, and adopted the same pentest. */
  isReadopted?: boolean;
  /** For a create: this process has sent its launch already, and the reply was unclear. */
  wasSent?: boolean;
  template?: LinkedTemplate | Problem;
  catalogue?: Catalogue;
  /** Absent if the launch names none, or they cannot be listed. */
  runners?: Runner[];
  /**
   * The live pentests that have this declaration's tag or, under `launchTag: false`, its name. Absent if they were not looked for.
   */
  launches?: LiveLaunch[];
}

export async function observeOp(source: Source, step: OpStep): Promise<ObservedOp> {
  const moment = { now: source.now(), phase: source.phase };
  if (step.action === "create") return { ...moment, ...(await observeLaunch(source, step)) };
  const prior = step.action === "delete" ? step.prior.state : step.prior;
  const mayBeLive = isLive(prior.opState ?? undefined);
  if (step.action === "delete") {
    const holder = source.run.holderOf(prior.opId);
    if (mayBeLive && !holder) return { ...moment, ...(await observePentest(source, prior)) };
    return {
      ...moment,
      holder,
      isReadopted: holder === prior.declaredAs && source.run.isAdopted(prior.opId),
    };
  }
  const { inputs } = step;
  const hasMoved = inputs.connection.baseUrl !== prior.connection.baseUrl;
  const acts = mayBeLive && (prior.overreached || callsForResume(prior, inputs));
  return hasMoved || acts ? { ...moment, ...(await observePentest(source, prior)) } : moment;
}

async function observePentest(source: Source, { opId }: OpState): Promise<Partial<ObservedOp>> {
  const service = await source.service();
  return service
    ? { pentest: (await findPentest(service, opId)) ?? null, service: await factsOf(service) }
    : {};
}

async function observeLaunch(
  source: Source,
  { inputs, replaces }: CreateStep<OpInputs, OpState>,
): Promise<Partial<ObservedOp>> {
  const { phase, run } = source;
  const service = await source.service();
  const template = inputs.template === undefined ? undefined : await observeLink(source, inputs);
  const holder = replaces && run.holderOf(replaces.state.opId);
  // It is looked for even under `launchTag: false`, which may be newer than the last launch.
  const { declaration } = tagOf(inputs);
  if (service === undefined) {
    // Without a key, a review still knows the pentests that the stack's other resources record.
    const recorded = run.pentests.filter(({ name }) => readTag(name)?.declaration === declaration);
    return {
      template,
      holder,
      launches: recorded.length > 0 ? recorded.map((op) => ({ op, shown: {} })) : undefined,
    };
  }

  const flags = Object.values(inputs.declared.form.featureFlags ?? {});
  const needsCatalogue =
    inputs.rules?.maxRisk !== undefined || flags.some((value) => typeof value === "number");
  // Before a replace cancels, `check` must know that the launch will not be refused.
  const looks = phase === "apply" || phase === "review" || (phase === "check" && replaces !== undefined);
  const mayRunOn = replaces?.outlives && isLive(replaces.state.opState ?? undefined);
  const inherited = template && "form" in template ? template.form : {};
  const namesRunner = [inputs.declared.form, inherited].some(
    ({ runnerUuid, runnerName }) => runnerUuid ?? runnerName,
  );
  const label = labelOf(inputs, inherited);
  const findOwn = async (): Promise<LiveLaunch[]> => [
    ...(await findLaunches(service, declaration)),
    ...(inputs.launchTag === false
      ? await findLaunches(service, undefined, (op) => mayBeOwn(op, label, run))
      : []),
  ];
  const wasSent = run.sentCreates.has(inputs.declaredAs);
  return {
    template,
    holder,
    wasSent,
    service: phase === "apply" ? await factsOf(service) : service,
    runners: namesRunner ? await knownRunners(service) : undefined,
    catalogue: needsCatalogue ? await getCatalogue(service) : undefined,
    pentest: mayRunOn ? ((await findPentest(service, replaces.state.opId)) ?? null) : undefined,
    launches: looks && !wasSent ? await findOwn() : undefined,
  };
}

/** Without a tag only the name can tell, and another resource of this run may use the same. */
function mayBeOwn({ opId, name }: Pentest, label: string, run: Run): boolean {
  const isSiblings = [...run.sentCreates.values()].some(
    (sent) => sent.name === label && (sent.id ?? opId) === opId,
  );
  return name === label && !isSiblings && run.holderOf(opId) === undefined;
}

async function factsOf(service: Service): Promise<ObservedOp["service"]> {
  const { baseUrl, dialect } = service;
  return { baseUrl, dialect, companyName: (await sessionUser(service)).companyName };
}
