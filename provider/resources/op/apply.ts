/** Sends the calls of an `Op`'s plan, and works out the state that they leave. */
import { type LaunchedOp, readScriptUrl } from "../../api/operations/ops";
import type { Service } from "../../api/service";
import { isRateLimited, isUnclear, ServiceError } from "../../api/transport/serviceError";
import { describeError, messageOf, PentestError } from "../../common/error";
import { formatNotice, notice } from "../../common/notice";
import { listSome, printable } from "../../common/text";
import { about } from "../../host/contract";
import { sealsForm, secretTexts } from "../../host/secrets";
import { omit } from "../../model/form/fields";
import { lacksRunner, scansRanges } from "../../model/form/opTypes";
import { compareLaunch } from "../../model/form/shownForm";
import type { Form } from "../../model/form/types";
import { resume, stop } from "../../pentests/control";
import type { LiveLaunch } from "../../pentests/launch";
import { findUnclearLaunch, sendLaunch } from "../../pentests/launch";
import { recordedAccount } from "../account";
import { PartialFailure } from "../definition";
import type { Run } from "../run";
import { requireService, type Source } from "../source";
import type { LaunchPlan, OpPlan, OpUpdatePlan } from "./plan";
import { declarationOf, type OpInputs, type OpState, progressOf, secretFieldsAtLaunch } from "./state";

export async function applyOp(plan: OpPlan, source: Source): Promise<OpState | undefined> {
  if ("launch" in plan) return applyLaunch(plan, await requireService(source), source);
  if ("inputs" in plan) return applyUpdate(plan, source);
  const { pentest } = plan.observed;
  if (plan.action === "cancel" && pentest) {
    source.run.cancelled.add(pentest.opId);
    await stop(await requireService(source), pentest);
  }
  return undefined;
}

/** One process sends one launch for a declaration, unless the service has clearly refused it. */
async function send(
  plan: LaunchPlan,
  form: Form,
  service: Service,
  { sentCreates }: Run,
): Promise<LiveLaunch> {
  const { inputs, catalogue, tag, name } = plan;
  if (plan.action === "search")
    return findUnclearLaunch(service, tag, "This run has sent the launch once, without a clear reply.");
  const secrets = secretTexts(plan.launch.form, secretFieldsAtLaunch(inputs));
  sentCreates.set(inputs.declaredAs, { name });
  try {
    const launched = await sendLaunch(service, { form, tag, catalogue, secrets });
    sentCreates.set(inputs.declaredAs, { name, id: launched.op.opId });
    return launched;
  } catch (error) {
    if (isUnclear(error)) return findUnclearLaunch(service, tag, error.message);
    sentCreates.delete(inputs.declaredAs);
    const message = `Nothing was launched. ${messageOf(error)}`;
    // After a 429 the caller looks and tries again, which only a tag makes safe.
    throw tag && isRateLimited(error) ? new ServiceError(message, error.failure) : new PentestError(message);
  }
}

async function applyLaunch(plan: LaunchPlan, service: Service, { run, warn }: Source): Promise<OpState> {
  const { inputs, launch } = plan;
  const form = { ...launch.form, opName: plan.name };
  const { op, shown } = plan.adopted ? { op: plan.adopted } : await send(plan, form, service, run);

  // The pentest exists, so from here on no failure may lose its id.
  const state: OpState = {
    opId: op.opId,
    ...declarationOf(inputs),
    ...progressOf({ ...op, name: op.name ?? plan.name }),
    ...recordedAccount(plan.observed.service),
    agentScriptUrl: null,
    launchedForm: omit({ ...form, opName: plan.adopted?.name ?? plan.name }, ["passwordsToSpray"]),
    sealed: hasSecretField(inputs),
  };
  const { wider = [], notShown = [] } = shown ? compareLaunch(launch, shown) : {};
  if (wider.length > 0) throw await cancelOverreach(service, state, wider);
  const unchecked = notShown.filter((path) => path === "opParamMaxScope" || path === "featureFlags");
  if (unchecked.length > 0) {
    const message = `The service's reply leaves out ${listSome(unchecked)}, so the launch could not be checked against it. Look at the pentest ${printable(op.opId)} in the portal.`;
    warn(about(inputs.declaredAs, notice("launch-unchecked", message)));
  }
  return { ...state, agentScriptUrl: (await scriptUrlOf(service, op, plan)) ?? null };
}

async function cancelOverreach(
  service: Service,
  state: OpState,
  wider: string[],
): Promise<PartialFailure<OpState>> {
  const { opId, opState } = state;
  const outcome = await stop(service, { opId, state: opState ?? undefined }).then(
    (stopped) => ({ opState: stopped.state ?? null, message: "It was cancelled." }),
    (error: unknown) => ({
      opState,
      message: `IT MAY STILL BE LIVE, as cancelling it failed: ${describeError(error)}`,
    }),
  );
  return new PartialFailure(
    `The service launched the pentest ${printable(opId)} with more than was sent, in ${listSome(wider.map((path) => printable(path)))}. ` +
      `${outcome.message} Running again launches nothing until this Op's inputs change. Ask the service's support why.`,
    { ...state, opState: outcome.opState, overreached: true },
    true,
  );
}

async function scriptUrlOf(
  service: Service,
  op: LaunchedOp,
  { launch: { form } }: LaunchPlan,
): Promise<string | undefined> {
  if (op.scriptUrl !== undefined || !scansRanges(form)) return op.scriptUrl;
  const scriptUrl = await readScriptUrl(service, op.opId).catch(() => undefined);
  if (scriptUrl === undefined && lacksRunner(form)) {
    service.runtime.warn(
      formatNotice(
        notice(
          "service-limit",
          `The service gave no launch script for the pentest ${printable(op.opId)}. Try \`pulumi refresh\`, or copy it from the portal.`,
        ),
      ),
    );
  }
  return scriptUrl;
}

async function applyUpdate(
  { action, inputs, prior, observed }: OpUpdatePlan,
  source: Source,
): Promise<OpState> {
  const state = { ...prior, ...declarationOf(inputs), sealed: prior.sealed || hasSecretField(inputs) };
  const { pentest, service: facts } = observed;
  if (!pentest) return state;
  const service = await requireService(source);
  const opState =
    action === "resume"
      ? await resume(service, pentest)
      : action === "abort"
        ? (await stop(service, pentest)).state
        : pentest.state;
  return { ...state, ...recordedAccount(facts), opState: opState ?? null };
}

function hasSecretField({ templateSealed, secrets }: OpInputs): boolean {
  return templateSealed === true || sealsForm(secrets);
}
