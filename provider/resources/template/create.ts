import { sessionUser } from "../../api/operations/account";
import {
  findTemplate,
  listTemplateNames,
  saveTemplate,
  type TemplateName,
} from "../../api/operations/templates";
import { requireAbility, type Service } from "../../api/service";
import { poll, SEARCH } from "../../api/transport/retry";
import { isUnclear } from "../../api/transport/serviceError";
import { toWire } from "../../api/wire/form";
import { PentestError } from "../../common/error";
import { refuse } from "../../common/problem";
import { listSome, printable } from "../../common/text";
import { secretFieldsOf, secretTexts } from "../../host/secrets";
import { pickForm } from "../../model/form/fields";
import { drifted } from "../../model/form/ownership";
import { planPatch } from "../../model/form/patch";
import type { Claims } from "./claims";
import { NEEDS_UUID, NOT_WRITTEN } from "./problems";
import type { TemplateInputs, TemplateState } from "./state";
import { catalogueFor, reconcile, record } from "./write";

/** Makes a new template, or adopts the one that an interrupted run made. It never overwrites. */
export async function createTemplate(
  service: Service,
  claims: Claims,
  inputs: TemplateInputs,
): Promise<TemplateState> {
  requireAbility(service, "createTemplates", "create a template", NEEDS_UUID);
  const name = inputs.templateName ?? "";
  const namesakes = await findNamesakes(service, name);
  if (namesakes) return adoptNamesake(service, claims, inputs, namesakes);

  const { companyName } = await sessionUser(service);
  const declared = pickForm(inputs);
  const patch = planPatch({ desired: declared, prior: {}, remote: {}, stale: true });
  refuse(NOT_WRITTEN, service.dialect.unsupported(patch));
  const wire = toWire(patch, service.dialect, await catalogueFor(service, patch));
  try {
    const reply = await saveTemplate(
      service,
      name,
      wire,
      secretTexts(declared, secretFieldsOf(inputs.secrets)),
    );
    return record({ uuid: reply.uuid, companyName, inputs, patch, reply });
  } catch (error) {
    if (!isUnclear(error)) throw error;
    const found = await poll(service.runtime, SEARCH, () =>
      findNamesakes(service, name).catch(() => undefined),
    );
    if (found) return adoptNamesake(service, claims, inputs, found);
    throw new PentestError(
      `${error.message} Running again is safe: it adopts the template if it has appeared.`,
    );
  }
}

/** The service may ignore case and spaces when it decides what to overwrite. */
async function findNamesakes(service: Service, name: string): Promise<TemplateName[] | undefined> {
  const fold = (text: string | undefined): string | undefined => text?.trim().toLowerCase();
  const namesakes = (await listTemplateNames(service)).filter((other) => fold(other.name) === fold(name));
  return namesakes.length === 0 ? undefined : namesakes;
}

async function adoptNamesake(
  service: Service,
  claims: Claims,
  inputs: TemplateInputs,
  namesakes: TemplateName[],
): Promise<TemplateState> {
  const [first] = namesakes;
  const template = first && namesakes.length === 1 ? await findTemplate(service, first.uuid) : undefined;
  const differing = template ? drifted(pickForm(inputs), template.form) : [];
  if (template === undefined || template.name !== inputs.templateName || differing.length > 0) {
    const uuids = listSome(namesakes.map(({ uuid }) => printable(uuid)));
    const detail =
      differing.length > 0 ? `, which differs in ${listSome(differing.map((path) => printable(path)))}` : "";
    throw new PentestError(
      `templateName: is already taken by the template ${uuids}${detail}. Nothing was overwritten. Set uuid to adopt it, or choose another templateName.`,
    );
  }
  refuse(NOT_WRITTEN, claims.claim(inputs.declaredAs, "uuid", template.uuid));
  return reconcile(service, template.uuid, inputs);
}
