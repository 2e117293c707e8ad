/** What a schedule's plan means, for a reviewer. Site-specific values are marked, so that review can merge similar schedules into one table. */
import { ours, type Phrase, say, slot, verbatim } from "../../common/phrase";
import { parseUrn } from "../../host/contract";
import { isHidden, visible } from "../../host/hidden";
import { formatInstant } from "../../model/calendar";
import { omit } from "../../model/form/fields";
import { fullyKnown, isWhole, pathsOf, unknownAs } from "../../model/form/partial";
import { flagOf } from "../../model/form/patch";
import { hidesReach, newlyReached, REACH_FIELDS } from "../../model/form/reach";
import type { PartialForm, Unknown } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { launchRemark } from "../../model/risk/launch";
import { type Remark, remark } from "../../model/risk/remark";
import {
  hasStarts,
  hoursRemarks,
  type Timetable,
  timetableOf,
  unknownRunnerRemarks,
  withHours,
} from "../../model/schedule";
import { isPaused, mayResumeByItself } from "../../pentests/states";
import { isRefusal } from "../definition";
import { type ExplainContext, type Explanation, unseenFields } from "../explanation";
import type { ObservedSchedule } from "./observe";
import { comparableTo } from "./pin";
import { type ChangePlan, type DeletePlan, planSchedule, type SchedulePlan, type WantedRun } from "./plan";
import {
  lastPinOf,
  type ScheduleInputs,
  type ScheduleState,
  type SuspensionReason,
  waitingDigest,
  writtenTimetable,
} from "./state";

const NOT_ASKED: Unknown = { why: "unread", what: "the account's schedules" };

const LOST = remark(
  "danger",
  "schedule-lost",
  say`Another stack has adopted its schedule, so no change or guardrail of this stack reaches that. Remove this resource.`,
);

const PIN_UNSEEN = remark(
  "danger",
  "pin-unseen",
  say`The form that it pins may change, even by losing an exclusion, and is secret or unknown until apply.`,
);

/** Of a form, these say nothing about what is attacked. The hours have remarks of their own. */
const UNTOLD = ["opName", "startPaused"];

const WHY_SUSPENDED: Record<SuspensionReason, string> = {
  code: "as the code says so",
  hold: "as the guardrails have a hold",
  freeze: "for a freeze",
  breach: "as it breaks the guardrails",
  template: "as the portal has left its template nothing that can be pinned",
};

export function explainSchedule(plan: SchedulePlan, context: ExplainContext): Explanation {
  const unseen = plan.observed.remote === undefined && plan.action !== "spare" ? [NOT_ASKED] : [];
  if ("deleted" in plan) return { remarks: explainDelete(plan), unseen };
  if (plan.action === "lost") return { remarks: [LOST], unseen };
  const { inputs, wanted } = plan;
  const adoption = say`Adopts ${named(inputs)}, which the account has already.`;
  const remarks = [
    ...(plan.adopts && plan.replaces?.state.scheduleName !== inputs.scheduleName
      ? [remark("caution", "schedule-adopted", adoption)]
      : []),
    ...standingRemarks(plan),
    ...(wanted && isToBeReviewed(plan) ? runRemarks(plan, wanted, context) : []),
    ...liveRemarks(plan),
    ...plan.strays.map(({ name }) =>
      remark(
        "caution",
        "schedule-suspended",
        say`Suspends the schedule ${name}, which this resource wrote under another name, and cancels its pentest if one is live.`,
      ),
    ),
  ];
  if (hasHiddenPin(plan) && (remarks.length === 0 || wanted?.template.remarks)) remarks.push(PIN_UNSEEN);
  if (remarks.length === 0) remarks.push(remark("info", "no-effect", say`Changes nothing that it launches.`));
  if (isHidden(inputs.enabled)) unseen.push({ why: "unknown", what: "enabled" });
  if (inputs.rules === undefined) unseen.push({ why: "secret", what: "whether the guardrails suspend it" });
  if (wanted === undefined || !isToBeReviewed(plan)) return { remarks, unseen };

  const { pin, template } = wanted;
  const why = inputs.templateSealed === true || plan.prior?.sealed ? "secret" : "unknown";
  unseen.push(...unseenFields(isWhole(template) ? pin.unknown : []));
  if (!pin.isExact) unseen.push({ why, what: "the form that it pins" });
  if (plan.timing === undefined) unseen.push({ why: "unknown", what: "its hours" });
  const last = lastPinOf(plan.prior ?? plan.replaces?.state);
  const newlyAttacked = newlyReached(pin, last ? [fullyKnown(last.form)] : []);
  return {
    remarks,
    unseen,
    newlyAttacked,
    subject: { form: pin.form, unknown: pin.unknown, rest: pin.rest },
  };
}

