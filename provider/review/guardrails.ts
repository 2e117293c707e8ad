/** Holds a change to the guardrails of the base branch, which the change itself cannot edit. */
import { renderPhrase, say, verbatim } from "../common/phrase";
import { describeProblem } from "../common/problem";
import { MODULE, parseUrn } from "../host/contract";
import { breaches, compareGuardrails, type Guardrails, type RuleChange, rulesFor } from "../model/guardrails";
import { type Remark, remark } from "../model/risk/remark";
import { type Assessment, toEntry } from "./entry";
import type { Outcome, ReadStep, Scene } from "./step";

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

const NAME = `${MODULE}:guardrails`;

/** Gives what the change does to the config, and adds to `outcomes` what concerns one resource. */
export function judgeByBase(
  steps: ReadStep[],
  outcomes: Map<ReadStep, Outcome>,
  { base, next }: GuardrailSides,
  { now, catalogue }: Scene,
): Pick<Assessment, "entries" | "unseen"> {
  const { guardrails: baseRules = {} } = base;
  const changes = next.unseen ? [] : compareGuardrails(baseRules, next.guardrails ?? {}, now);
  // What only seems to be added may be in the part of the base that is hidden.
  const remarks = changes.filter(({ level }) => level === "danger" || !base.unseen).map(toRemark);
  const unseen: Assessment["unseen"] = [];
  if (base.unseen) unseen.push({ why: "unread", what: `the base's guardrails, as ${base.unseen}` });
  if (next.unseen) unseen.push({ why: "secret", what: `this change's guardrails, as ${next.unseen}` });

  const templateNames = new Set(
    steps.filter(({ type }) => type === "OpTemplate").map(({ urn }) => parseUrn(urn).name),
  );
  for (const step of steps.filter(({ action }) => action !== "delete")) {
    const { type, urn } = step;
    const { name } = parseUrn(urn);
    const rulesOf = (guardrails: Guardrails): Guardrails =>
      rulesFor(guardrails, { type, name, urn, hasTemplateNamesake: templateNames.has(name) }, now).rules;
    const loosenings = (rules: Guardrails | undefined): RuleChange[] =>
      rules
        ? compareGuardrails(rulesOf(baseRules), rules, now).filter(({ level }) => level === "danger")
        : [];
    const text = ({ message }: RuleChange): string => renderPhrase(message, String);
    // What the config's own change explains has been said once already.
    const explained = next.unseen ? [] : loosenings(rulesOf(next.guardrails ?? {})).map(text);
    const own = loosenings(step.rules)
      .filter((change) => !explained.includes(text(change)))
      .map((change) =>
        toRemark({ ...change, message: say`In this resource's own inputs: ${change.message}` }),
      );

    const outcome = outcomes.get(step);
    const broken = outcome?.subject ? breaches(rulesOf(baseRules), { ...outcome.subject, catalogue }) : [];
    for (const breach of broken) {
      const message = say`Breaks the base branch's guardrails: ${verbatim(describeProblem(breach))}`;
      own.push({
        ...remark("danger", "guardrail-breach", message),
        fields: [breach.field],
        details: { rule: breach.rule },
      });
    }
    if (own.length > 0)
      outcomes.set(step, { warnings: [], ...outcome, remarks: [...(outcome?.remarks ?? []), ...own] });
  }
  const entry = toEntry(
    { urn: "", type: "Guardrails", noun: "set of guardrails", action: "update" },
    remarks,
  );
  return { entries: remarks.length > 0 ? [{ ...entry, name: NAME }] : [], unseen };
}

function toRemark({ level, rule, message }: RuleChange): Remark {
  return {
    ...remark(level, level === "danger" ? "guardrail-loosened" : "guardrail-tightened", message),
    details: { rule },
  };
}
