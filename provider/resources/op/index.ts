import { sessionUser } from "../../api/operations/account";
import { readScriptUrl } from "../../api/operations/ops";
import { findPentest } from "../../api/operations/pentests";
import type { Services } from "../../api/service";
import { refuse } from "../../common/problem";
import { printable } from "../../common/text";
import type { JsonObject } from "../../common/values";
import { parseUrn } from "../../host/contract";
import type { Lifecycle } from "../../host/lifecycle";
import { sealsForm, secretTexts } from "../../host/secrets";
import { omit, pickForm } from "../../model/form/fields";
import { scansRanges } from "../../model/form/opTypes";
import { requirePentest, resume, stop } from "../../pentests/control";
import { launch } from "../../pentests/launch";
import { isLive } from "../../pentests/states";
import { tagName } from "../../pentests/tag";
import { confirmGone } from "../account";
import { FORMAT_VERSION, withoutForm } from "../state";
import { checkOp } from "./check";
import { callsForResume, needsUpdate, relaunchReasons, tagOf } from "./diff";
import { planLaunch, secretFieldsAtLaunch, unenforceable } from "./plan";
import { declarationOf, type OpInputs, type OpState, openOpState, progressOf, toOutputs } from "./state";

const asInputs = (checked: JsonObject): OpInputs => checked as unknown as OpInputs;

export function opLifecycle(services: Services): Lifecycle {
  const { warn } = services.runtime;
  return {
    check: (olds, news) => checkOp(services, olds, news),

    async diff(_id, olds, news) {
      const old = openOpState(olds);
      const replaces = relaunchReasons(old, asInputs(news));
      if (replaces.length > 0) return { changes: true, replaces, deleteBeforeReplace: true };
      return { changes: needsUpdate(old, asInputs(news)) };
    },

    async create(news) {
      const inputs = asInputs(news);
      const service = await services.open(inputs.connection);
      const { companyName } = await sessionUser(service);
      const secretFields = secretFieldsAtLaunch(inputs);
      const plan = await planLaunch(service, { form: pickForm(inputs), unknown: [] }, inputs);
      refuse(
        "Nothing was launched.",
        [...plan.problems, ...unenforceable(inputs.guardrails, plan)],
        secretFields,
      );

      const tag = inputs.launchTag === false ? undefined : tagOf(inputs);
      const label = plan.form.opName ?? parseUrn(inputs.declaredAs).name;
      const form = { ...plan.form, opName: tag ? tagName(label, tag) : label };
      const op = await launch(service, {
        form,
        tag,
        catalogue: plan.catalogue,
        secrets: secretTexts(plan.form, secretFields),
      });
      const state = {
        formatVersion: FORMAT_VERSION,
        opId: op.opId,
        ...declarationOf(inputs),
        ...progressOf({ name: form.opName, ...op }),
        companyName,
        agentScriptUrl: op.scriptUrl ?? null,
        launchedForm: omit(form, ["passwordsToSpray"]),
        sealed: inputs.templateSealed === true || sealsForm(inputs.secrets),
      };
      return { id: op.opId, outs: toOutputs(state as OpState) };
    },

    async update(id, olds, news) {
      const old = openOpState(olds);
      const inputs = asInputs(news);
      const state = {
        ...withoutForm(old),
        ...declarationOf(inputs),
        sealed: old.sealed || inputs.templateSealed === true || sealsForm(inputs.secrets),
      } as OpState;
      const hasMoved = inputs.connection.baseUrl !== old.connection.baseUrl;
      const resumes = callsForResume(old, inputs) && isLive(old.opState ?? undefined);
      if (hasMoved || resumes) {
        const service = await services.open(inputs.connection);
        const pentest = await requirePentest(service, id);
        state.companyName = (await sessionUser(service)).companyName;
        state.opState = (resumes ? await resume(service, pentest) : pentest.state) ?? null;
      }
      return { outs: toOutputs(state) };
    },

    /** Never drops the op: the next `up` would launch it again. */
    async read(id, stored) {
      const old = openOpState(stored);
      const service = await services.open(old.connection);
      const pentest = await findPentest(service, id);
      if (pentest === undefined) {
        warn(
          `The service no longer shows the pentest ${printable(id)}. It stays in state, so that it is not launched again.`,
        );
        return { id, props: toOutputs(old) };
      }
      const lacksScript = !old.agentScriptUrl && isLive(pentest.state) && scansRanges(old.launchedForm);
      // A Read-only key may be denied the script, which is no reason to fail.
      const scriptUrl = lacksScript
        ? await readScriptUrl(service, id).catch(() => undefined)
        : old.agentScriptUrl;
      const { companyName } = await sessionUser(service);
      return {
        id,
        props: toOutputs({ ...old, ...progressOf(pentest), companyName, agentScriptUrl: scriptUrl ?? null }),
      };
    },

    async delete(id, stored) {
      const old = openOpState(stored);
      if (!isLive(old.opState ?? undefined)) return;
      const service = await services.open(old.connection);
      const pentest = await findPentest(service, id);
      if (pentest) {
        await stop(service, pentest, "Stop it in the portal, or set retainOnDelete.");
        return;
      }
      await confirmGone(service, "pentest", id, old.companyName);
      warn(`The service no longer shows the pentest ${printable(id)}, so there was nothing to cancel.`);
    },
  };
}
