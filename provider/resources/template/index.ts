import { findCachedTemplate } from "../../api/operations/templateCache";
import type { Services } from "../../api/service";
import { refuse } from "../../common/problem";
import { printable, quote } from "../../common/text";
import { canonicalJson, hasUnknown, type JsonObject } from "../../common/values";
import { parseUrn } from "../../host/contract";
import type { Lifecycle } from "../../host/lifecycle";
import { pickForm } from "../../model/form/fields";
import { observe } from "../../model/form/ownership";
import { sameDeclaration } from "../../model/form/patch";
import { id as idKind } from "../../model/form/valueTypes";
import { confirmGone } from "../account";
import { sameConnection, withoutForm } from "../state";
import { checkTemplate } from "./check";
import { Claims } from "./claims";
import { createTemplate } from "./create";
import { packRemoteForm } from "./packedForm";
import { NOT_WRITTEN } from "./problems";
import { givenIn, openTemplateState, type TemplateInputs, toInputs, toOutputs } from "./state";
import { reconcile } from "./write";

const asInputs = (checked: JsonObject): TemplateInputs => checked as unknown as TemplateInputs;

export function templateLifecycle(services: Services): Lifecycle {
  const claims = new Claims();
  const { warn } = services.runtime;
  return {
    check: (olds, news) => checkTemplate(services, claims, olds, news),

    async diff(id, olds, news) {
      const old = openTemplateState(olds);
      const inputs = asInputs(news);
      if (inputs.uuid !== undefined && idKind.key(inputs.uuid) !== idKind.key(id))
        return { changes: true, replaces: ["uuid"] };
      // Only here is the uuid of a created template known.
      refuse(NOT_WRITTEN, claims.claim(inputs.declaredAs, "uuid", id));
      const isSame =
        !hasUnknown(news) &&
        sameDeclaration(pickForm(old), pickForm(inputs)) &&
        sameConnection(old.connection, inputs.connection) &&
        (inputs.templateName ?? old.templateName) === old.templateName &&
        canonicalJson([inputs.declaredAs, inputs.secrets, givenIn(inputs)]) ===
          canonicalJson([old.declaredAs, old.secrets, old.given]);
      return { changes: !isSame };
    },

    async create(news) {
      const inputs = asInputs(news);
      const service = await services.open(inputs.connection);
      const state = await (inputs.uuid === undefined
        ? createTemplate(service, claims, inputs)
        : reconcile(service, inputs.uuid, inputs));
      return { id: state.uuid, outs: toOutputs(state) };
    },

    async update(id, olds, news) {
      const inputs = asInputs(news);
      const old = openTemplateState(olds);
      return { outs: toOutputs(await reconcile(await services.open(inputs.connection), id, inputs, old)) };
    },

    async read(id, stored) {
      const old = openTemplateState(stored);
      const service = await services.open(old.connection);
      if (!service.dialect.can("readTemplates")) {
        warn("This service cannot read templates, so refresh keeps their state and finds no drift.");
        return { id, props: toOutputs(old) };
      }
      const { template, companyName } = await findCachedTemplate(service, id);
      if (template === undefined) {
        await confirmGone(service, "template", id, old.companyName);
        return {};
      }
      const state = {
        ...withoutForm(old),
        ...observe(pickForm(old), template.form),
        templateName: template.name ?? old.templateName,
        companyName,
        __heldForm: packRemoteForm(template),
      };
      return { id, props: toOutputs(state), inputs: toInputs(state) };
    },

    async delete(id, stored) {
      const { name } = parseUrn(openTemplateState(stored).declaredAs);
      warn(
        `${quote(name)} no longer manages the template ${printable(id)}. It remains in the portal, as no operation deletes one.`,
      );
    },
  };
}
