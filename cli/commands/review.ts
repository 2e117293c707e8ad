import { getCatalogue } from "../../provider/api/operations/catalogue";
import { findCachedTemplate } from "../../provider/api/operations/templateCache";
import type { Service } from "../../provider/api/service";
import { listed, ours, type Phrase, say } from "../../provider/common/phrase";
import { count } from "../../provider/common/text";
import { mergeCatalogues } from "../../provider/model/form/flags";
import { refuseNewerFormat } from "../../provider/resources/state";
import { connectIfPossible } from "../connect";
import { readJsonInput } from "../input";
import type { ExitCode, Io } from "../io";
import { printReport, type ReportOptions } from "../render/report/print";
import type { Entry } from "../render/report/report";
import { handedOver, type LaunchTemplate, reviewOp, templateOf } from "../review/op";
import { readSteps, type Step } from "../review/steps";
import { baseUrlIn, visibleText } from "../review/stored";
import { reviewTemplate, type Sight, targetOf } from "../review/template";

export async function run(io: Io, options: ReportOptions, file?: string): Promise<ExitCode> {
  const { steps, otherChanges } = readSteps(await readJsonInput(io, file, "pulumi preview --json"));
  for (const { old } of steps) refuseNewerFormat(old.outputs);
  const writes = steps.filter(({ action }) => action !== "same" && action !== "delete");
  const service = writes.length > 0 ? await connectIfPossible(io, options) : undefined;
  const notes = blindSpots(writes, service);
  if (otherChanges > 0)
    notes.push(ours(`Not reviewed: changes to ${count(otherChanges, "resource")} of other providers.`));
  return printReport(io, { command: "review", entries: await reviewSteps(steps, service), notes }, options);
}

async function reviewSteps(steps: Step[], service: Service | undefined): Promise<Entry[]> {
  const catalogue = mergeCatalogues([
    service && (await getCatalogue(service)),
    ...steps.map((step) => (step.old.remote ?? handedOver(step))?.catalogue),
  ]);
  const read = async (step: Step, uuid: string | undefined): Promise<Sight["live"]> =>
    uuid && service?.dialect.can("readTemplates") && isAt(service, step)
      ? (await findCachedTemplate(service, uuid)).template
      : undefined;

  const entries: Entry[] = [];
  const templates = new Map<unknown, LaunchTemplate>();
  for (const step of steps.filter(({ kind }) => kind === "OpTemplate")) {
    const { entry, result } = reviewTemplate(step, { live: await read(step, targetOf(step)), catalogue });
    if (step.action !== "same") entries.push(entry);
    if (result === undefined) continue;
    const template = { ...result, reported: step.action === "same" ? [] : entry.findings };
    templates.set(step.urn, template).set(targetOf(step)?.toLowerCase() ?? step.urn, template);
  }
  for (const step of steps.filter(({ kind, action }) => kind === "Op" && action !== "same")) {
    const uuid = visibleText(step.inputs.template);
    const template =
      step.inputs.template === undefined || step.action === "update"
        ? undefined
        : (templates.get(step.inputs.templateUrn) ??
          templates.get(uuid?.toLowerCase()) ??
          templateOf(step, (await read(step, uuid))?.form));
    entries.push(reviewOp(step, template, catalogue));
  }
  return entries;
}

function isAt(service: Service, { inputs }: Step): boolean {
  return (baseUrlIn(inputs) ?? service.baseUrl) === service.baseUrl;
}

function blindSpots(writes: Step[], service: Service | undefined): Phrase[] {
  if (writes.length === 0) return [];
  const consequence =
    "templates are taken as state last saw them, and a flag that state does not list has an unknown risk";
  if (service === undefined)
    return [
      ours(
        `The service was not asked, so ${consequence}. Set PENTEST_BASE_URL and a Read-only PENTEST_API_KEY to see more.`,
      ),
    ];
  if (!service.dialect.can("readTemplates"))
    return [ours(`This service cannot read templates, so ${consequence}.`)];
  const elsewhere = new Set(
    writes.filter((step) => !isAt(service, step)).map(({ inputs }) => baseUrlIn(inputs)),
  );
  return elsewhere.size === 0
    ? []
    : [say`The key is not sent to ${listed([...elsewhere])}, so there ${ours(consequence)}.`];
}
