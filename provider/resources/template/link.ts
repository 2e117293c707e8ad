/** How another resource names a template, and finds what it holds. */

import * as z from "zod";
import type { Service } from "../../api/service";
import type { Problem } from "../../common/problem";
import { canonicalJson, hasUnknown, type JsonObject, tryJson, UNKNOWN } from "../../common/values";
import { ignoredPaths } from "../../host/context";
import type { TemplateHandover } from "../../host/contract";
import { isHidden, readDeclared, visible } from "../../host/hidden";
import { pickForm } from "../../model/form/fields";
import { REMOTE_FIELDS, SCOPE_CHOICES } from "../../model/form/fieldTable";
import type { RemoteForm } from "../../model/form/flags";
import { parseForm } from "../../model/form/parse";
import { hiding, unknownAs } from "../../model/form/partial";
import type { Form } from "../../model/form/types";
import * as valueTypes from "../../model/form/valueTypes";
import type { AcceptedForm } from "../../model/risk/accepted";
import type { Remark } from "../../model/risk/remark";
import type { Check } from "../check";
import type { PredictedTemplate } from "../explanation";
import type { Source } from "../source";
import { readTemplate } from "./observe";
import { unpackRemoteForm } from "./packedForm";
import { notFound } from "./problems";
import { unpackAccepted } from "./state";

const TEMPLATE = { ...valueTypes.id, expected: "an OpTemplate or a template's UUID" };

/** The inputs that name a template. All of them come from the program, and none from the service. */
export const linkSchema = z.object({
  /** Its uuid. */
  template: z.string().optional(),
  /** Set if it is an `OpTemplate` of the same program, as are the next two. */
  templateUrn: z.string().optional(),
  /** It has a secret field, so all that comes from it is secret. */
  templateSealed: z.union([z.literal(true), z.string()]).optional(),
  /**
   * The JSON of its declared fields but passwords, if it is not sealed. The underscores keep it out of
   * Pulumi's diffs. It is for a review: `check` and `apply` have all the fields in `Run.handovers`.
   */
  __templateForm: z.string().optional(),
});

export type Link = z.infer<typeof linkSchema> & { declaredAs: string };

/** A template as a launch finds it. */
export interface LinkedTemplate extends PredictedTemplate {
  /** Its name in the portal, if the service was asked. */
  name?: string;
  /** What the same review says of it. */
  remarks?: Remark[];
}

/** Checks the input `template`, and gives the members of `linkSchema`. */
export function checkLink(check: Check): JsonObject {
  const template = check.input("template", TEMPLATE);
  const { urn, template: handover } = check.context;
  // It may turn out to be a template of this program, and a saved plan must allow for that.
  if (template === UNKNOWN && handover === undefined)
    return { template, templateUrn: UNKNOWN, templateSealed: UNKNOWN, __templateForm: UNKNOWN };
  if (template === undefined || handover === undefined) return { template };
  if (
    check.isNew &&
    !hasUnknown([template, handover.uuid]) &&
    valueTypes.id.key(handover.uuid) !== valueTypes.id.key(template)
  )
    check.add([
      {
        field: "template",
        cause: "is held at another template by ignoreChanges",
        fix: "Remove it from ignoreChanges.",
      },
    ]);
  check.run.handovers.set(urn, handover);
  // Nothing says which of its fields are secret, so no message quotes any.
  if (handover.isSealed) check.withhold();
  const named = { template, templateUrn: check.request.news.templateUrn };
  if (handover.isSealed) return { ...named, templateSealed: true };
  if (handover.lastReply === UNKNOWN) return { ...named, templateSealed: UNKNOWN, __templateForm: UNKNOWN };
  return { ...named, __templateForm: declaredJson(handover) };
}

/** A value for `__templateForm`. */
export function declaredJson({ declared }: TemplateHandover): string {
  const { form, unknown } = parseForm({ ...declared, passwordsToSpray: undefined });
  return unknown.length > 0 ? UNKNOWN : canonicalJson(form);
}

/** The opposite of `declaredJson`, unless the value is hidden. */
export function declaredForm(json: string | undefined): Form | undefined {
  return json === undefined || isHidden(json) ? undefined : readDeclared(tryJson(json) as JsonObject).form;
}

/** The template as it is at this moment or, in a review, as the steps before will have left it. */
export async function observeLink(source: Source, link: Link): Promise<LinkedTemplate | Problem> {
  const { run } = source;
  const known =
    run.templates.get(link.templateUrn ?? "") ?? run.templates.get(link.template?.toLowerCase() ?? "");
  if (known?.after) return { ...known.after, remarks: known.remarks };

  const handover = run.handovers.get(link.declaredAs);
  const declared = declaredForm(handover ? declaredJson(handover) : link.__templateForm);
  const fallback = { ...(known?.before ?? fromCode(link, declared)), declared };
  const uuid = visible(link.template);
  const isChanging = handover?.lastReply === UNKNOWN;
  // Without the template's own step, a review cannot tell which of its fields it must not show.
  const isSealed = source.phase === "review" && link.templateSealed !== undefined && !known;
  const service = uuid === undefined || isChanging || isSealed ? undefined : await source.service();
  if (uuid === undefined || service === undefined) return fallback;

  const remote = await readRemote(source, service, uuid, handover?.lastReply);
  if (remote === undefined) return source.phase === "review" ? fallback : UNREADABLE;
  if ("cause" in remote) return remote;
  const unknown = known?.secrets ?? [];
  const intelligentScope = handover?.declared.intelligentScope === true || fallback.form.intelligentScope;
  const held = hiding(pickForm({ ...remote.form, intelligentScope }), unknown);
  const accepted = handover ? acceptanceIn(handover) : known?.before?.accepted;
  return { ...held, uuid, name: remote.name, catalogue: remote.catalogue, declared, accepted };
}

function acceptanceIn({ lastReply, accepted, ignoreChanges }: TemplateHandover): AcceptedForm | undefined {
  const held = unpackRemoteForm(lastReply);
  // An output that state lacks is unknown in a preview.
  return held && { form: unpackAccepted(held.form, visible(accepted)), ignored: ignoredPaths(ignoreChanges) };
}

const UNREADABLE: Problem = {
  field: "template",
  cause: "cannot be read from this service, which shows a template only in reply to a write",
  fix: "Pass an OpTemplate that has this uuid and declares at least one field.",
};

async function readRemote(
  source: Source,
  service: Service,
  uuid: string,
  lastReply: string | null | undefined,
): Promise<(RemoteForm & { name?: string }) | Problem | undefined> {
  if (!service.dialect.can("readTemplates")) return unpackRemoteForm(lastReply);
  return (await readTemplate(source, service, uuid)) ?? notFound("template", uuid, service.baseUrl);
}

/** The template as far as its code says, which is all that a preview without a key has. */
function fromCode(
  { template, templateSealed, __templateForm: json }: Link,
  form: Form | undefined,
): PredictedTemplate {
  const uuid = visible(template);
  if (form === undefined) {
    const why = templateSealed === true ? "secret" : hasUnknown([template, json]) ? "unknown" : "unread";
    return { uuid, form: {}, unknown: unknownAs(why, REMOTE_FIELDS), rest: why };
  }
  const hasScope = SCOPE_CHOICES.some((name) => name in form);
  return { uuid, form, unknown: unknownAs("unread", hasScope ? [] : ["opParamMaxScope"]), rest: "unread" };
}
