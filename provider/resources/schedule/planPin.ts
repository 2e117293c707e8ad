/** The form that a schedule would pin, and what speaks against it. */

import type { Problem } from "../../common/problem";
import { listSome, printable } from "../../common/text";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { awaitingPortal, launchProblems } from "../../model/form/launchForm";
import { lacksRunner } from "../../model/form/opTypes";
import { undeclaredWidening } from "../../model/form/ownership";
import { besidePortal, isWhole, withoutPasswords } from "../../model/form/partial";
import type { Form, PartialForm } from "../../model/form/types";
import { id } from "../../model/form/valueTypes";
import { type Breach, breaches, type Rules } from "../../model/guardrails";
import { asLaunched, type Cron, ceilingOf, narrow, windowBreaches } from "../../model/schedule";
import type { LinkedTemplate } from "../template/link";
import type { ObservedSchedule } from "./observe";
import { lastPinOf, type ScheduleInputs, type ScheduleState } from "./state";

export interface Pin extends PartialForm {
  catalogue?: Catalogue;
  /** Where the template goes further. */
  kept: string[];
  /** What the code alone would allow. Absent where hidden values leave only the template to go by. */
  ceiling?: Form;
  /** Without the service, what the portal owns is missing. It may yet supply a value, or add an exclusion. */
  isPartial: boolean;
  /** The portal has made the template into something that no pin can hold. */
  obstacle?: Problem;
  /** What the code must put right. */
  problems: Problem[];
}

const ALL_ASSETS: Problem = {
  field: "template",
  cause: "covers all authorized assets, which a schedule cannot pin",
  fix: "Turn that off in the portal.",
};

const NO_RUNNER: Problem = {
  field: "template",
  cause: "has no Runner, and nobody will be there to start a scheduled internal pentest",
  fix: "Set runnerUuid on the template.",
};

export function hasPinOf(prior: ScheduleState | undefined, inputs: ScheduleInputs): boolean {
  return prior?.__pin !== undefined && id.key(prior.template ?? "") === id.key(inputs.template ?? "");
}

export function planPin(
  inputs: ScheduleInputs,
  prior: ScheduleState | undefined,
  template: LinkedTemplate,
  observed: ObservedSchedule,
): Pin {
  const isFirst = !hasPinOf(prior, inputs);
  const [code, last] = [template.declared, isFirst ? undefined : lastPinOf(prior)];
  const catalogue = mergeCatalogues([template.catalogue, observed.catalogue]) ?? last?.catalogue;
  const isPartial = !isWhole(template);
  if (code === undefined || (!isFirst && last === undefined)) {
    const estimate = { form: asLaunched(template.form), unknown: withoutPasswords(template.unknown) };
    return { ...estimate, catalogue, kept: [], isPartial: true, problems: [] };
  }

  const ceiling = ceilingOf(code, last ?? { form: template.form, code: {} });
  // A review leaves a template's former secrets out of its form.
  const remote = isPartial || withoutPasswords(template.unknown).length > 0 ? ceiling : template.form;
  const { form, kept, emptied } = narrow(ceiling, remote, catalogue);
  const obstacle = template.form.allAuthorizedAssets ? ALL_ASSETS : emptied && nothingLeft(emptied);
  const pin = { form: emptied ? ceiling : form, unknown: [] };
  const undeclared = isFirst
    ? [
        ...undeclaredWidening({ form: code, unknown: [] }, { form: remote, catalogue: catalogue ?? {} }),
        ...kept,
      ]
    : [];
  const problems = [
    ...(undeclared.length > 0 ? [notDeclared(undeclared)] : []),
    // What attacks must be declared in code, so these need no look at the portal.
    ...launchProblems(pin, {}, pin.form),
    ...(lacksRunner(form) ? [NO_RUNNER] : []),
    ...(observed.service?.dialect.unsupported(form) ?? []),
  ];
  return { ...pin, catalogue, kept, ceiling, isPartial, obstacle, problems };
}

/** Every breach of the guardrails but the freezes, which cron cannot skip. */
export function judgePin(rules: Rules, pin: Pin, cron: Cron | undefined, now: number): Breach[] {
  const { isPartial, catalogue } = pin;
  const judged = awaitingPortal(isPartial ? besidePortal(pin) : pin);
  // Neither an exclusion nor a run time matters to a pause that keeps to windows without a scope.
  const isPlain = cron?.pause !== undefined && !rules.windows?.some(({ scope }) => scope);
  return [
    ...breaches(rules, { ...judged, catalogue }),
    ...(cron ? windowBreaches(rules, cron, isPlain ? pin : judged, now) : []),
  ];
}

export function describePaths(paths: readonly string[]): string {
  return listSome([...new Set(paths)].map((path) => printable(path)));
}

function notDeclared(paths: string[]): Problem {
  return {
    field: "template",
    cause: `has values of ${describePaths(paths)} in the portal that its code does not declare, and a schedule attacks only what was reviewed`,
    fix: "Declare them on the OpTemplate, or undo them.",
  };
}

function nothingLeft(field: string): Problem {
  return {
    field: "template",
    cause: `has nothing left in the portal of the ${field} that the code declares`,
    fix: "Declare what the portal has, or restore it with `pulumi up --refresh`.",
  };
}
