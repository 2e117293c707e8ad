import { sessionUser } from "../../api/operations/account";
import { getCatalogue } from "../../api/operations/catalogue";
import { findTemplate, type Template, updateTemplate } from "../../api/operations/templates";
import type { Service } from "../../api/service";
import { toWire } from "../../api/wire/form";
import { PentestError } from "../../common/error";
import { describeProblem, type Problem, refuse } from "../../common/problem";
import { listSome, printable, quote } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { PartialFailure } from "../../host/lifecycle";
import { secretFieldsOf, secretTexts } from "../../host/secrets";
import { pickForm } from "../../model/form/fields";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { lacksScope, opTypeOf } from "../../model/form/opTypes";
import { drifted, lastSeen, settle } from "../../model/form/ownership";
import { applyPatch, differences, flagOf, type Patch, planPatch, removedFlags } from "../../model/form/patch";
import { contradictions, misplacedFields, missingFields, unlimitedByAccident } from "../../model/form/rules";
import type { Form } from "../../model/form/types";
import { FORMAT_VERSION } from "../state";
import { packRemoteForm, unpackRemoteForm } from "./packedForm";
import { LAST_SCOPE, NOT_WRITTEN, notFound, wrongName } from "./problems";
import { givenIn, type TemplateInputs, type TemplateState, toOutputs } from "./state";

/** Brings an existing template in line with the code, in at most one call. Without `old`, it is an adoption. */
export async function reconcile(
  service: Service,
  uuid: string,
  inputs: TemplateInputs,
  old?: TemplateState,
): Promise<TemplateState> {
  const { companyName } = await sessionUser(service);
  const declared = pickForm(inputs);
  const owned = pickForm(old ?? {});
  const secretFields = secretFieldsOf(inputs.secrets);
  const current = await readFirst(service, uuid, inputs);
  const known = current ?? (old && lastReply(old));
  const patch = planPatch({
    desired: declared,
    prior: owned,
    remote: known?.form,
    stale: current === undefined,
  });
  const isEmpty = Object.keys(patch).length === 0;

  if (old && current) refuseUnseenEdits(patch, lastSeen(owned, lastReply(old)?.form ?? {}), current.form);
  if (old && !current && isEmpty && old.connection.baseUrl !== service.baseUrl) {
    throw new PentestError(
      `connection.baseUrl: ${service.baseUrl} cannot be asked whether it has this template. ` +
        `If it does, adopt it there with \`pulumi up --replace '${printable(inputs.declaredAs)}'\`.`,
    );
  }
  refuse(
    NOT_WRITTEN,
    [...service.dialect.unsupported(patch), ...newProblems(patch, declared, known?.form)],
    secretFields,
  );

  let reply = known;
  if (!isEmpty) {
    const wire = toWire(patch, service.dialect, await catalogueFor(service, patch, known?.catalogue));
    reply = await updateTemplate(service, uuid, wire, secretTexts(declared, secretFields));
  }
  const state = record({ uuid, companyName, inputs, old, patch, reply });
  warnOfLeftovers(service, state, owned, reply?.form);
  return state;
}

async function readFirst(
  service: Service,
  uuid: string,
  inputs: TemplateInputs,
): Promise<Template | undefined> {
  if (!service.dialect.can("readTemplates")) return undefined;
  const template = await findTemplate(service, uuid);
  const isMisnamed = template?.name !== undefined && (inputs.templateName ?? template.name) !== template.name;
  const problems =
    template === undefined
      ? [notFound("uuid", uuid, service)]
      : isMisnamed
        ? [wrongName(template.name ?? "")]
        : [];
  refuse(NOT_WRITTEN, problems);
  return template;
}

function lastReply({ uuid, templateName, __heldForm }: TemplateState): Template | undefined {
  const remote = unpackRemoteForm(__heldForm);
  return remote && { uuid, name: templateName ?? undefined, ...remote };
}

function refuseUnseenEdits(patch: Patch, seen: Form, remote: Form): void {
  const edited = differences(seen, remote, patch);
  const cause = "was changed in the portal since state last saw it, and this update would overwrite that";
  refuse(
    NOT_WRITTEN,
    edited.map((field) => ({
      field,
      cause,
      fix: "Run `pulumi refresh`, review the difference, and try again.",
    })),
  );
}

