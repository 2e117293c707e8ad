/** The whole form that an `Op` would launch, and what speaks against launching it. */
import { describeProblem, type Problem } from "../../common/problem";
import { isSet } from "../../model/form/fields";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { awaitingPortal, launchProblems, mergePartialForms } from "../../model/form/launchForm";
import { contradictions } from "../../model/form/rules";
import type { PartialForm } from "../../model/form/types";
import {
  breaches,
  holdBreaches,
  lateStartWarning,
  openEndWarning,
  type Rules,
  timeBreaches,
  withRiskyFlagsOff,
} from "../../model/guardrails";
import type { LinkedTemplate } from "../template/link";
import { RISKS_UNCHECKED } from "../template/problems";
import type { ObservedOp } from "./observe";
import type { OpInputs } from "./state";

export interface Judgement {
  problems: Problem[];
  warnings: string[];
}

export interface LaunchForm extends Judgement {
  /** Under its plain name. */
  launch: PartialForm;
  catalogue?: Catalogue;
}

const NO_RISKS: Problem = {
  field: "featureFlags",
  cause: "cannot be held to the guardrail maxRisk, as no flag risks can be read",
  fix: "Launch from an OpTemplate, whose replies give the risks, or exempt this resource.",
};

const NO_PASSWORDS =
  "Password spraying is on, and the code declares no password. Those that the portal holds cannot be read, so they are not sent. Set passwordsToSpray if you need them.";

export function buildLaunchForm(
  inputs: OpInputs,
  template: LinkedTemplate | undefined,
  observed: ObservedOp,
): LaunchForm {
  const { declared, unset = [], templatePasswords, rules = {} } = inputs;
  const catalogue = mergeCatalogues([template?.catalogue, observed.catalogue]);
  const inherited: PartialForm = {
    form: {
      ...template?.form,
      passwordsToSpray: Array.isArray(templatePasswords) ? templatePasswords : undefined,
    },
    unknown: [
      ...(template?.unknown ?? []),
      ...(typeof templatePasswords === "string" ? ["passwordsToSpray"] : []),
    ],
  };
  const merged = mergePartialForms(inherited, declared, unset);
  const launch = { form: withRiskyFlagsOff(merged.form, rules, catalogue), unknown: merged.unknown };

  const whole = template?.lacksPortal === undefined;
  const judged = whole ? launch : awaitingPortal(launch);
  const time = judgeTime(rules, judged, observed);
  const problems = [
    ...(observed.service?.dialect.unsupported({ ...launch.form, opType: declared.form.opType }) ?? []).map(
      (problem) =>
        problem.field in declared.form
          ? problem
          : { ...problem, fix: `It is the template's. Set ${problem.field}: null to launch without it.` },
    ),
    ...(whole ? launchProblems(launch, declared.form, inherited.form) : contradictions(launch.form)),
    ...breaches(rules, { ...judged, whole, catalogue }),
    ...holdBreaches(rules),
    ...time.problems,
  ];
  const lacksRisks = rules.maxRisk !== undefined && catalogue === undefined;
  if (lacksRisks && !observed.isPreview && problems.length === 0) problems.push(NO_RISKS);
  const warnings = [
    ...time.warnings,
    whole && lateStartWarning(rules, launch),
    whole && openEndWarning(rules, launch, observed.now),
    lacksRisks && observed.isPreview && RISKS_UNCHECKED,
    spraysWithoutPasswords(launch) && NO_PASSWORDS,
  ];
  return { launch, catalogue, problems, warnings: warnings.filter((warning) => typeof warning === "string") };
}

/** A pull request is reviewed by day, so a preview only warns of the hour. A missing run time is wrong at any hour. */
export function judgeTime(rules: Rules, launch: PartialForm, { now, isPreview }: ObservedOp): Judgement {
  const found = timeBreaches(rules, launch, now);
  const ofTheHour = isPreview ? found.filter(({ field }) => field !== "maximumRunTime") : [];
  return {
    problems: found.filter((breach) => !ofTheHour.includes(breach)),
    warnings: ofTheHour.map(
      (breach) => `An apply at this moment would be refused. ${describeProblem(breach)}`,
    ),
  };
}

/** The service's flag names are not known, so any switch with this word in its name counts. */
function spraysWithoutPasswords({ form, unknown }: PartialForm): boolean {
  const sprays = Object.entries(form.featureFlags ?? {}).some(
    ([name, value]) => value === true && /spray/i.test(name),
  );
  return sprays && !isSet(form, "passwordsToSpray") && !unknown.includes("passwordsToSpray");
}
