import { listed, ours, type Phrase, say } from "../../common/phrase";
import { count } from "../../common/text";
import { own } from "../../common/values";
import type { Catalogue } from "../form/flags";
import { exceeds, switchesAbove } from "../form/flags";
import { flagPath, flagsIn, hasPath } from "../form/partial";
import { flagOf } from "../form/patch";
import type { PartialForm, Risk } from "../form/types";
import type { Change, Level, Remark, RemarkKind } from "./remark";
import { remark } from "./remark";

const MAX_NAMED = 30;

/** Each flag that changes, with its risk. */
export function flagRemarks({ before, after, unseen, catalogue }: Change): Remark[] {
  if (unseen.includes("featureFlags")) {
    const message = say`The flags are secret or unknown until apply, so any of them may be turned on.`;
    return [{ level: "danger", kind: "value-unseen", fields: ["featureFlags"], message }];
  }
  const hidden = flagsIn(unseen);
  const names = new Set([
    ...Object.keys(before?.form.featureFlags ?? {}),
    ...Object.keys(after.form.featureFlags ?? {}),
    ...hidden,
  ]);
  const dropped: string[] = [];
  const changes = [...names].flatMap((name): Remark[] => {
    const [was, now] = [flagOf(before?.form, name), flagOf(after.form, name)];
    if (was === now && !hidden.includes(name)) return [];
    const { risk, type = "boolean" } = own(catalogue, name) ?? {};
    const subject = (): Phrase => say`${name} (${ours(risk === "none" ? "no" : (risk ?? "unknown"))} risk)`;
    const found = (level: Level, kind: RemarkKind, message: Phrase): Remark[] => [
      {
        level,
        kind,
        fields: [flagPath(name)],
        message,
        // The old value of a flag that is now a secret may be that very secret.
        details: {
          flag: name,
          risk: risk ?? "unknown",
          ...(!hidden.includes(name) && { before: was, after: now }),
        },
      },
    ];
    if (hidden.includes(name)) {
      const level = type === "boolean" && exceeds(risk, "moderate") ? "danger" : "caution";
      return found(
        level,
        "value-unseen",
        say`Sets ${subject()} to a value that is secret or unknown until apply.`,
      );
    }
    if (hasPath(after.unknown, flagPath(name))) return [];
    if (now === true) return found(levelWhenOn(risk), "flag-on", say`Turns on ${subject()}.`);
    if (now === false)
      return found(
        "info",
        "flag-off",
        was === true ? say`Turns off ${subject()}.` : say`Keeps ${subject()} off.`,
      );
    if (now === undefined) {
      dropped.push(name);
      return [];
    }
    const from = was === undefined ? [] : say` from ${String(was)}`;
    return found(
      exceeds(risk, "low") ? "caution" : "info",
      "flag-set",
      say`Sets ${subject()}${from} to ${String(now)}.`,
    );
  });
  if (dropped.length === 0) return changes;
  const lead = ours(`Leaves ${count(dropped.length, "flag")} to the service's defaults.`);
  const risky = dropped.filter((name) => {
    const { risk, type = "boolean" } = own(catalogue, name) ?? {};
    return type === "boolean" && exceeds(risk, "moderate");
  });
  return [...changes, { ...defaultsRemark(lead, risky), fields: dropped.map(flagPath) }];
}

/** One remark for all the flags that are left to the service's defaults, which names the risky ones. */
export function defaultsRemark(lead: Phrase, risky: string[]): Remark {
  const named = risky.length > 0 ? say` Of high or unknown risk: ${listed(risky, String, MAX_NAMED)}.` : [];
  const level = risky.length > 0 ? "caution" : "info";
  return { ...remark(level, "flags-default", say`${lead}${named}`), details: { riskyFlags: risky } };
}

/** The switches above a risk to which a form gives no value. */
export function undeclaredSwitches(
  draft: PartialForm,
  limit: Risk,
  catalogue: Catalogue | undefined,
): string[] {
  if (hasPath(draft.unknown, "featureFlags")) return [];
  return switchesAbove(limit, catalogue).filter(
    (name) => flagOf(draft.form, name) === undefined && !hasPath(draft.unknown, flagPath(name)),
  );
}

function levelWhenOn(risk: Risk | undefined): Level {
  if (exceeds(risk, "moderate")) return "danger";
  return risk === "moderate" ? "caution" : "info";
}
