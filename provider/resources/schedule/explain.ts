import { ours, type Phrase, say } from "../../common/phrase";
import { parseUrn } from "../../host/contract";
import { isHidden, visible } from "../../host/hidden";
import { omit } from "../../model/form/fields";
import { isWhole, pathsOf, unknownAs } from "../../model/form/partial";
import { hidesReach, REACH_FIELDS } from "../../model/form/reach";
import type { PartialForm, Unknown } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { launchRemark } from "../../model/risk/launch";
import { type Remark, remark } from "../../model/risk/remark";
import { freezeRemarks, hoursRemarks, withHours } from "../../model/schedule";
import { isPaused } from "../../pentests/states";
import { type ExplainContext, type Explanation, unseenFields } from "../explanation";
import { zoneOf } from "./diff";
import type { ObservedSchedule } from "./observe";
import type { DeletePlan, OffPlan, SchedulePlan } from "./plan";
import type { WritePlan } from "./planWrite";
import { lastPinOf, type Off } from "./state";

const NOT_ASKED: Unknown = { why: "unread", what: "the account's schedules" };

const WHY_OFF: Record<Off, string> = {
  code: "the code says so",
  hold: "the guardrails have a hold",
  breach: "it is in breach of the guardrails",
  outside: "of what was done outside the code",
};

export function explainSchedule(plan: SchedulePlan, context: ExplainContext): Explanation {
  const gaps = plan.observed.remote === undefined && plan.action !== "spare" ? [NOT_ASKED] : [];
  if ("deleted" in plan) return { remarks: explainDelete(plan), unseen: gaps };
  const { inputs, prior, existing, observed } = plan;
  const own = plan.action === "write" ? explainWrite(plan, context) : { remarks: explainOff(plan) };
  const adopts = !prior && existing?.isEmpty === false && observed.service;
  const adoption = say`Adopts the schedule ${inputs.scheduleName}, which the account has already.`;
  const remarks = [...(adopts ? [remark("caution", "schedule-adopted", adoption)] : []), ...own.remarks];
  if (isHidden(inputs.enabled)) gaps.push({ why: "unknown", what: "enabled" });
  if (inputs.rules === undefined) gaps.push({ why: "secret", what: "whether the guardrails disable it" });
  return {
    ...own,
    remarks:
      remarks.length > 0 ? remarks : [remark("info", "no-effect", say`Changes nothing that it launches.`)],
    unseen: [...gaps, ...("unseen" in own ? (own.unseen ?? []) : [])],
  };
}

function explainWrite(plan: WritePlan, context: ExplainContext): Explanation {
  const { inputs, existing, observed, timing, pin, template, calls } = plan;
  const catalogue = pin.catalogue ?? context.catalogue;
  const [zone, before] = [zoneOf(inputs), baselineOf(plan)];
  const after = { form: omit(pin.form, ["opName"]), unknown: pin.unknown };
  const timetable = timing && { ...timing, maximumRunTime: pin.form.maximumRunTime };
  const remarks: Remark[] = [];

  const starts = !existing?.enabled || existing.cron.run === undefined;
  const launch = launchRemark(pin, catalogue);
  const eachRun: Remark = {
    ...launch,
    kind: "recurring-launch",
    message: say`At each run: ${launch.message}`,
  };
  if (starts) {
    const lead =
      existing?.enabled === false && !existing.isEmpty ? "Enables" : plan.prior ? "Restores" : "Creates";
    const name = visible(inputs.scheduleName);
    const start = say`${ours(lead)} ${name ? say`the schedule ${name}` : say`a schedule`}.`;
    const started = remark("caution", "schedule-enabled", start);
    remarks.push(eachRun, ...(timetable ? withHours(started, timetable, zone, observed.now) : [started]));
  }
  if (plan.isPinChanged) {
    const changes = explainChange({
      before: before.pin,
      after,
      unseen: pathsOf(pin.unknown),
      catalogue,
      isExistingTemplate: true,
    });
    // A first pin is told by the launch above, and its flags by its template's own remarks.
    remarks.push(
      ...changes.filter(({ kind, level }) => before.pin || (level === "danger" && kind.startsWith("scope"))),
    );
    const isBlind = observed.remote === undefined || (before.pin && pin.ceiling === undefined);
    if (isBlind) remarks.push(remark("danger", "pin-unseen", blindness(plan)));
    else if (!starts && before.pin === undefined && !hidesReach(pin)) remarks.push(eachRun);
  }
  if (timetable === undefined)
    remarks.push(
      remark(
        "danger",
        "hours-unseen",
        say`Its hours are not known until apply, so it may attack at any time.`,
      ),
    );
  else {
    const was = before.cron && { cron: before.cron, maximumRunTime: (before.pin ?? pin).form.maximumRunTime };
    if (was) remarks.push(...hoursRemarks(was, timetable, zone, observed.now));
    remarks.push(...freezeRemarks(inputs.rules ?? {}, timetable, observed.now));
  }
  const mayCancel = existing && plan.isPinChanged && pin.ceiling === undefined;
  if (plan.cancels)
    remarks.push(...onLive(observed, "cancel", ", as that may reach more than the schedule now does"));
  else if (mayCancel) remarks.push(...onLive(observed, "cancel", ", if this narrows the form"));
  else if (existing && calls.some(({ kind }) => kind === "pauseLive"))
    remarks.push(...onLive(observed, "pause"));

  const why = inputs.templateSealed === true || plan.prior?.sealed ? "secret" : "unknown";
  const unseen: Unknown[] = [
    ...unseenFields(isWhole(template) ? pin.unknown : []),
    ...(pin.ceiling === undefined ? [{ why, what: "the form that it pins" } as const] : []),
    ...(timing === undefined ? [{ why: "unknown", what: "its hours" } as const] : []),
  ];
  return {
    remarks,
    unseen,
    subject: { form: pin.form, unknown: pin.unknown, rest: pin.isPartial ? "unread" : undefined },
  };
}

