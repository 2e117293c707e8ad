import type { Template } from "../../provider/api/operations/templates";
import { ours, say } from "../../provider/common/phrase";
import { isObject, type JsonObject, tryJson } from "../../provider/common/values";
import { SIGNATURE_KEY } from "../../provider/host/secrets";
import { conflictsOf, FIELD_NAMES, REMOTE_FIELDS, same } from "../../provider/model/form/fields";
import type { Catalogue } from "../../provider/model/form/flags";
import { lastSeen } from "../../provider/model/form/ownership";
import { unknownFlags, without } from "../../provider/model/form/parse";
import { flagOf } from "../../provider/model/form/patch";
import { hidesReach } from "../../provider/model/form/reach";
import type { Form, PartialForm } from "../../provider/model/form/types";
import { explainChange } from "../../provider/model/risk";
import type { Remark } from "../../provider/model/risk/remark";
import { unpackRemoteForm } from "../../provider/resources/template/packedForm";
import { remark } from "../render/report/report";
import { draftIn, visibleText } from "./stored";

/** What the portal has changed in a template since its state was written. */
export function driftRemarks(
  outputs: JsonObject,
  live: Template,
  catalogue: Catalogue | undefined,
): Remark[] {
  const owned = draftIn(outputs);
  const hidden = owned.unknown.filter((path) => path !== "passwordsToSpray");
  const revealed = reveal(outputs) as JsonObject;
  const remote = unpackRemoteForm(visibleText(revealed.__heldForm))?.form;
  // Without the last reply, only the visible declared values can be compared.
  const before = lastSeen(owned.form, remote ?? live.form);
  const unseen = remote
    ? changedAmong(hidden, lastSeen(draftIn({ ...revealed, secrets: undefined }).form, remote), live.form)
    : [];
  const findings = explainChange({
    before: { form: without(before, hidden), unknown: hidden },
    after: { form: without(live.form, hidden), unknown: hidden },
    unseen,
    catalogue,
    isExistingTemplate: true,
  }).map((item) => withOwner(item, owned));

  const name = visibleText(outputs.templateName);
  if (name !== undefined && live.name !== undefined && live.name !== name)
    findings.push(remark("info", "template-renamed", say`Renamed from ${name} to ${live.name}.`));
  if (remote) return findings;
  const level = hidesReach(owned) ? "danger" : "caution";
  const fix = outputs.__heldForm ? "Export with --show-secrets" : "Run pulumi refresh";
  return [
    ...findings,
    remark(
      level,
      "drift-unseen",
      ours(`Only its plain, declared values could be compared. ${fix} to compare the rest.`),
    ),
  ];
}

/** A value with the secrets that `--show-secrets` exported opened, to be compared and never shown. */
function reveal(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reveal);
  if (!isObject(value)) return value;
  if (SIGNATURE_KEY in value)
    return typeof value.plaintext === "string" ? reveal(tryJson(value.plaintext)) : value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, reveal(member)]));
}

function changedAmong(paths: string[], before: Form, after: Form): string[] {
  return [
    ...REMOTE_FIELDS.filter((name) => paths.includes(name) && !same(name, before[name], after[name])),
    ...unknownFlags(paths)
      .filter((flag) => flagOf(before, flag) !== flagOf(after, flag))
      .map((flag) => `featureFlags.${flag}`),
  ];
}

/** Says who can undo it: `pulumi up --refresh` restores what the code declares, and nothing else. */
function withOwner(item: Remark, { form, unknown }: PartialForm): Remark {
  const fields = FIELD_NAMES.filter((name) => name in form || unknown.includes(name));
  const flags = Object.keys(form.featureFlags ?? {}).map((flag) => `featureFlags.${flag}`);
  const paths = new Set([...fields, ...fields.flatMap(conflictsOf), ...flags, ...unknown]);
  const declared = item.fields.every((path) => paths.has(path));
  const owner = declared ? " The code declares this." : " The code does not declare this.";
  return { ...item, message: [...item.message, owner], details: { ...item.details, declared } };
}
