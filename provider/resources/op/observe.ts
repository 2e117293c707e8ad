import type { Dialect } from "../../api/discovery/dialect";
import { sessionUser } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { findPentest } from "../../api/operations/pentests";
import type { Service } from "../../api/service";
import type { Pentest } from "../../api/types";
import type { Problem } from "../../common/problem";
import type { Catalogue } from "../../model/form/flags";
import { findLaunches, type LiveLaunch } from "../../pentests/launch";
import { isLive } from "../../pentests/states";
import { readTag } from "../../pentests/tag";
import type { Prior, Step } from "../definition";
import type { Source } from "../source";
import { type LinkedTemplate, observeLink } from "../template/link";
import { callsForResume, tagOf } from "./diff";
import type { OpInputs, OpState } from "./state";

export type OpStep = Step<OpInputs, OpState>;

export interface ObservedOp {
  now: number;
  isPreview: boolean;
  /** Absent if the service was not asked. */
  service?: { baseUrl: string; dialect: Dialect; companyName?: string };
  /** The pentest in state: null if the service no longer shows it, and absent if it was not asked. */
  pentest?: Pentest | null;
  /** The URN of another resource of this run that has adopted or kept that pentest. */
  holder?: string;
  template?: LinkedTemplate | Problem;
  catalogue?: Catalogue;
  /** The live pentests that this declaration has launched. Absent if they were not looked for. */
  launches?: LiveLaunch[];
}

export async function observeOp(source: Source, step: OpStep): Promise<ObservedOp> {
  const moment = { now: source.now(), isPreview: source.isPreview };
  if (step.action === "create")
    return { ...moment, ...(await observeLaunch(source, step.inputs, step.replaces)) };
  const prior = step.action === "delete" ? step.prior.state : step.prior;
  const mayBeLive = isLive(prior.opState ?? undefined);
  if (step.action === "delete") {
    const holder = source.run.holderOf(prior.opId);
    return mayBeLive && !holder
      ? { ...moment, ...(await observePentest(source, prior)) }
      : { ...moment, holder };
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
  inputs: OpInputs,
  replaces?: Prior<OpState>,
): Promise<Partial<ObservedOp>> {
  const service = await source.service();
  const template = inputs.template === undefined ? undefined : await observeLink(source, inputs);
  const holder = replaces && source.run.holderOf(replaces.state.opId);
  const { declaration } = tagOf(inputs);
  const isTagged = inputs.launchTag !== false;
  if (service === undefined) {
    // Without a key, a review still knows the pentests that the stack's other resources record.
    const recorded = source.run.pentests.filter(
      ({ name }) => isTagged && readTag(name)?.declaration === declaration,
    );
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
  const looks = source.purpose !== "check" || (replaces !== undefined && !source.isPreview);
  const isKept = replaces?.skipsDelete !== undefined && isLive(replaces.state.opState ?? undefined);
  return {
    template,
    holder,
    service: source.purpose === "apply" ? await factsOf(service) : service,
    catalogue: needsCatalogue ? await getCatalogue(service) : undefined,
    pentest: isKept ? ((await findPentest(service, replaces.state.opId)) ?? null) : undefined,
    launches: looks && isTagged ? await findLaunches(service, declaration) : undefined,
  };
}

async function factsOf(service: Service): Promise<ObservedOp["service"]> {
  const { baseUrl, dialect } = service;
  return { baseUrl, dialect, companyName: (await sessionUser(service)).companyName };
}
