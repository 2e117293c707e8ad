/**
 * Finds the guardrails that a change loosens. They are always compared with those of the last apply, which each
 * resource's inputs record, and with the base branch's config if that is given.
 * @module
 */

import { groupBy } from "../common/group";
import { listed, type Phrase, renderPhrase, say, slot, verbatim } from "../common/phrase";
import { describeProblem } from "../common/problem";
import { canonicalJson, UNKNOWN, withoutKeys } from "../common/values";
import { MODULE, parseUrn } from "../host/contract";
import { fullyKnown } from "../model/form/partial";
import {
  breaches,
  compareGuardrails,
  declaredReach,
  type Guardrails,
  type RuleChange,
  type Rules,
  rulesFor,
  rulesWithin,
  withoutWindow,
} from "../model/guardrails";
import { detailsOf } from "../model/risk/reach";
import { type Remark, remark } from "../model/risk/remark";
import type { AddressSet } from "../model/scope/addresses";
import { EVERY_ADDRESS, formatSpan, intersect, toSet } from "../model/scope/addresses";
import { scopeOf } from "../model/scope/scope";
import { type Assessment, toEntry } from "./entry";
import type { ReadStep, ReviewContext, StepReview } from "./step";

/** With neither member, there are none. */
export interface KnownGuardrails {
  /** The rules that can be seen. */
  guardrails?: Guardrails;
  /** Why some or all could not be. It completes "They could not be seen, as …". */
  unseen?: string;
}

export interface GuardrailSides {
  base: KnownGuardrails;
  /** In the config with which the preview ran. */
  next: KnownGuardrails;
}

/** A resource that the program declares, and whose rules can be seen. */
interface Guarded {
  step: ReadStep;
  rules: Rules;
  /** The most that its code lets it reach. */
  reach: AddressSet;
}

const NAME = `${MODULE}:guardrails`;

/** Gives what the change does to the guardrails, and adds to `outcomes` what concerns one resource. */
export function reviewGuardrails(
  steps: ReadStep[],
  outcomes: Map<ReadStep, StepReview>,
  config: GuardrailSides | undefined,
  context: ReviewContext,
): Pick<Assessment, "entries" | "unseen"> {
  const guarded = guardedAmong(steps);
  const sinceBase = config ? compareConfigs(config, guarded, context.now) : [];
  const said = new Set(sinceBase.map(textOf));
  // The comparison with the base tells of tightenings too, and of the exemption for which a resource loses a rule.
  const isExempted = ({ rule }: RuleChange, names: string[]): boolean =>
    sinceBase.some((change) => change.rule === "exempt" && change.level === "danger") &&
    rule in (config?.next.guardrails ?? {}) &&
    guarded.every(({ step, rules }) => !(rule in rules) || !names.includes(parseUrn(step.urn).name));
  const isNews = (change: RuleChange, names: string[]): boolean =>
    config === undefined ||
    (change.level === "danger" && !said.has(textOf(change)) && !isExempted(change, names));
  const all = [
    ...sinceBase.map(toRemark),
    ...compareWithLastApply(steps, guarded, context.now)
      .filter(({ change, names }) => isNews(change, names))
      .map(({ change, names }) =>
        toRemark(names.length < guarded.length ? forResources(change, names) : change),
      ),
    ...secretChanges(steps),
  ];
  for (const resource of guarded) judgeWindows(resource, outcomes);
  if (config) judgeByBase(steps, guarded, outcomes, config, context);

  // A window that moves gives up hours too, and saying so would only make the reader wonder which is true.
  const isWindows = ({ details }: Remark): boolean => details?.rule === "windows";
  const hasMoved = all.some((item) => isWindows(item) && item.level === "danger");
  const remarks = all.filter((item) => !(hasMoved && isWindows(item) && item.level === "info"));
  const entry = toEntry(
    { urn: "", type: "Guardrails", noun: "set of guardrails", action: "update" },
    remarks,
  );

  const unseen: Assessment["unseen"] = steps
    .filter(({ inputs }) => inputs?.__guardrails === UNKNOWN)
    .map(({ urn }) => ({ why: "unknown", what: "the windows and freezes that govern it", urn }));
  if (config?.base.unseen)
    unseen.push({ why: "unread", what: `the base's guardrails, as ${config.base.unseen}` });
  if (config?.next.unseen)
    unseen.push({ why: "secret", what: `this change's guardrails, as ${config.next.unseen}` });
  return { entries: remarks.length > 0 ? [{ ...entry, name: NAME }] : [], unseen };
}