/** What it launched, and when, before this step. A replacement is compared with the schedule that it replaces. */
function baselineOf({ inputs, prior, replaces, existing, launched, pin }: WritePlan): {
  pin?: PartialForm;
  cron?: NonNullable<WritePlan["existing"]>["cron"];
} {
  const state = prior ?? replaces?.state;
  const cron = existing?.cron.run === undefined ? state?.__writtenCron : existing.cron;
  const form = launched ?? lastPinOf(state)?.form;
  if (form === undefined && !state?.sealed) return { cron };
  // The service shows a secret's value to any key, and a review must not.
  if (state?.sealed || inputs.templateSealed === true || form === undefined) {
    const unknown = REACH_FIELDS.filter((name) => name !== "opType");
    return {
      cron,
      pin: { form: omit(pin.form, ["opName", ...unknown]), unknown: unknownAs("secret", unknown) },
    };
  }
  return { cron, pin: { form: omit(form, ["opName", ...pathsOf(pin.unknown)]), unknown: pin.unknown } };
}

function blindness({ observed }: WritePlan): Phrase {
  return observed.remote === undefined
    ? say`It pins its template as the service holds it, and without a key that cannot be seen.`
    : say`The form that it pins may change, and is secret or unknown until apply.`;
}

function explainOff({ action, off, inputs, prior, existing, observed, calls }: OffPlan): Remark[] {
  const name = visible(inputs.scheduleName) ?? parseUrn(inputs.declaredAs).name;
  const lead =
    action === "disable"
      ? say`Disables the schedule ${name}`
      : prior || existing
        ? say`Leaves the schedule ${name} disabled`
        : say`Creates the schedule ${name} disabled`;
  const message = say`${lead}, because ${ours(WHY_OFF[off])}. Its form and hours are written when it is enabled.`;
  return [
    remark(off === "code" ? "info" : "caution", "schedule-disabled", message),
    ...(calls.some(({ kind }) => kind === "pauseLive") ? onLive(observed, "pause") : []),
  ];
}

function explainDelete({ action, deleted, observed }: DeletePlan): Remark[] {
  const { scheduleName: name, enabled } = deleted.state;
  if (action === "spare") {
    const heir = parseUrn(observed.holder ?? "").name;
    return [remark("info", "no-effect", say`The schedule ${name} is managed by ${heir} from now on.`)];
  }
  if (action === "delete")
    return [
      remark("caution", "schedule-deleted", say`Deletes the schedule ${name}.`),
      ...onLive(observed, "cancel"),
    ];
  const option = ours(deleted.skipsDelete ?? "");
  return (observed.remote?.enabled ?? enabled)
    ? [
        remark(
          "danger",
          "schedule-retained",
          say`Forgets the schedule ${name} (${option}). It goes on launching, beyond any guardrail.`,
        ),
      ]
    : [
        remark(
          "caution",
          "schedule-retained",
          say`Forgets the schedule ${name} (${option}), which is disabled.`,
        ),
      ];
}

/** A run may fall between the review and the apply, so this is said even if no pentest is live yet. */
function onLive({ live }: ObservedSchedule, kind: "pause" | "cancel", why = ""): Remark[] {
  const [verb, rest] =
    kind === "cancel" ? ["Cancels", why] : ["Pauses", ", or cancels it if it cannot be paused"];
  const due = (live ?? []).filter(({ op }) => kind === "cancel" || !isPaused(op.state));
  if (due.length > 0)
    return due.map(({ op }) =>
      remark("caution", kind, say`${ours(verb)} its live pentest ${op.opId}${ours(rest)}.`),
    );
  const message = ours(`${verb} its pentest, should one be live by then${rest}.`);
  return [live ? remark("info", `may-${kind}`, message) : remark("caution", kind, message)];
}