/** The preview may have had no key, or be older than the review. Either way, `up` will act on what it finds. */
export function explainUnchangedSchedule(
  inputs: ScheduleInputs,
  prior: ScheduleState,
  observed: ObservedSchedule,
  context: ExplainContext,
): Explanation {
  const plan = planSchedule({ action: "update", inputs, prior }, observed);
  if (isRefusal(plan) || "deleted" in plan) return { remarks: [] };
  // Guardrails that a review cannot see may be what keeps it suspended.
  const isUnexplained = inputs.rules === undefined && prior.suspendedFor !== undefined;
  const sends = observed.remote !== undefined && plan.calls.length + plan.strays.length > 0 && !isUnexplained;
  if (plan.action === "lost" || sends || (hasHiddenPin(plan) && plan.wanted?.template.remarks))
    return explainSchedule(plan, context);
  return { remarks: plan.action === "wait" ? standingRemarks(plan) : [] };
}

/** Its template's code is as it was, but a secret hides the pin, which follows the portal's side of the template too. */
function hasHiddenPin({ action, wanted }: ChangePlan): boolean {
  return action === "write" && wanted?.pin.isExact === false && !wanted.isPinChanged;
}

/** A freeze or a stop ends without a commit, so a change that waits for that is reviewed when it is made. */
export function isToBeReviewed({ action, inputs, prior }: ChangePlan): boolean {
  return action === "write" || prior?.__waiting !== waitingDigest(inputs);
}

function named({ scheduleName }: { scheduleName: string }): Phrase {
  return visible(scheduleName) === undefined
    ? say`a schedule`
    : say`the schedule ${slot("Name", say`${scheduleName}`)}`;
}

/** That it is stopped or suspended. */
function standingRemarks({ action, inputs, prior, existing, suspension }: ChangePlan): Remark[] {
  if (action === "wait") {
    const message = say`Leaves ${named(inputs)} stopped: it launches nothing, and its changes wait for pulumi-pentest enable.`;
    return [remark("caution", "schedule-stopped", message)];
  }
  if (suspension === undefined) return [];
  const isLaunching = hasStarts(existing?.cron ?? {});
  const lead = isLaunching
    ? say`Suspends ${named(inputs)}`
    : say`${ours(prior || existing ? "Leaves" : "Creates")} ${named(inputs)} suspended`;
  const { reason, freeze } = suspension;
  const zone = freeze?.freeze.timeZone ?? "";
  const until = freeze ? say`, until ${slot("Until", ours(formatInstant(freeze.end, zone)))}` : [];
  const level = isLaunching || reason !== "code" ? "caution" : "info";
  return [remark(level, "schedule-suspended", say`${lead}, ${ours(WHY_SUSPENDED[reason])}${until}.`)];
}

