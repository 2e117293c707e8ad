import type { Template } from "../../../provider/api/templates";
import { explainChange } from "../../../provider/form/change";
import type { Finding } from "../../../provider/form/change/finding";
import { ours, say } from "../../../provider/form/change/phrase";
import { FIELD_NAMES, HELD_FIELDS, rivalsOf, same } from "../../../provider/form/fields";
import type { Catalogue } from "../../../provider/form/flags";
import { lastSeen } from "../../../provider/form/ownership";
import { unknownFlags, without } from "../../../provider/form/parse";
import { flagOf } from "../../../provider/form/patch";
import { hidesReach } from "../../../provider/form/reach";
import type { Draft, Form } from "../../../provider/form/types";
import { type Bag, isBag, tryJson } from "../../../provider/form/values";
import { unpackHeldForm } from "../../../provider/resources/heldForm";
import { SIGNATURE_KEY } from "../../../provider/resources/secrets";
import { finding } from "../report/report";
import { draftIn, visibleText } from "./stored";

/** What the portal has changed in a template since its state was written. */
export function driftFindings(outputs: Bag, live: Template, catalogue: Catalogue | undefined): Finding[] {
  const owned = draftIn(outputs);
  const hidden = owned.unknown.filter((path) => path !== "passwordsToSpray");
  const revealed = reveal(outputs) as Bag;
  const held = unpackHeldForm(visibleText(revealed.__heldForm))?.form;
  // Without the last reply, only the visible declared values can be compared.
  const before = lastSeen(owned.form, held ?? live.form);
  const unseen = held
    ? changedAmong(hidden, lastSeen(draftIn({ ...revealed, secrets: undefined }).form, held), live.form)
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
    findings.push(finding("info", "template-renamed", say`Renamed from ${name} to ${live.name}.`));
  if (held) return findings;
  const level = hidesReach(owned) ? "danger" : "caution";
  const fix = outputs.__heldForm ? "Export with --show-secrets" : "Run pulumi refresh";
  return [
    ...findings,
    finding(
      level,
      "drift-unseen",
      ours(`Only its plain, declared values could be compared. ${fix} to compare the rest.`),
    ),
  ];
}

/** A value with the secrets that `--show-secrets` exported opened, to be compared and never shown. */
function reveal(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(reveal);
  if (!isBag(value)) return value;
  if (SIGNATURE_KEY in value)
    return typeof value.plaintext === "string" ? reveal(tryJson(value.plaintext)) : value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, reveal(member)]));
}

function changedAmong(paths: string[], before: Form, after: Form): string[] {
  return [
    ...HELD_FIELDS.filter((name) => paths.includes(name) && !same(name, before[name], after[name])),
    ...unknownFlags(paths)
      .filter((flag) => flagOf(before, flag) !== flagOf(after, flag))
      .map((flag) => `featureFlags.${flag}`),
  ];
}

/** Says who can undo it: `pulumi up --refresh` restores what the code declares, and nothing else. */
function withOwner(item: Finding, { form, unknown }: Draft): Finding {
  const fields = FIELD_NAMES.filter((name) => name in form || unknown.includes(name));
  const flags = Object.keys(form.featureFlags ?? {}).map((flag) => `featureFlags.${flag}`);
  const paths = new Set([...fields, ...fields.flatMap(rivalsOf), ...flags, ...unknown]);
  const declared = item.fields.every((path) => paths.has(path));
  const owner = declared ? " The code declares this." : " The code does not declare this.";
  return { ...item, message: [...item.message, owner], details: { ...item.details, declared } };
}
