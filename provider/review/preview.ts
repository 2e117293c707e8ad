import { getCatalogue } from "../api/operations/catalogue";
import type { Service } from "../api/service";
import { type Notice, type NoticeCode, parseNotice, repeatOf } from "../common/notice";
import { listed, ours, type Phrase, say, verbatim } from "../common/phrase";
import { printable } from "../common/text";
import { parseUrn } from "../host/contract";
import { mergeCatalogues } from "../model/form/flags";
import type { Remark } from "../model/risk/remark";
import { remark } from "../model/risk/remark";
import { RESOURCE_TYPES } from "../resources/registry";
import { Run } from "../resources/run";
import { Accounts } from "./accounts";
import type { StandingNote } from "./entry";
import { type Assessment, type Entry, toEntry } from "./entry";
import { checkExclusions } from "./exclusions";
import { type GuardrailSides, reviewGuardrails } from "./guardrails";
import { callByName } from "./names";
import type { ReadSteps } from "./step";
import { type PreviewStep, type ReadStep, type ReviewContext, readSteps, type StepReview } from "./step";

const NOT_REACHED: StepReview = {
  remarks: [remark("info", "not-reached", say`Is not reached, as it waits for a resource that is refused.`)],
  warnings: [],
  isRefused: true,
};

export interface ReviewRequest {
  steps: PreviewStep[];
  /** What the provider said during the preview. */
  warnings: string[];
  /** Those that the command has a key for. */
  services: readonly Service[];
  now: number;
  /** Given if the guardrails are to be compared with the base branch's too. */
  config?: GuardrailSides;
}

/** What `up` would do with a preview's steps. */
export async function reviewSteps(request: ReviewRequest): Promise<Assessment> {
  const { services, now } = request;
  const types = RESOURCE_TYPES.map((type) =>
    readSteps(
      type,
      request.steps.filter((step) => step.type === type),
    ),
  );
  const steps = types.flatMap((type) => type.steps);
  const accounts = new Accounts(services);
  const catalogues = await Promise.all(
    services.map((service) => accounts.attempt(() => getCatalogue(service))),
  );
  const catalogue = mergeCatalogues([...catalogues, ...steps.map(({ fromState }) => fromState.catalogue)]);
  const context = { run: recall(steps), accounts, now, catalogue };

  const outcomes = await explainAll(types, context);
  await checkExclusions(outcomes, context);
  const guardrails = reviewGuardrails(steps, outcomes, request.config, context);

  const { entries, warnings, standing } = sortOut(outcomes, request.warnings.map(parseNotice));
  return {
    entries: await callByName([...guardrails.entries, ...entries], accounts),
    unseen: [
      ...guardrails.unseen,
      ...[...outcomes].flatMap(([{ urn }, { unseen = [] }]) => unseen.map((item) => ({ ...item, urn }))),
    ],
    warnings,
    standing,
    notes: notesOn([...outcomes.values()], accounts),
    failures: [...accounts.failures],
  };
}

function actionOf({ action }: ReadStep, remarks: Remark[]): Entry["action"] {
  if (action === "same") return "unchanged";
  const isAdoption = ({ kind }: Remark): boolean => kind.endsWith("-adopted") || kind === "adoption-unseen";
  return action === "create" && remarks.some(isAdoption) ? "adopt" : action;
}

/** These notices are about an unchanged template. Where the review could not make the remark itself, they become one. */
const GRADED = [
  { level: "danger", kind: "guardrail-breach" },
  { level: "caution", kind: "unaccepted" },
] as const;

/** When a change brings one of these about, a remark says so. The notice alone tells of how things already were. */
const CONDITIONS: readonly NoticeCode[] = ["exempt", "runner-unknown", "runner-shared", "pin-kept"];

/**
 * Tells what the change does from what was true before it, and says each thing once.
 * @param printed the notices of the preview
 */
function sortOut(
  outcomes: Map<ReadStep, StepReview>,
  printed: Notice[],
): Pick<Assessment, "entries" | "warnings" | "standing"> {
  const [entries, warnings, standing]: [Entry[], Notice[], StandingNote[]] = [[], [], []];
  const said = new Set<string>();
  const [changed, created] = [new Set<string | undefined>(), new Set<string | undefined>()];
  const keyOf = (resource: string | undefined, what: string): string => JSON.stringify([resource, what]);
  const isStanding = ({ isStanding, level }: Remark): boolean => isStanding === true && level !== "danger";
  for (const [step, { remarks }] of outcomes) {
    const resource = printable(parseUrn(step.urn).name, 80);
    if (step.action !== "same") changed.add(resource);
    if (step.action === "create" || step.action === "replace") created.add(resource);
    for (const { kind } of remarks) said.add(keyOf(resource, kind));
    standing.push(...remarks.filter(isStanding).map(({ kind, message }) => ({ kind, resource, message })));
    const findings = remarks.filter((item) => !isStanding(item));
    if (findings.length > 0) entries.push(toEntry({ ...step, action: actionOf(step, findings) }, findings));
  }

  // A clash is one remark for each Runner, which need not be on the resource that the provider warned about.
  const hasClashes = [...outcomes.values()].some(({ remarks }) =>
    remarks.some(({ kind }) => kind === "runner-shared"),
  );
  const isNews = ({ code }: Notice): boolean =>
    code !== "repeated" && !(hasClashes && code === "runner-shared");
  const printedMessages = new Set(printed.map(({ message }) => message));
  const planned = [...outcomes.values()].flatMap((outcome) => outcome.warnings);
  for (const item of [...printed, ...planned].filter(isNews)) {
    const { code, message } = item;
    const resource = item.resource && printable(item.resource, 80);
    if (said.has(keyOf(resource, code)) || said.has(keyOf(resource, message))) continue;
    said.add(keyOf(resource, message));
    const grade = GRADED.find(({ kind }) => kind === code);
    if (grade) {
      const subject = {
        urn: "",
        name: resource,
        type: "OpTemplate",
        noun: "template",
        action: "unchanged",
      } as const;
      entries.push(toEntry(subject, [remark(grade.level, grade.kind, verbatim(message))]));
    } else if ((CONDITIONS.includes(code) ? created : changed).has(resource)) warnings.push(item);
    else {
      const isShared = printedMessages.has(repeatOf(item).message);
      const others = ours(isShared ? " That holds for other resources too." : "");
      standing.push({ kind: code, resource, message: say`${verbatim(message)}${others}` });
    }
  }
  return { entries, warnings, standing };
}

