import { listed, ours, type Phrase, say, slot } from "../../common/phrase";
import { count } from "../../common/text";
import { isObject } from "../../common/values";
import { conflictsOf, FIELDS, isSet, keyOf, same } from "../form/fields";
import { FIELD_NAMES } from "../form/fieldTable";
import { opTypeOf } from "../form/opTypes";
import { hasPath } from "../form/partial";
import { REACH_FIELDS } from "../form/reach";
import type { FieldName, Form } from "../form/types";
import type { Change, Level, Remark, RemarkKind } from "./remark";

const JUDGED_AS_REACH: FieldName[] = REACH_FIELDS.filter((name) => name !== "opType");
const PLAIN_FIELDS = FIELD_NAMES.filter((name) => name !== "featureFlags" && !JUDGED_AS_REACH.includes(name));

type Verdict = [level: Level, kind: RemarkKind, message: Phrase];

/** What changes apart from scopes and flags: the runner, targets, passwords, run times and labels. */
export function fieldRemarks(change: Change): Remark[] {
  return PLAIN_FIELDS.flatMap((name) =>
    judge(name, change).map(([level, kind, message]) => ({ level, kind, fields: [name], message })),
  );
}

function judge(name: FieldName, { before, after, unseen, isExistingTemplate }: Change): Verdict[] {
  const isRunner = FIELDS[name].group === "runner";
  const wasHidden = hasPath(before?.unknown ?? [], name);
  const runnerLevel =
    isExistingTemplate || (before && (wasHidden || unseen.includes(name))) ? "danger" : "caution";
  const was = before?.form ?? {};
  if (name === "passwordsToSpray") {
    if (unseen.includes(name)) return [["caution", "passwords", say`Sprays new passwords.`]];
    const isDropped = wasHidden && !hasPath(after.unknown, name);
    return isDropped ? [["info", "passwords", say`Clears the passwords to spray.`]] : [];
  }
  if (unseen.includes(name)) {
    const level = isRunner ? runnerLevel : "caution";
    return [[level, "value-unseen", say`Sets ${name} to a value that is secret or unknown until apply.`]];
  }
  if (hasPath(after.unknown, name) || (!wasHidden && same(name, was[name], after.form[name]))) return [];

  const sets = describeSetting(name, was, after.form);
  if (isRunner && isSet(after.form, name))
    return [[runnerLevel, "runner", say`${sets} The attack starts from that Runner's network.`]];
  // Where one way of naming the Runner takes the other's place, the new one says it all.
  if (isRunner && conflictsOf(name).some((other) => isSet(after.form, other) && !isSet(was, other)))
    return [];
  if (isRunner)
    return [[runnerLevel, "runner", say`${sets} The attack starts wherever the launch script is run.`]];
  if (name === "maximumRunTime" || name === "minimumRunTime") {
    const isLonger = wasHidden || (before !== undefined && runTime(name, after.form) > runTime(name, was));
    return [
      [
        isLonger ? "caution" : "info",
        "run-time",
        describeRunTime(name, was, after.form, wasHidden || !before),
      ],
    ];
  }
  if (!FIELDS[name].target) return [["info", "value", sets]];
  if (Array.isArray(after.form[name] ?? was[name]) && !wasHidden) return targetLists(name, was, after.form);
  const isNewTarget = name === "opType" || isSet(after.form, name);
  return [[isNewTarget ? "caution" : "info", isNewTarget ? "target-added" : "target-removed", sets]];
}

function targetLists(name: FieldName, before: Form, after: Form): Verdict[] {
  const only = (inside: Form, outside: Form): unknown[] => {
    const others = new Set(itemsOf(outside[name]).map((item) => keyOf(name, [item])));
    return itemsOf(inside[name]).filter((item) => !others.has(keyOf(name, [item])));
  };
  const [added, removed] = [only(after, before), only(before, after)];
  const verdicts: Verdict[] = [];
  if (added.length > 0)
    verdicts.push(["caution", "target-added", say`Adds to ${name}: ${listed(added, show)}.`]);
  if (removed.length > 0)
    verdicts.push(["info", "target-removed", say`Removes from ${name}: ${listed(removed, show)}.`]);
  return verdicts;
}

function describeSetting(name: FieldName, before: Form, after: Form): Phrase {
  const valueIn = (form: Form): unknown => (name === "opType" ? opTypeOf(form) : form[name]);
  const [was, now] = [itemsOf(valueIn(before)), itemsOf(valueIn(after))];
  const from = isSet(before, name) || (name === "opType" && name in before) ? listed(was, show) : undefined;
  if (now.length === 0) return from ? say`Clears ${name}, which was ${from}.` : say`Clears ${name}.`;
  const inColumn = (heading: string, value: Phrase): Phrase =>
    FIELDS[name].group === "runner" || name === "opName" ? slot(heading, value) : value;
  const heading = name === "opName" ? "Label" : "Runner";
  const to = inColumn(heading, listed(now, show));
  return from
    ? say`Changes ${name} from ${inColumn(`${heading} before`, from)} to ${to}.`
    : say`Sets ${name} to ${to}.`;
}

/** A maximum of zero may well mean "no limit" to the service. */
function runTime(name: "maximumRunTime" | "minimumRunTime", form: Form): number {
  return form[name] || (name === "maximumRunTime" ? Number.POSITIVE_INFINITY : 0);
}

function describeRunTime(
  name: "maximumRunTime" | "minimumRunTime",
  before: Form,
  after: Form,
  isFirst: boolean,
): Phrase {
  const bound = (form: Form): string =>
    form[name]
      ? `${name === "maximumRunTime" ? "at most" : "at least"} ${count(form[name], "minute")}`
      : `no ${name === "maximumRunTime" ? "maximum" : "minimum"}`;
  return ours(`Run time: ${bound(after)}${isFirst ? "" : ` (was ${bound(before)})`}.`);
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined ? [] : [value];
}

function show(item: unknown): string {
  return isObject(item) ? `${item.source}/${item.name}` : String(item);
}
