/** Works out the form that a schedule would pin, what is wrong with it, and whether the service holds it already. */
import type { PinnedParams, RunParams } from "../../api/wire/params";
import type { Problem } from "../../common/problem";
import { listSome, printable } from "../../common/text";
import { omit } from "../../model/form/fields";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { awaitingPortal, launchProblems } from "../../model/form/launchForm";
import { lacksRunner } from "../../model/form/opTypes";
import { undeclaredWidening } from "../../model/form/ownership";
import { flagPath, fullyKnown, isWhole, without, withoutPasswords } from "../../model/form/partial";
import { applyPatch, differences, flagOf } from "../../model/form/patch";
import type { Form, PartialForm } from "../../model/form/types";
import { id } from "../../model/form/valueTypes";
import { type Breach, breaches, concealed, type Rules } from "../../model/guardrails";
import { asLaunched, ceilingOf, narrow, type Timing, windowBreaches } from "../../model/schedule";
import type { LinkedTemplate } from "../template/link";
import { unacceptedIn } from "../template/prediction";
import type { ObservedSchedule } from "./observe";
import { type HeldSchedule, lastPinOf, type ScheduleInputs, type ScheduleState } from "./state";

export interface Pin extends PartialForm {
  catalogue?: Catalogue;
  /** False if the template's code or the last pin is hidden, so that this is only the template's form. */
  isExact: boolean;
  /** The fields in which the template attacks more than the pin, which keeps its own values. */
  kept: string[];
  /** Set if the template was changed in the portal into something that cannot be pinned. */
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

function hasPinOf(prior: ScheduleState | undefined, inputs: ScheduleInputs): boolean {
  return prior?.__pin !== undefined && id.key(prior.template ?? "") === id.key(inputs.template ?? "");
}

/** The last pin was made from this template, and its code has not changed since. */
export function isPinnedFromSameCode(prior: ScheduleState | undefined, inputs: ScheduleInputs): boolean {
  const { __templateRevision: revision } = inputs;
  return hasPinOf(prior, inputs) && typeof revision === "number" && revision === prior?.__templateRevision;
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
  const unknown = withoutPasswords(template.unknown);
  if (code === undefined || (!isFirst && last === undefined)) {
    const rest = isWhole(template) ? "unread" : template.rest;
    return {
      form: asLaunched(template.form),
      unknown,
      rest,
      catalogue,
      isExact: false,
      kept: [],
      problems: [],
    };
  }
  // Where the portal's side cannot be seen, the last pin is the best that is known of it.
  if (last && !isWhole(template) && isPinnedFromSameCode(prior, inputs))
    return { ...fullyKnown(last.form), catalogue, isExact: true, kept: [], problems: [] };

  const ceiling = ceilingOf(code, last ?? { form: template.form, code: {} });
  // A review leaves a template's former secrets out of its form.
  const remote = !isWhole(template) || unknown.length > 0 ? ceiling : template.form;
  // The flags that a new template leaves to the service's defaults are not known to be off.
  const { form, kept, emptied } = narrow(ceiling, remote, template.rest === "default" ? {} : catalogue);
  const obstacle = template.form.allAuthorizedAssets ? ALL_ASSETS : emptied && nothingLeft(emptied);
  const pin = fullyKnown(emptied ? ceiling : form);
  const undeclared = isFirst
    ? [
        ...undeclaredWidening(fullyKnown(code), { form: remote, catalogue: catalogue ?? {} }),
        ...unacceptedIn(template),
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
  return { ...pin, rest: template.rest, catalogue, isExact: true, kept, obstacle, problems };
}

/** Drops from a form the flags that a new template leaves to the service's defaults, which are not known yet. */
export function comparableTo({ form: pinned, rest }: PartialForm, form: Form): Form {
  if (rest !== "default") return form;
  const left = Object.keys(form.featureFlags ?? {}).filter((name) => flagOf(pinned, name) === undefined);
  return without(form, left.map(flagPath));
}

/** What each run launches: the pin, started paused if the hours need that. */
export function formToLaunch(pin: Form, timing: Pick<Timing, "startsPaused"> | undefined): Form {
  return timing?.startsPaused ? { ...pin, startPaused: true } : pin;
}

/** The pin's breaches of the guardrails. A hold and the freezes are left out, as they refuse no schedule. */
export function findBreaches(rules: Rules, pin: Pin, timing: Timing | undefined, now: number): Breach[] {
  const judged = awaitingPortal(pin);
  // With a pause, and windows without a scope, no exclusion or run time from the portal can change the verdict.
  const ignoresPortalValues = timing?.cron.pause !== undefined && !rules.windows?.some(({ scope }) => scope);
  const launch = { ...(ignoresPortalValues ? pin : judged), form: formToLaunch(pin.form, timing) };
  return [
    ...breaches(rules, { ...judged, catalogue: pin.catalogue }),
    ...(timing ? concealed(rules, windowBreaches(rules, timing.cron, launch, now)) : []),
  ];
}

/** Whether a run holds the wanted pin. A name that either side lacks, as state does, is not compared. */
export function holdsPin(held: RunParams | undefined, wanted: PinnedParams, isFromService = true): boolean {
  if (!held?.isWhole || (wanted.clearsPasswords ?? held.clearsPasswords) !== held.clearsPasswords)
    return false;
  const ignored = isFromService ? [] : ["opName"];
  return (
    (!isFromService || held.templateName === (wanted.templateName ?? held.templateName)) &&
    differences(omit(held.form, ignored), omit(wanted.form, ignored)).length === 0
  );
}

/** What a run action launches. One that is not ours leaves fields to a template, which may be another. */
export function launchedFormOf(
  params: RunParams,
  template: { name?: string; form: Form } | undefined,
): Form | undefined {
  if (params.isWhole || params.templateName === undefined) return params.form;
  return template?.name === params.templateName
    ? asLaunched(applyPatch(template.form, params.form))
    : undefined;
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

/** What the service held when state last saw it. */
export function scheduleInState(state: ScheduleState): HeldSchedule {
  const { cron, stopped, __startsPaused: startsPaused } = state;
  const last = cron.run === undefined ? undefined : lastPinOf(state);
  const params = last && {
    form: formToLaunch(last.form, { startsPaused }),
    isWhole: true,
    clearsPasswords: !state.__sprays,
  };
  return { enabled: !stopped, cron, params, isEmpty: Object.keys(cron).length === 0, misread: [] };
}