/** The rules that the patch would break. What was already wrong in the portal is not ours to refuse. */
function newProblems(patch: Patch, declared: Form, remote: Form | undefined): Problem[] {
  if (remote === undefined) return [];
  const after = {
    form: { ...applyPatch(remote, patch), intelligentScope: declared.intelligentScope },
    unknown: [],
  };
  // Undeclared leftovers of another op type are the portal's, and the service ignores them.
  const judge = (form: Form, ours: Form): Problem[] => [
    ...contradictions(form),
    ...missingFields({ form, unknown: [] }),
    ...misplacedFields(ours, opTypeOf(form)),
  ];
  const existing = judge(remote, remote).map((problem) => describeProblem(problem));
  const broken = judge(after.form, declared).filter(
    (problem) => !existing.includes(describeProblem(problem)),
  );
  const cause =
    patch.opType === undefined
      ? LAST_SCOPE
      : "is not set, so with this op type a pentest would spread without limit";
  return lacksScope(remote) ? broken : [...broken, ...unlimitedByAccident(after, cause)];
}

/** A whole number goes as `float_value` if the flag is a float, which only the service can say. */
export async function catalogueFor(
  service: Service,
  patch: Patch,
  own?: Catalogue,
): Promise<Catalogue | undefined> {
  const isUntyped = ([name, value]: [string, unknown]): boolean =>
    typeof value === "number" && !own?.[name]?.type;
  return Object.entries(patch.featureFlags ?? {}).some(isUntyped)
    ? mergeCatalogues([own, await getCatalogue(service)])
    : own;
}

export interface Write {
  uuid: string;
  companyName: string | undefined;
  inputs: TemplateInputs;
  old?: TemplateState;
  patch: Patch;
  reply: Template | undefined;
}

/** The state after a write. Throws, with that state, if the reply lacks something that was sent. */
export function record({ uuid, companyName, inputs, old, patch, reply }: Write): TemplateState {
  const { prior: owned, notTaken } = settle(pickForm(inputs), patch, reply?.form ?? {});
  const state: TemplateState = {
    formatVersion: FORMAT_VERSION,
    uuid,
    templateName: reply?.name ?? inputs.templateName ?? null,
    given: givenIn(inputs),
    declaredAs: inputs.declaredAs,
    connection: { ...inputs.connection, baseUrl: inputs.connection.baseUrl ?? "" },
    companyName,
    secrets: inputs.secrets,
    ...owned,
    __heldForm: reply ? packRemoteForm(reply) : null,
  };
  if (notTaken.length === 0) return state;
  const lines = notTaken.map(
    (path) =>
      `  ${printable(path)}: the service accepted the call but did not take this value. Change it in the portal and run \`pulumi refresh\`, or declare what the service holds.`,
  );
  // A secret that could not be cleared is still in state, so it is still a secret.
  const secrets = (old?.secrets || inputs.secrets) && { ...inputs.secrets, ...old?.secrets };
  throw new PartialFailure(
    ["The template was only partly written.", ...lines].join("\n"),
    uuid,
    toOutputs({ ...state, secrets }),
  );
}

function warnOfLeftovers(
  service: Service,
  state: TemplateState,
  before: Form,
  remote: Form | undefined,
): void {
  const name = quote(parseUrn(state.declaredAs).name);
  const list = (items: string[]): string => listSome(items.map((item) => printable(item)));
  const owned = pickForm(state);
  const left = removedFlags(owned, before).filter((flag) => typeof flagOf(before, flag) !== "boolean");
  if (left.length > 0) {
    service.runtime.warn(
      `${name}: ${list(left)} is no longer declared, and keeps its value in the portal, as only a switch can be turned off.`,
    );
  }
  const edited = remote ? drifted(owned, remote) : [];
  if (edited.length > 0) {
    const advice = service.dialect.can("readTemplates")
      ? "Run `pulumi refresh` to review that."
      : "Compare the portal with the code.";
    service.runtime.warn(
      `${name}: the portal has changed ${list(edited)}, which this update left alone. ${advice}`,
    );
  }
}