function guardedAmong(steps: ReadStep[]): Guarded[] {
  const declaredByUrn = new Map(steps.map(({ urn, checked }) => [urn, checked?.declared]));
  return steps.flatMap((step) => {
    const { checked, inputs = {} } = step;
    if (checked?.rules === undefined) return [];
    const template = declaredByUrn.get(String(inputs.templateUrn)) ?? fullyKnown({});
    return { step, rules: checked.rules, reach: declaredReach(checked.declared, template) ?? EVERY_ADDRESS };
  });
}

/** Where a stack has windows, addresses outside all of them were most likely forgotten. */
function judgeWindows({ step, rules }: Guarded, outcomes: Map<ReadStep, StepReview>): void {
  const outcome = outcomes.get(step);
  const free = withoutWindow(rules, outcome?.newlyAttacked ?? []);
  if (outcome === undefined || free.length === 0) return;
  const message = say`No window of the guardrails governs ${slot("Without a window", listed(free, formatSpan))}, so nothing checks the hours of this attack. Add it to a window's scope.`;
  const missing = { ...remark("danger", "window-missing", message), details: detailsOf(free) };
  outcomes.set(step, { ...outcome, remarks: [...outcome.remarks, missing] });
}

/** Each change once, with the resources that it concerns. */
function compareWithLastApply(
  steps: ReadStep[],
  guarded: Guarded[],
  now: number,
): { change: RuleChange; names: string[] }[] {
  const recorded = steps.flatMap(({ lastRules }) => lastRules ?? []);
  if (recorded.length === 0) return [];
  // No resource records the windows of other sites, and a new one records nothing, so the stack's are put together.
  const stack = combineRules(recorded);
  const sides = guarded
    .filter(({ step }) => step.lastRules || !step.lastInputs)
    .map(({ step, rules, reach }) => {
      const site = rulesWithin(stack, reach);
      const before = rulesWithin(step.lastRules ? withOtherSites(step.lastRules, site) : site, reach);
      return { name: parseUrn(step.urn).name, before, after: rulesWithin(rules, reach), reach };
    });
  // Sites that share a window are compared together, so that moving it is one remark.
  const groups = groupBy(sides, ({ before, after, reach }) =>
    canonicalJson([before, after, reach.length > 0]),
  );
  const changes = [...groups.values()].flatMap((group) =>
    compareWithin(group[0].before, group[0].after, now, toSet(group.flatMap(({ reach }) => reach))).map(
      (change) => ({
        change,
        names: group.map(({ name }) => name),
      }),
    ),
  );
  return Array.from(groupBy(changes, ({ change }) => textOf(change)).values(), (same) => ({
    change: same[0].change,
    names: same.flatMap(({ names }) => names),
  }));
}

/** Each rule that any of them has, with all their windows and freezes. */
function combineRules(all: Rules[]): Rules {
  const distinct = <T>(lists: (T[] | undefined)[]): T[] | undefined =>
    lists.some((list) => list !== undefined)
      ? [...new Map(lists.flatMap((list) => list ?? []).map((item) => [canonicalJson(item), item])).values()]
      : undefined;
  return {
    ...all.reduce((rules, next) => Object.assign(rules, next), {}),
    windows: distinct(all.map(({ windows }) => windows)),
    freezes: distinct(all.map(({ freezes }) => freezes)),
  };
}

/** A resource's last rules, and what governed the addresses that it has come to reach since. */
function withOtherSites(own: Rules, stack: Rules): Rules {
  const extended = <T extends { scope?: string[] }>(
    mine: T[] | undefined,
    theirs: T[] = [],
  ): T[] | undefined => {
    const held = scopeOf(mine?.flatMap(({ scope = [] }) => scope)).addresses;
    const isElsewhere = ({ scope }: T): boolean =>
      scope !== undefined && intersect(scopeOf(scope).addresses, held).length === 0;
    return mine && [...mine, ...theirs.filter(isElsewhere)];
  };
  return {
    ...own,
    windows: extended(own.windows, stack.windows),
    freezes: extended(own.freezes, stack.freezes),
  };
}

