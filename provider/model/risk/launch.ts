import { listed, ours, type Phrase, say, slot } from "../../common/phrase";
import { count } from "../../common/text";
import { own } from "../../common/values";
import { FIELDS, isSet } from "../form/fields";
import { FIELD_NAMES } from "../form/fieldTable";
import { type Catalogue, exceeds } from "../form/flags";
import { opTypeOf, scansRanges } from "../form/opTypes";
import { hasPath } from "../form/partial";
import { hidesReach, isUnlimited, reachOf } from "../form/reach";
import type { PartialForm } from "../form/types";
import { describeReach, detailsOf } from "./reach";
import type { Remark } from "./remark";

const ASSET_FIELDS = FIELD_NAMES.filter(
  (name) => FIELDS[name].group === "assets" || name === "awsAccountIds",
);

/** A launch in one remark: what it attacks, for how long, and with which risky flags. */
export function launchRemark(draft: PartialForm, catalogue: Catalogue | undefined): Remark {
  const { form, unknown } = draft;
  const isSeen = !hidesReach(draft);
  const opType = hasPath(unknown, "opType") ? undefined : opTypeOf(form);
  const risky = Object.entries(form.featureFlags ?? {})
    .filter(([name, value]) => value === true && exceeds(own(catalogue, name)?.risk, "low"))
    .map(([name]) => name);
  const sentences: Phrase[] = [
    opType ? say`Launches a pentest of type ${opType}.` : say`Launches a pentest.`,
  ];
  if (isSeen && scansRanges(form)) sentences.push(say` It ${describeReach(form)}.`);
  for (const name of ASSET_FIELDS.filter((field) => isSet(form, field)))
    sentences.push(say` It attacks ${name} ${listed([form[name]].flat())}.`);
  const runner = form.runnerUuid ?? form.runnerName;
  if (runner) sentences.push(say` It starts from the Runner ${slot("Runner", say`${runner}`)}.`);
  if (!hasPath(unknown, "maximumRunTime")) {
    const minutes = form.maximumRunTime;
    sentences.push(
      ours(minutes ? ` It runs for at most ${count(minutes, "minute")}.` : " It has no time limit."),
    );
  }
  if (risky.length > 0) sentences.push(say` Risky flags on: ${listed(risky)}.`);
  if (form.startPaused) sentences.push(say` It starts paused.`);

  const reach = isSeen ? reachOf(form) : undefined;
  const details = {
    opType,
    limited: reach && !isUnlimited(form),
    ...(reach?.limited && detailsOf(reach.addresses)),
    riskyFlags: risky,
  };
  return { level: "caution", kind: "launch", fields: [], message: sentences.flat(), details };
}
