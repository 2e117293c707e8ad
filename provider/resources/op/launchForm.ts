/** The whole form that an `Op` would launch, and what speaks against launching it. */

import { type Notice, notice } from "../../common/notice";
import type { Problem } from "../../common/problem";
import { describeProblem } from "../../common/problem";
import { whyHidden } from "../../host/hidden";
import { isSet } from "../../model/form/fields";
import type { Catalogue } from "../../model/form/flags";
import { mergeCatalogues } from "../../model/form/flags";
import { awaitingPortal, launchProblems, mergePartialForms } from "../../model/form/launchForm";
import { hasPath, isWhole, unknownAs } from "../../model/form/partial";
import { contradictions } from "../../model/form/rules";
import type { PartialForm } from "../../model/form/types";
import type { Rules } from "../../model/guardrails";
import {
  breaches,
  holdBreaches,
  lateStartWarning,
  openEndWarning,
  timeBreaches,
  withRiskyFlagsOff,
} from "../../model/guardrails";
import { WAYS_TO_ACCEPT } from "../../model/risk/accepted";
import { runnerWarnings } from "../../model/schedule";
import { isDryRun } from "../source";
import type { LinkedTemplate } from "../template/link";
import { unacceptedIn } from "../template/prediction";
import { RISKS_UNCHECKED } from "../template/problems";
import type { ObservedOp } from "./observe";
import type { OpInputs } from "./state";
import { secretFieldsAtLaunch } from "./state";

export interface LaunchChecks {
  problems: Problem[];
  warnings: Notice[];
}

export interface LaunchForm extends LaunchChecks {
  /** Under its plain name. */
  launch: PartialForm;
  catalogue?: Catalogue;
}

const NO_RISKS: Problem = {
  field: "featureFlags",
  cause: "cannot be held to the guardrail maxRisk, as no flag risks can be read",
  fix: "Launch from an OpTemplate, whose replies give the risks, or exempt this resource.",
};

const NO_PASSWORDS = notice(
  "no-passwords",
  "Password spraying is on, and the code declares no password. Those that the portal holds cannot be read, so they are not sent. Set passwordsToSpray if you need them.",
);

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
      ...(typeof templatePasswords === "string"
        ? unknownAs(whyHidden(templatePasswords), ["passwordsToSpray"])
        : []),
    ],
    rest: template?.rest,
  };
  const merged = mergePartialForms(inherited, declared, unset);
  // Without a template, nobody has reviewed the flags that the service turns on by default.
  const riskLimit =
    template === undefined && (rules.maxRisk ?? "high") === "high" ? "moderate" : rules.maxRisk;
  // A new template will have a value for each flag, and that may be on.
  const launch =
    merged.rest === "default"
      ? merged
      : { ...merged, form: withRiskyFlagsOff(merged.form, riskLimit, catalogue) };
  const whole = isWhole(launch);
  const judged = awaitingPortal(launch);
  const time = judgeTime(rules, judged, observed);
  const problems = [
    ...(observed.service?.dialect.unsupported({ ...launch.form, opType: declared.form.opType }) ?? []).map(
      (problem) =>
        problem.field in declared.form
          ? problem
          : { ...problem, fix: `It is the template's. Set ${problem.field}: null to launch without it.` },
    ),
    ...(whole ? launchProblems(launch, declared.form, inherited.form) : contradictions(launch.form)),
    ...breaches(rules, { ...judged, catalogue }),
    ...(template ? unacceptedIn(template, declared, unset) : []).map(unaccepted),
    ...holdBreaches(rules),
    ...time.problems,
  ];
  const lacksRisks = rules.maxRisk !== undefined && catalogue === undefined;
  // Where the service has been asked and a template has nothing more to show, a review knows that `up` will lack them too.
  const isSettled =
    observed.phase === "review"
      ? observed.service !== undefined && launch.rest === undefined
      : observed.phase !== "preview";
  if (lacksRisks && isSettled && problems.length === 0) problems.push(NO_RISKS);
  const warnings = [
    ...time.warnings,
    ...runnerWarnings(launch.form, observed.runners, secretFieldsAtLaunch(inputs)),
    whole && lateStartWarning(rules, launch),
    whole && openEndWarning(rules, launch, observed.now),
    lacksRisks && !isSettled && RISKS_UNCHECKED,
    spraysWithoutPasswords(launch) && NO_PASSWORDS,
  ];
  return { launch, catalogue, problems, warnings: warnings.filter((warning) => typeof warning === "object") };
}

/** A pull request is reviewed by day, so a preview only warns of the hour. A missing run time is wrong at any hour. */
export function judgeTime(
  rules: Rules,
  launch: PartialForm,
  { now, phase, queue }: ObservedOp,
): LaunchChecks {
  const found = timeBreaches(rules, launch, now, queue);
  const ofTheHour = isDryRun(phase) ? found.filter(({ field }) => field !== "maximumRunTime") : [];
  return {
    problems: found.filter((breach) => !ofTheHour.includes(breach)),
    warnings: ofTheHour.map((breach) =>
      notice("may-refuse", `An apply at this moment would be refused. ${describeProblem(breach)}`),
    ),
  };
}

function unaccepted(field: string): Problem {
  return {
    field,
    cause: "was made riskier in the portal, and the code has not accepted that",
    fix: WAYS_TO_ACCEPT,
  };
}

/** The service's flag names are not known, so any switch with this word in its name counts. */
function spraysWithoutPasswords({ form, unknown }: PartialForm): boolean {
  const sprays = Object.entries(form.featureFlags ?? {}).some(
    ([name, value]) => value === true && /spray/i.test(name),
  );
  return sprays && !isSet(form, "passwordsToSpray") && !hasPath(unknown, "passwordsToSpray");
}
