import { ours, type Phrase, say } from "../../common/phrase";
import { own } from "../../common/values";
import { exceeds } from "../form/flags";
import { unknownFlags } from "../form/parse";
import { flagOf } from "../form/patch";
import type { Risk } from "../form/types";
import type { Change, Level, Remark } from "./remark";

/** Each flag that changes, with its risk. */
export function flagRemarks({ before, after, unseen, catalogue }: Change): Remark[] {
  if (unseen.includes("featureFlags")) {
    const message = say`The flags are secret or unknown until apply, so any of them may be turned on.`;
    return [{ level: "danger", kind: "value-unseen", fields: ["featureFlags"], message }];
  }
  const hidden = unknownFlags(unseen);
  const names = new Set([
    ...Object.keys(before?.form.featureFlags ?? {}),
    ...Object.keys(after.form.featureFlags ?? {}),
    ...hidden,
  ]);
  return [...names].flatMap((name): Remark[] => {
    const [was, now] = [flagOf(before?.form, name), flagOf(after.form, name)];
    if (was === now && !hidden.includes(name)) return [];
    const { risk, type = "boolean" } = own(catalogue, name) ?? {};
    const subject = (): Phrase => say`${name} (${ours(risk === "none" ? "no" : (risk ?? "unknown"))} risk)`;
    const found = (level: Level, kind: string, message: Phrase): Remark[] => [
      {
        level,
        kind,
        fields: [`featureFlags.${name}`],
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
    if (after.unknown.includes(`featureFlags.${name}`)) return [];
    if (now === true) return found(levelWhenOn(risk), "flag-on", say`Turns on ${subject()}.`);
    if (now === false)
      return found(
        "info",
        "flag-off",
        was === true ? say`Turns off ${subject()}.` : say`Keeps ${subject()} off.`,
      );
    if (now === undefined)
      return found("info", "flag-set", say`Leaves ${subject()} to the service's default.`);
    const from = was === undefined ? [] : say` from ${String(was)}`;
    return found(
      exceeds(risk, "low") ? "caution" : "info",
      "flag-set",
      say`Sets ${subject()}${from} to ${String(now)}.`,
    );
  });
}

function levelWhenOn(risk: Risk | undefined): Level {
  if (exceeds(risk, "moderate")) return "danger";
  return risk === "moderate" ? "caution" : "info";
}