/** What it will launch, and when, against what it did. */
function runRemarks(plan: ChangePlan, wanted: WantedRun, context: ExplainContext): Remark[] {
  const { action, inputs, prior, existing, observed, timing } = plan;
  const { pin, params } = wanted;
  const catalogue = pin.catalogue ?? context.catalogue;
  const [zone, before] = [timing?.window?.timeZone ?? "UTC", baselineOf(plan, wanted)];
  const timetable = timing && { ...timing, ...timetableOf(timing.cron, params.form) };
  const launch = launchRemark({ ...pin, form: params.form }, catalogue);
  const eachRun: Remark = {
    ...launch,
    kind: "recurring-launch",
    message: say`At each run: ${launch.message}`,
  };
  const remarks: Remark[] = [];

  const wasHeld = prior?.suspendedFor === "code" || prior?.suspendedFor === "hold";
  const starts = existing?.cron.run === undefined && (action === "write" || !prior?.__pin || wasHeld);
  if (starts) {
    const lead = startRemark(plan);
    remarks.push(eachRun, ...(timetable ? withHours(lead, timetable, zone, observed.now) : [lead]));
  }
  // A suspended schedule holds no pin, so only the last one says whether this is another.
  const isSameCode =
    inputs.__templateRevision === prior?.__templateRevision && inputs.template === prior?.template;
  if (wanted.isPinChanged && !(isSameCode && observed.remote === undefined)) {
    const changes = pinChanges(before.pin, pin, catalogue);
    // A first pin is told by the launch above, and its flags by its template's own remarks.
    remarks.push(
      ...changes.filter(({ kind, level }) => before.pin || (level === "danger" && kind.startsWith("scope"))),
    );
    if (observed.remote === undefined) {
      const message = say`It pins its template as the service holds it, and without a key that cannot be seen.`;
      remarks.push(remark("danger", "pin-unseen", message));
    } else if (before.pin && !pin.isExact) remarks.push(PIN_UNSEEN);
    else if (!starts && before.pin === undefined && !hidesReach(pin)) remarks.push(eachRun);
  }
  if (existing?.params?.clearsPasswords && params.clearsPasswords === false)
    remarks.push(
      remark("caution", "passwords", say`Its runs now spray the passwords that its template holds.`),
    );
  if (timetable === undefined) {
    const message = say`Its hours are not known until apply, so it may attack at any time.`;
    remarks.push(remark("danger", "hours-unseen", message));
  } else if (before.timetable) remarks.push(...hoursRemarks(before.timetable, timetable, zone, observed.now));

  if (timing?.pauseHourly === false && timing.cron.pause !== existing?.cron.pause) {
    const message = say`It pauses only as its window closes, so a pentest that its Runner starts late attacks until the next close.`;
    remarks.push(remark("caution", "single-pause", message));
  }
  if (starts || wanted.isPinChanged) remarks.push(...unknownRunnerRemarks(pin.form, observed.runners));
  for (const reason of wanted.refusal?.reasons ?? [])
    remarks.push(
      remark("danger", "guardrail-breach", say`It cannot launch again as it is: ${verbatim(reason)}`),
    );
  return [...remarks, ...defaultsRemarks(plan, wanted)];
}

function startRemark({ action, inputs, prior, existing }: ChangePlan): Remark {
  if (action !== "write") return remark("caution", "schedule-enabled", say`After that, it launches.`);
  if (prior && existing?.isEmpty === false)
    return remark("caution", "schedule-resumed", say`Ends the suspension of ${named(inputs)}.`);
  return remark(
    "caution",
    "schedule-enabled",
    say`${ours(prior ? "Restores" : "Creates")} ${named(inputs)}.`,
  );
}

export function pinChanges(
  before: PartialForm | undefined,
  pin: PartialForm,
  catalogue: ExplainContext["catalogue"],
): Remark[] {
  return explainChange({
    before: before && { ...before, form: omit(comparableTo(pin, before.form), UNTOLD) },
    after: { form: omit(pin.form, UNTOLD), unknown: pin.unknown },
    unseen: pathsOf(pin.unknown),
    catalogue,
    isExistingTemplate: true,
  });
}

/** What it launched, and when, before this step. A replacement is compared with the schedule that it replaces. */
function baselineOf(
  { inputs, prior, replaces, existing }: ChangePlan,
  { launched, pin }: WantedRun,
): { pin?: PartialForm; timetable?: Timetable } {
  const state = prior ?? replaces?.state;
  const form = launched ?? lastPinOf(state)?.form;
  // The service shows a secret's value to any key, and a review must not.
  const isSecret = state?.sealed || inputs.templateSealed === true || form === undefined;
  const held = existing?.cron.run === undefined ? writtenTimetable(state) : timetableOf(existing.cron, form);
  const timetable = held && (isSecret ? { ...held, maximumRunTime: pin.form.maximumRunTime } : held);
  if (form === undefined && !state?.sealed) return { timetable };
  if (!isSecret) return { timetable, pin: { form: omit(form, pathsOf(pin.unknown)), unknown: pin.unknown } };
  const unknown = REACH_FIELDS.filter((name) => name !== "opType");
  return { timetable, pin: { form: omit(pin.form, unknown), unknown: unknownAs("secret", unknown) } };
}

