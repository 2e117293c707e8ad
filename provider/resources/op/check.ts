import { getCatalogue } from "../../api/operations/catalogue";
import type { Service, Services } from "../../api/service";
import { hasUnknown, type JsonObject, UNKNOWN } from "../../common/values";
import type { Lifecycle } from "../../host/lifecycle";
import { INPUT_FIELDS } from "../../model/form/fields";
import { formProblems } from "../../model/form/rules";
import * as valueTypes from "../../model/form/valueTypes";
import { breaches } from "../../model/guardrails/breaches";
import { Check, NO_CATALOGUE_WARNING } from "../check";
import { type LaunchSources, planLaunch, unenforceable } from "./plan";

const TEMPLATE = { ...valueTypes.id, expected: "an OpTemplate or a template's UUID" };

export async function checkOp(
  services: Services,
  olds: JsonObject,
  news: JsonObject,
): ReturnType<Lifecycle["check"]> {
  const check = new Check(services, "Op", olds, news);
  const template = check.input("template", TEMPLATE, news.template);
  const launchTag = check.input("launchTag", valueTypes.toggle, news.launchTag);
  const unset = template === undefined ? [] : INPUT_FIELDS.filter((name) => news[name] === null);
  if (unset.includes("opParamBlacklist")) {
    const fix = "Leave it out, or change the template.";
    check.add([
      {
        field: "opParamBlacklist",
        cause: "cannot be null, as an Op never drops its template's exclusions",
        fix,
      },
    ]);
  }
  const rules = check.guardrails();
  const sources = {
    unset: unset.length > 0 ? unset : undefined,
    template,
    __templateState: news.__templateState as string | undefined,
    // The template's own check has vetted these.
    templatePasswords: hasUnknown(news.templatePasswords)
      ? undefined
      : valueTypes.passwords.input.safeParse(news.templatePasswords).data,
    guardrails: Object.keys(rules).length > 0 ? rules : undefined,
  };

  // A launched op is not judged again. A replace comes back here, as new, before it cancels anything.
  if (check.isNew) await check.withService(true, (service) => checkLaunch(check, services, service, sources));
  check.add(formProblems(check.draft, "part"));

  const templateSealed = check.context.secretInputs.includes("__templateState");
  const inputs = {
    ...sources,
    templatePasswords: news.templatePasswords,
    templateSealed: sources.__templateState === UNKNOWN ? UNKNOWN : templateSealed || undefined,
    templateUrn: news.templateUrn,
    triggers: news.triggers ?? undefined,
    launchTag: launchTag === true ? undefined : launchTag,
    organization: news.organization,
  };
  return check.result(inputs, templateSealed ? INPUT_FIELDS : undefined);
}

async function checkLaunch(
  check: Check,
  services: Services,
  service: Service | undefined,
  sources: LaunchSources,
): Promise<void> {
  const { draft, context } = check;
  const rules = sources.guardrails ?? {};
  const skipRisks = (): void => services.runtime.warn(NO_CATALOGUE_WARNING);
  if (service) await check.validateFlags(service, {});

  const seesTemplate =
    service !== undefined && sources.template !== UNKNOWN && sources.__templateState !== UNKNOWN;
  if (sources.template === undefined || seesTemplate) {
    const plan = await planLaunch(service, draft, sources);
    check.add(plan.problems);
    if (!context.preview) check.add(unenforceable(rules, plan));
    else if (unenforceable(rules, plan).length > 0) skipRisks();
    return;
  }
  // Only the Op's own fields can be judged now. The template may yet add exclusions.
  const catalogue = service && rules.maxRisk !== undefined ? await getCatalogue(service) : undefined;
  if (rules.maxRisk !== undefined && catalogue === undefined) skipRisks();
  check.add(service?.dialect.unsupported(draft.form) ?? []);
  check.add(
    breaches(rules, {
      form: draft.form,
      unknown: [...draft.unknown, "opParamBlacklist"],
      whole: false,
      catalogue,
    }),
  );
}
