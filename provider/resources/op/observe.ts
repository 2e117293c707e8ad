/** All that an `Op`'s step reads from the service. */
import { knownRunners } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { findPentest } from "../../api/operations/pentests";
import type { Service } from "../../api/service";
import type { Pentest, Runner } from "../../api/types";
import type { Problem } from "../../common/problem";
import type { Catalogue } from "../../model/form/flags";
import { mergeLaunchForm } from "../../model/form/launchForm";
import type { Form } from "../../model/form/types";
import type { QueuedBehind } from "../../model/guardrails";
import { findLaunches, type LiveLaunch } from "../../pentests/launch";
import { listLiveStates } from "../../pentests/live";
import { findStoppedEarly } from "../../pentests/recent";
import { isLive } from "../../pentests/states";
import { readTag } from "../../pentests/tag";
import { readServiceFacts, type ServiceFacts } from "../account";
import type { CreateStep, Step } from "../definition";
import type { Run } from "../run";
import type { Phase, Source } from "../source";
import { type LinkedTemplate, observeLink } from "../template/link";
import type { OpInputs, OpState } from "./state";
import { callsForResume, declarationsOf, labelOf, ownFormOf } from "./state";

export type OpStep = Step<OpInputs, OpState>;

export interface ObservedOp {
  now: number;
  phase: Phase;
  /** Absent if the service was not asked. */
  service?: ServiceFacts;
  /** The pentest in state: null if the service no longer shows it, and absent if it was not asked. */
  pentest?: Pentest | null;
  /** The URN of another resource of this run that has adopted or kept that pentest. */
  holder?: string;
  /** The holder only keeps it, which the provider does not learn if `--target` leaves the holder out. */
  isMerelyKept?: boolean;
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
  /** This declaration's newest pentest, if it was stopped early, other than by this run. */
  stoppedEarly?: Pentest;
  /** Under windows or freezes: what it would wait for on its Runner. */
  queue?: QueuedBehind;
}

export async function observeOp(source: Source, step: OpStep): Promise<ObservedOp> {
  const moment = { now: source.now(), phase: source.phase };
  if (step.action === "create") return { ...moment, ...(await observeLaunch(source, step)) };
  const prior = step.action === "delete" ? step.prior.state : step.prior;
  const mayBeLive = isLive(prior.opState ?? undefined);
  if (step.action === "delete") {
    const holder = source.run.claims.holderOf(prior.opId);
    if (mayBeLive && !holder) return { ...moment, ...(await observePentest(source, prior)) };
    return {
      ...moment,
      holder,
      isMerelyKept: !source.run.claims.isAdopted(prior.opId),
      isReadopted: holder === prior.declaredAs && source.run.claims.isAdopted(prior.opId),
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
    ? { pentest: (await findPentest(service, opId)) ?? null, service: await readServiceFacts(service) }
    : {};
}

async function observeLaunch(
  source: Source,
  { inputs, replaces }: CreateStep<OpInputs, OpState>,
): Promise<Partial<ObservedOp>> {
  const { phase, run } = source;
  const service = await source.service();
  const template = inputs.template === undefined ? undefined : await observeLink(source, inputs);
  const holder = replaces && run.claims.holderOf(replaces.state.opId);
  // It is looked for even under `launchTag: false`, which may be newer than the last launch.
  const declarations = declarationsOf(inputs);
  if (service === undefined) {
    // Without a key, a review still knows the pentests that the stack's other resources record.
    const recorded = run.pentests.filter(({ name }) =>
      declarations.includes(readTag(name)?.declaration ?? ""),
    );
    return {
      template,
      holder,
      launches: recorded.length > 0 ? recorded.map((op) => ({ op, shown: {} })) : undefined,
    };
  }

  const flags = Object.values(inputs.declared.form.featureFlags ?? {});
  const needsCatalogue =
    template === undefined ||
    inputs.rules?.maxRisk !== undefined ||
    flags.some((value) => typeof value === "number");
  // Before a replace cancels, `check` must know that the launch will not be refused.
  const looks = phase === "apply" || phase === "review" || (phase === "check" && replaces !== undefined);
  const mayRunOn = replaces?.outlives && isLive(replaces.state.opState ?? undefined);
  const inherited = template && "form" in template ? template.form : {};
  const namesRunner = [inputs.declared.form, inherited].some(
    ({ runnerUuid, runnerName }) => runnerUuid ?? runnerName,
  );
  const label = labelOf(inputs, inherited);
  const findOwn = async (): Promise<LiveLaunch[]> => {
    const [own = [], ...former] = await Promise.all(declarations.map((key) => findLaunches(service, key)));
    const untagged =
      inputs.launchTag === false
        ? await findLaunches(service, undefined, (op) => mayBeOwn(op, label, run))
        : [];
    // Another resource may have taken a former name since.
    const isFree = ({ op }: LiveLaunch): boolean => run.claims.holderOf(op.opId) === undefined;
    return [...own, ...former.flat().filter(isFree), ...untagged];
  };
  const wasSent = run.sentCreates.has(inputs.declaredAs);
  const runners = namesRunner ? await knownRunners(service) : undefined;
  // Live ones come first, so that a pentest which is stopped in between is seen by one of the two reads.
  const launches = looks && !wasSent ? await findOwn() : undefined;
  const stoppedEarly = launches?.length === 0 ? await findStoppedEarly(service, declarations) : undefined;
  return {
    template,
    holder,
    wasSent,
    service: phase === "apply" ? await readServiceFacts(service) : service,
    runners,
    catalogue: needsCatalogue ? await getCatalogue(service) : undefined,
    pentest: mayRunOn ? ((await findPentest(service, replaces.state.opId)) ?? null) : undefined,
    launches,
    stoppedEarly: stoppedEarly && !run.cancelled.has(stoppedEarly.opId) ? stoppedEarly : undefined,
    queue: namesRunner ? await joinQueue(source, service, inputs, inherited, runners) : undefined,
  };
}

async function joinQueue(
  { run, now }: Source,
  service: Service,
  inputs: OpInputs,
  template: Form,
  runners: Runner[] | undefined,
): Promise<QueuedBehind | undefined> {
  const { windows, freezes } = inputs.rules ?? {};
  const live = (windows || freezes?.length) && run.runners.hasExisting ? await listLiveStates(service) : [];
  const form = mergeLaunchForm(template, ownFormOf(inputs));
  return run.runners.join(inputs.declaredAs, form, { live, runners, now: now() });
}

/** Without a tag only the name can tell, and another resource of this run may use the same. */
function mayBeOwn({ opId, name }: Pentest, label: string, run: Run): boolean {
  const isSiblings = [...run.sentCreates.values()].some(
    (sent) => sent.name === label && (sent.id ?? opId) === opId,
  );
  return name === label && !isSiblings && run.claims.holderOf(opId) === undefined;
}
