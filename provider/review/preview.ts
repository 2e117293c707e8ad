import { getCatalogue } from "../api/operations/catalogue";
import type { Service } from "../api/service";
import { listed, ours, type Phrase, say } from "../common/phrase";
import { parseUrn } from "../host/contract";
import { mergeCatalogues } from "../model/form/flags";
import { remark } from "../model/risk/remark";
import { RESOURCE_TYPES } from "../resources/registry";
import { Run } from "../resources/run";
import { Accounts } from "./accounts";
import { type Assessment, type Entry, toEntry } from "./entry";
import { checkExclusions } from "./exclusions";
import { type GuardrailSides, judgeByBase } from "./guardrails";
import { callByName } from "./names";
import { type Outcome, type PreviewStep, type ReadStep, readStep, type Scene } from "./step";

const NOT_REACHED: Outcome = {
  remarks: [remark("info", "not-reached", say`Is not reached, as it waits for a resource that is refused.`)],
  warnings: [],
  isRefused: true,
};

/**
 * What `up` would do with these steps.
 * @param services those that the command has a key for
 * @param guardrails given if they are to be compared with the base branch's
 */
export async function reviewSteps(
  previewSteps: PreviewStep[],
  services: readonly Service[],
  now: number,
  guardrails?: GuardrailSides,
): Promise<Assessment> {
  const steps = previewSteps.map(readStep);
  const accounts = new Accounts(services);
  const catalogues = await Promise.all(
    services.map((service) => accounts.attempt(() => getCatalogue(service))),
  );
  const catalogue = mergeCatalogues([
    ...catalogues,
    ...steps.map(({ recollection }) => recollection.catalogue),
  ]);
  const scene = { run: recall(steps), accounts, now, catalogue };

  const outcomes = await explainAll(steps, scene);
  await checkExclusions(outcomes, scene);
  const base = guardrails && judgeByBase(steps, outcomes, guardrails, scene);
  const entries = [...outcomes].map(([step, outcome]): Entry => {
    const action = step.action === "create" && outcome.remarks.some(isAdoption) ? "adopt" : step.action;
    return toEntry({ ...step, action: action === "same" ? "update" : action }, outcome.remarks);
  });
  return {
    entries: await callByName([...(base?.entries ?? []), ...entries], accounts),
    unseen: [
      ...(base?.unseen ?? []),
      ...[...outcomes].flatMap(([{ urn }, { unseen = [] }]) => unseen.map((item) => ({ ...item, urn }))),
    ],
    warnings: [...outcomes.values()].flatMap(({ warnings }) => warnings),
    notes: notesOn([...outcomes.values()], accounts),
    failures: [...accounts.failures],
  };
}

/** What the provider would have learnt from the resources that stay, and what state says of the others. */
function recall(steps: ReadStep[]): Run {
  const run = new Run();
  for (const { action, urn, id, recollection } of steps) {
    if (id !== undefined && (action === "same" || action === "update")) run.claim(urn, id);
    if (recollection.pentest) run.pentests.push(recollection.pentest);
    if (recollection.template === undefined || id === undefined) continue;
    const known = {
      name: parseUrn(urn).name,
      before: recollection.template,
      isDropped: action === "delete",
      remarks: [],
    };
    run.templates.set(urn, known).set(id.toLowerCase(), known);
  }
  return run;
}

/** In Pulumi's order: each resource after those that it uses, and the deletes last. */
async function explainAll(steps: ReadStep[], scene: Scene): Promise<Map<ReadStep, Outcome>> {
  const outcomes = new Map<ReadStep, Outcome>();
  const refused = new Set<string>();
  for (const type of RESOURCE_TYPES) {
    const wave = steps.filter((step) => step.type === type);
    const isBlocked = ({ action, dependencies }: ReadStep): boolean =>
      action !== "same" && dependencies.some((urn) => refused.has(urn));
    const results = await Promise.all(
      wave.map((step) => (isBlocked(step) ? NOT_REACHED : step.explainWrite(scene))),
    );
    for (const [at, step] of wave.entries()) {
      const outcome = results[at];
      if (outcome === undefined) continue;
      outcomes.set(step, outcome);
      if (outcome.isRefused) refused.add(step.urn);
      else foresee(step.urn, outcome, scene.run);
    }
  }
  const deletes = await Promise.all(
    steps.map((step) => (refused.has(step.urn) ? undefined : step.explainDelete(scene))),
  );
  for (const [at, step] of steps.entries()) {
    const [write, deletion] = [outcomes.get(step), deletes[at]];
    if (deletion) outcomes.set(step, write ? join(write, deletion) : deletion);
  }
  return new Map(
    steps.flatMap((step) => (outcomes.has(step) ? [[step, outcomes.get(step) as Outcome]] : [])),
  );
}

/** Lets the later steps see what this one will have done. */
function foresee(urn: string, { adopts, template, remarks }: Outcome, run: Run): void {
  if (adopts) run.claim(urn, adopts);
  if (template === undefined) return;
  const previous = run.templates.get(urn);
  // A replace leaves the template that it managed as it is.
  if (previous && previous.before?.uuid !== template.after.uuid) previous.isDropped = true;
  const known = { name: parseUrn(urn).name, ...template, remarks };
  run.templates.set(urn, known);
  if (template.after.uuid) run.templates.set(template.after.uuid.toLowerCase(), known);
}

/** The two halves of a replace. */
function join(create: Outcome, deletion: Outcome): Outcome {
  return {
    ...create,
    remarks: [...create.remarks, ...deletion.remarks.filter(({ kind }) => kind !== "no-effect")],
    unseen: [...(create.unseen ?? []), ...(deletion.unseen ?? [])],
    warnings: [...create.warnings, ...deletion.warnings],
    isRefused: deletion.isRefused,
  };
}

function isAdoption({ kind }: { kind: string }): boolean {
  return kind.endsWith("-adopted") || kind === "adoption-unseen";
}

function notesOn(outcomes: Outcome[], { services, elsewhere }: Accounts): Phrase[] {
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