function compareWithin(before: Rules, after: Rules, now: number, reach: AddressSet): RuleChange[] {
  const [a, b] = [rulesWithin(before, reach), rulesWithin(after, reach)];
  return canonicalJson(a) === canonicalJson(b) ? [] : compareGuardrails(a, b, now, reach);
}

/** As for a secret scope: that they changed is danger, since how cannot be seen. */
function secretChanges(steps: ReadStep[]): Remark[] {
  const hasChanged = ({ inputs, lastInputs, lastRules, checked }: ReadStep): boolean =>
    inputs?.__guardrailsChanged === true ||
    (lastInputs !== undefined && !lastRules && checked?.rules !== undefined);
  const message = say`The guardrails have changed since the last apply. They are or were a secret, so any of them may be loosened.`;
  return steps.some(hasChanged) ? [remark("danger", "guardrail-loosened", message)] : [];
}

function compareConfigs({ base, next }: GuardrailSides, guarded: Guarded[], now: number): RuleChange[] {
  if (next.unseen) return [];
  const { guardrails: after = {} } = next;
  // A rule that binds and is not in the preview's config comes from the project's file. `judgeByBase` compares those.
  const inherited = guarded.flatMap(({ rules }) => Object.keys(rules)).filter((rule) => !(rule in after));
  const before = withoutKeys<unknown>({ ...base.guardrails }, [...new Set(inherited)]);
  // What only seems to be added may be in the part of the base that is hidden.
  return compareGuardrails(before, after, now).filter(({ level }) => level === "danger" || !base.unseen);
}

/** A program can set its own config, so each resource's rules, writes and launches are held to the base's too. */
function judgeByBase(
  steps: ReadStep[],
  guarded: Guarded[],
  outcomes: Map<ReadStep, StepReview>,
  { base, next }: GuardrailSides,
  { now, catalogue }: ReviewContext,
): void {
  const rulesOf = ({ guardrails = {} }: KnownGuardrails, { type, urn }: ReadStep): Rules =>
    rulesFor(guardrails, { type, name: parseUrn(urn).name, urn }, now).rules;
  const add = (step: ReadStep, remarks: Remark[]): void => {
    const outcome = outcomes.get(step);
    if (outcome) outcomes.set(step, { ...outcome, remarks: [...outcome.remarks, ...remarks] });
  };

  for (const { step, rules, reach } of guarded) {
    const loosenings = (after: Rules): RuleChange[] =>
      compareWithin(rulesOf(base, step), after, now, reach).filter(({ level }) => level === "danger");
    // What the config's own change explains has been said once already.
    const explained = next.unseen ? [] : loosenings(rulesOf(next, step)).map(textOf);
    const own = loosenings(rules).filter((change) => !explained.includes(textOf(change)));
    add(
      step,
      own.map((change) =>
        toRemark({ ...change, message: say`In this resource's own inputs: ${change.message}` }),
      ),
    );
  }
  for (const step of steps) {
    const subject = outcomes.get(step)?.subject;
    const broken = subject ? breaches(rulesOf(base, step), { ...subject, catalogue }) : [];
    add(
      step,
      broken.map((breach) => ({
        ...remark(
          "danger",
          "guardrail-breach",
          say`Breaks the base branch's guardrails: ${verbatim(describeProblem(breach))}`,
        ),
        fields: [breach.field],
        details: { rule: breach.rule },
      })),
    );
  }
}

function textOf({ message }: RuleChange): string {
  return renderPhrase(message, String);
}

function forResources(change: RuleChange, names: string[]): RuleChange {
  const message: Phrase = say`${change.message} That concerns ${listed([...new Set(names)])}.`;
  return { ...change, message };
}

function toRemark({ level, rule, message }: RuleChange): Remark {
  return {
    ...remark(level, level === "danger" ? "guardrail-loosened" : "guardrail-tightened", message),
    details: { rule },
  };
}