/** What depends on a new template's defaults. Its own remark covers those of high risk. */
function defaultsRemarks(
  { action, inputs, prior, existing }: ChangePlan,
  { pin, template }: WantedRun,
): Remark[] {
  if (pin.rest !== "default") return [];
  const { maxRisk, maxFlagValues = {} } = inputs.rules ?? {};
  const mayBreach =
    maxRisk === "none" ||
    maxRisk === "low" ||
    Object.keys(maxFlagValues).some((name) => flagOf(template.form, name) === undefined);
  const mayBeTaken = action === "write" && !prior && !inputs.adopt && existing?.params !== undefined;
  return [
    ...(mayBreach ? ["its new template's default flags break the guardrails"] : []),
    ...(mayBeTaken
      ? ["the schedule of that name launches anything else than it would. Set adopt: true"]
      : []),
  ].map((condition) => remark("caution", "may-refuse", ours(`up may refuse this: it does if ${condition}.`)));
}

function liveRemarks({ action, prior, existing, observed, calls, cancels, wanted }: ChangePlan): Remark[] {
  if (cancels === "wider")
    return onLive(observed, "cancel", ", as that may reach more than the schedule now does");
  if (cancels === "orphaned")
    return prior || observed.live?.length
      ? onLive(observed, "cancel", ", as its schedule has gone from the portal")
      : [];
  if (
    action === "write" &&
    existing &&
    wanted?.isPinChanged &&
    (!wanted.pin.isExact || wanted.pin.rest === "default")
  )
    return onLive(observed, "cancel", ", if this narrows the form").map((item) => ({
      ...item,
      kind: "may-cancel",
    }));
  const call = calls.find(({ kind }) => kind === "pauseLive" || kind === "suspendLive");
  // What has no run launches nothing before the apply.
  const isIdle = !hasStarts(existing?.cron ?? {}) && observed.live?.length === 0;
  if (call === undefined || isIdle) return [];
  const isDoomed =
    call.kind === "suspendLive" && observed.live?.some(({ op }) => mayResumeByItself(op.state));
  return isDoomed
    ? onLive(observed, "cancel", ", as the service paused it, and may resume it")
    : onLive(observed, "pause");
}

/** A run may fall between the review and the apply, so this is said even if no pentest is live yet. */
function onLive({ live }: ObservedSchedule, kind: "pause" | "cancel", why = ""): Remark[] {
  const [verb, rest] =
    kind === "cancel" ? ["Cancels", why] : ["Pauses", ", or cancels it if it cannot be paused"];
  const due = (live ?? []).filter(({ op }) => kind === "cancel" || !isPaused(op.state));
  if (due.length > 0)
    return due.map(({ op }) =>
      remark(
        "caution",
        kind,
        say`${ours(verb)} its live pentest ${slot("Pentest", say`${op.opId}`)}${ours(rest)}.`,
      ),
    );
  const message = ours(`${verb} its pentest, should one be live by then${rest}.`);
  return [live ? remark("info", `may-${kind}`, message) : remark("caution", kind, message)];
}

function explainDelete({ action, deleted, observed }: DeletePlan): Remark[] {
  const { scheduleName: name, cron, stopped } = deleted.state;
  if (action === "spare") {
    const heir = parseUrn(observed.holder ?? "").name;
    const kept = say`The schedule ${name} is managed by ${heir} from now on`;
    return observed.isMerelyKept
      ? [remark("caution", "may-cancel", say`${kept}, but is deleted if --target leaves ${heir} out.`)]
      : [remark("info", "no-effect", say`${kept}.`)];
  }
  if (action === "lost")
    return [remark("info", "no-effect", say`Forgets the schedule ${name}, which another stack has adopted.`)];
  if (action !== "abandon") {
    const message =
      action === "leave"
        ? say`Leaves ${named(deleted.state)} in the portal, disabled, as it is stopped.`
        : observed.remote === null
          ? say`Forgets ${named(deleted.state)}, which has gone from the portal.`
          : say`Deletes ${named(deleted.state)}.`;
    return [remark("caution", "schedule-deleted", message), ...onLive(observed, "cancel")];
  }
  const held = observed.remote === undefined ? { enabled: !stopped, cron } : observed.remote;
  const forgets = say`Forgets the schedule ${name} (${ours(deleted.skipsDelete ?? "")})`;
  if (held?.enabled && hasStarts(held.cron))
    return [
      remark("danger", "schedule-retained", say`${forgets}. It goes on launching, beyond any guardrail.`),
    ];
  const running = observed.live?.find(({ op }) => !isPaused(op.state));
  return running
    ? [
        remark(
          "danger",
          "schedule-retained",
          say`${forgets}. Nothing will pause its live pentest ${running.op.opId}.`,
        ),
      ]
    : [remark("caution", "schedule-retained", say`${forgets}, which launches nothing.`)];
}