/** What the provider would have learnt from the resources that stay, and what state says of the others. */
function recall(steps: ReadStep[]): Run {
  const run = new Run();
  for (const { action, urn, id, fromState, runnerUser } of steps) {
    if (id !== undefined && (action === "same" || action === "update")) {
      run.claims.add(urn, id);
      run.runners.keep(urn, runnerUser);
    }
    if (fromState.pentest) run.pentests.push(fromState.pentest);
    if (fromState.template === undefined || id === undefined) continue;
    const known = {
      name: parseUrn(urn).name,
      ...fromState.template,
      isDropped: action === "delete",
      remarks: [],
    };
    run.templates.set(urn, known).set(id.toLowerCase(), known);
  }
  return run;
}

/** In Pulumi's order: each resource after those that it uses, and the deletes last. */
async function explainAll(types: ReadSteps[], context: ReviewContext): Promise<Map<ReadStep, StepReview>> {
  const writes = new Map<ReadStep, StepReview | undefined>();
  const refused = new Set<string>();
  const isBlocked = ({ action, dependencies }: ReadStep): boolean =>
    action !== "same" && dependencies.some((urn) => refused.has(urn));
  for (const { steps } of types) {
    const results = await Promise.all(
      steps.map((step) => (isBlocked(step) ? NOT_REACHED : step.explainWrite(context))),
    );
    for (const [at, step] of steps.entries()) {
      const outcome = results[at];
      writes.set(step, outcome);
      if (outcome?.isRefused) refused.add(step.urn);
      else if (outcome) recordPrediction(step, outcome, context.run);
    }
  }

  const steps = [...writes.keys()];
  const isDeleted = ({ urn, deletedFor = [] }: ReadStep): boolean =>
    !refused.has(urn) || deletedFor.some((other) => refused.has(other));
  const deletes = await Promise.all(
    steps.map((step) => (isDeleted(step) ? step.explainDelete(context) : undefined)),
  );
  const together = new Map(types.flatMap((type) => [...type.explainTogether(context)]));
  const outcomes = new Map<ReadStep, StepReview>();
  for (const [at, step] of steps.entries()) {
    const [write, deletion] = [writes.get(step), deletes[at]];
    const own = (write && deletion ? join(step, write, deletion) : (write ?? deletion)) ?? {
      remarks: [],
      warnings: [],
    };
    outcomes.set(step, { ...own, remarks: [...own.remarks, ...(together.get(step.urn) ?? [])] });
  }
  return outcomes;
}

/** Lets the later steps see what this one will have done. */
function recordPrediction(step: ReadStep, { adopts, prediction, remarks }: StepReview, run: Run): void {
  const { urn, id, deletesLast, skipsDelete } = step;
  // What a replace takes back after its delete is not spared that delete.
  const isDeletedFirst = adopts === id && !deletesLast && !skipsDelete;
  if (adopts && !isDeletedFirst) run.claims.adopt(urn, adopts);
  if (prediction === undefined) return;
  const { uuid } = prediction.after;
  const previous = run.templates.get(urn);
  // A replace leaves the template that it managed as it is.
  if (previous && previous.before?.uuid !== uuid) previous.isDropped = true;
  const known = { name: parseUrn(urn).name, ...prediction, remarks };
  run.templates.set(urn, known);
  if (uuid) run.templates.set(uuid.toLowerCase(), known);
}

/** The two halves of a replace. If the delete comes first and is refused, the create is not reached. */
function join({ deletesLast }: ReadStep, create: StepReview, deletion: StepReview): StepReview {
  if (deletion.isRefused && !deletesLast) return deletion;
  return {
    ...create,
    remarks: [...create.remarks, ...deletion.remarks.filter(({ kind }) => kind !== "no-effect")],
    unseen: [...(create.unseen ?? []), ...(deletion.unseen ?? [])],
    warnings: [...create.warnings, ...deletion.warnings],
    isRefused: deletion.isRefused,
  };
}

function notesOn(outcomes: StepReview[], { services, elsewhere }: Accounts): Phrase[] {
  const notes: Phrase[] = [];
  const consequence =
    "templates are taken as state last saw them, and a flag that state does not list has an unknown risk";
  if (outcomes.some(({ unseen }) => unseen?.some(({ why }) => why === "unread"))) {
    if (services.length === 0)
      notes.push(
        ours(
          `The service was not asked, so ${consequence}. Set PENTEST_BASE_URL and a Read-only PENTEST_API_KEY to see more.`,
        ),
      );
    else if (elsewhere.size > 0)
      notes.push(
        say`No key is for ${listed([...elsewhere])}, so there ${ours(consequence)}. Add it with --connection.`,
      );
    if (services.some(({ dialect }) => !dialect.can("readTemplates")))
      notes.push(ours(`This service cannot read templates, so ${consequence}.`));
  }
  if (outcomes.some(({ isRefused }) => isRefused))
    notes.push(ours("up stops at a refusal, so it may make only some of the other changes."));
  return notes;
}
