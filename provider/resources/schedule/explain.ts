/** What a schedule's plan means, for a reviewer. Site-specific values are marked, so that review can merge similar schedules into one table. */
import { ours, type Phrase, say, slot, verbatim } from "../../common/phrase";
import { count } from "../../common/text";
import { parseUrn } from "../../host/contract";
import { isHidden, visible } from "../../host/hidden";
import { formatInstant } from "../../model/calendar";
import { omit } from "../../model/form/fields";
import { fullyKnown, hasPath, isWhole, pathsOf, unknownAs } from "../../model/form/partial";
import { flagOf } from "../../model/form/patch";
import { hidesReach, newlyReached, REACH_FIELDS } from "../../model/form/reach";
import type { PartialForm, Unknown } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { launchRemark } from "../../model/risk/launch";
import { type Remark, remark } from "../../model/risk/remark";
import {
  changedActions,
  type HoursContext,
  hasStarts,
  hoursRemarks,
  isGovernedByWindows,
  linesAfter,
  type Timetable,
  type Timing,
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
  asLastDeclared,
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

const FINISHED: Remark = {
  ...remark(
    "info",
    "schedule-finished",
    say`Its date has passed, so it launches nothing more, and can be deleted.`,
  ),
  isStanding: true,
};

const ROUNDED = remark(
  "info",
  "hours-unused",
  say`The service's cron is in UTC and by the hour, so a schedule uses only the whole hours that are inside its window in every season.`,
);

const PIN_UNSEEN = remark(
  "danger",
  "pin-unseen",
  say`The form that it pins may change, even by losing an exclusion, and is secret or unknown until apply.`,
);

/** These fields do not change what is attacked. A paused start is covered by the remarks on hours. */
const IGNORED_FIELDS = ["opName", "startPaused"];

const WHY_SUSPENDED: Record<SuspensionReason, string> = {
  code: "as the code says so",
  hold: "as the guardrails have a hold",
  freeze: "for a freeze",
  breach: "as it breaks the guardrails",
  template: "as its template was changed in the portal, and can no longer be pinned",
  finished: "as its date has passed. It launches nothing more, and can be deleted",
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
    ...suspensionRemarks(plan),
    ...(wanted && isToBeReviewed(plan) ? runRemarks(plan, wanted, context) : []),
    ...freezeRemarks(plan),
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
  if (plan.action === "wait") return { remarks: suspensionRemarks(plan) };
  return { remarks: plan.suspension?.reason === "finished" ? [FINISHED] : [] };
}

/** Its template's code is as it was, but a secret hides the pin, which follows the portal's side of the template too. */
function hasHiddenPin({ action, wanted }: ChangePlan): boolean {
  return action === "write" && wanted?.pin.isExact === false && !wanted.isPinChanged;
}

/** A suspension or a stop can end without a commit, so a change that waits for that is reviewed when it is made. */
export function isToBeReviewed({ action, inputs, prior, suspension }: ChangePlan): boolean {
  // Only a new date makes it launch again, and that is a change of its own.
  if (suspension?.reason === "finished") return false;
  return action === "write" || prior?.__waiting !== waitingDigest(inputs);
}

function named({ scheduleName }: { scheduleName: string }): Phrase {
  return visible(scheduleName) === undefined
    ? say`a schedule`
    : say`the schedule ${slot("Name", say`${scheduleName}`)}`;
}

/** Says that it is stopped or suspended. */
function suspensionRemarks({
  action,
  inputs,
  prior,
  existing,
  suspension,
  frozen,
  warnings,
}: ChangePlan): Remark[] {
  if (action === "wait") {
    const message = say`Leaves ${named(inputs)} stopped: it launches nothing, and its changes wait for pulumi-pentest enable.`;
    return [remark("caution", "schedule-stopped", message)];
  }
  if (suspension === undefined) return [];
  const isLaunching = hasStarts(existing?.cron ?? {});
  const lead = isLaunching
    ? say`Suspends ${named(inputs)}`
    : say`${ours(prior || existing ? "Leaves" : "Creates")} ${named(inputs)} suspended`;
  const { reason } = suspension;
  if (reason === "finished") {
    // It has a warning if its run was never written.
    const level = warnings?.some(({ code }) => code === "schedule-finished") ? "caution" : "info";
    return [remark(level, "schedule-finished", say`${lead}, ${ours(WHY_SUSPENDED[reason])}.`)];
  }
  const freeze = reason === "freeze" ? frozen : undefined;
  const zone = freeze?.freeze.timeZone ?? "";
  const until = freeze ? say`, until ${slot("Until", ours(formatInstant(freeze.end, zone)))}` : [];
  const level = isLaunching || reason !== "code" ? "caution" : "info";
  return [remark(level, "schedule-suspended", say`${lead}, ${ours(WHY_SUSPENDED[reason])}${until}.`)];
}

/** Says that it is frozen, or that its lines move only because of the freezes. */
function freezeRemarks({
  action,
  inputs,
  prior,
  existing,
  observed,
  calls,
  timing,
  frozen,
}: ChangePlan): Remark[] {
  if (action !== "write" || timing === undefined) return [];
  if (frozen) {
    const until = ours(formatInstant(frozen.end, frozen.freeze.timeZone));
    const when = inputs.rules?.isSecret ? [] : say` until ${until}`;
    const message = say`Its lines skip a freeze, so it launches nothing${when}.`;
    return [
      {
        ...remark("info", "freeze-skipped", message),
        isStanding: Boolean(prior?.suspendedUntil) && calls.length === 0,
      },
    ];
  }
  const held = existing?.cron ?? {};
  const moves = changedActions(held, linesAfter(held, calls)).length > 0;
  const isSameCode = changedActions(asLastDeclared(held, prior, observed.now), timing.cron).length === 0;
  const message = say`Moves its cron lines to match the freezes that lie ahead. Its hours stay the same.`;
  return moves && isSameCode && existing?.misread.length === 0
    ? [remark("info", "freeze-skipped", message)]
    : [];
}

/** The timetable that the code asks for, and what is needed to describe it. */
export function hoursOf(
  { inputs, observed, timing, freezes }: ChangePlan,
  { pin, params, breaches }: WantedRun,
): { timetable?: Timetable; context: HoursContext } {
  const { rules = {} } = inputs;
  const isInsideWindows = isGovernedByWindows(rules, pin) && !breaches.some(({ rule }) => rule === "windows");
  return {
    timetable: timing && timetableOf(timing.cron, params.form, timing.onceAt),
    context: {
      timeZone: timing?.window?.timeZone ?? "UTC",
      now: observed.now,
      freezes: rules.isSecret ? [] : freezes,
      isInsideWindows: isInsideWindows && !hasPath(pin.unknown, "maximumRunTime") && !pin.obstacle,
    },
  };
}

/** What a new window gives up to cron, and how long a late start could attack outside it. */
function windowRemarks({ isRounded, pauseHourly, lateStartHours }: Timing): Remark[] {
  const remarks = isRounded ? [ROUNDED] : [];
  const hours = ours(count(lateStartHours ?? 1, "closed hour"));
  if (pauseHourly === false) {
    const message = say`It pauses only as its window closes, so a pentest that its Runner starts late can attack for up to ${hours}.`;
    remarks.push(remark("caution", "single-pause", message));
  } else if (lateStartHours !== undefined) {
    const message = say`One cron line cannot pause in every closed hour, so a pentest that its Runner starts late can attack for up to ${hours}.`;
    remarks.push(remark("info", "late-start", message));
  }
  return remarks;
}

/** Compares what it will launch, and when, with what it did before. */
function runRemarks(plan: ChangePlan, wanted: WantedRun, context: ExplainContext): Remark[] {
  const { action, inputs, prior, existing, observed, timing } = plan;
  const { pin, params } = wanted;
  const catalogue = pin.catalogue ?? context.catalogue;
  const before = baselineOf(plan, wanted);
  const { timetable, context: hours } = hoursOf(plan, wanted);
  const launch = launchRemark({ ...pin, form: params.form }, catalogue);
  const eachRun: Remark = {
    ...launch,
    kind: "recurring-launch",
    message: say`At each run: ${launch.message}`,
  };
  const remarks: Remark[] = [];

  const wasHeld = prior?.suspendedFor === "code" || prior?.suspendedFor === "hold";
  const hasFired = timing?.onceAt !== undefined && timing.onceAt <= observed.now;
  const starts =
    existing?.cron.run === undefined && !hasFired && (action === "write" || !prior?.__pin || wasHeld);
  if (starts) {
    const lead = startRemark(plan);
    remarks.push(eachRun, timetable ? withHours(lead, timetable, hours) : lead);
  }
  // A suspended schedule holds no pin, so only the last one says whether this is another.
  const isSameCode =
    inputs.__templateRevision === prior?.__templateRevision && inputs.template === prior?.template;
  if (wanted.isPinChanged && !(isSameCode && observed.remote === undefined)) {
    const changes = pinChanges(before.pin, pin, catalogue);
    // For a first pin, the launch remark above gives its reach, and its template's remarks give its flags.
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
  } else if (before.timetable) remarks.push(...hoursRemarks(before.timetable, timetable, hours));

  const lastLines = before.timetable?.cron ?? {};
  const isNewWindow = changedActions(lastLines, timing?.cron ?? {}).some((name) => name !== "run");
  if (timing && isNewWindow) remarks.push(...windowRemarks(timing));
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
    before: before && { ...before, form: omit(comparableTo(pin, before.form), IGNORED_FIELDS) },
    after: { form: omit(pin.form, IGNORED_FIELDS), unknown: pin.unknown },
    unseen: pathsOf(pin.unknown),
    catalogue,
    isExistingTemplate: true,
  });
}

/** What it launched, and when, before this step. A replacement is compared with the schedule that it replaces. */
function baselineOf(
  { inputs, prior, replaces, existing, observed }: ChangePlan,
  { launched, pin }: WantedRun,
): { pin?: PartialForm; timetable?: Timetable } {
  const state = prior ?? replaces?.state;
  const form = launched ?? lastPinOf(state)?.form;
  // The service shows a secret's value to any key, and a review must not.
  const isSecret = state?.sealed || inputs.templateSealed === true || form === undefined;
  const held =
    existing?.cron.run === undefined
      ? writtenTimetable(state)
      : timetableOf(asLastDeclared(existing.cron, state, observed.now), form);
  const timetable = held && (isSecret ? { ...held, maximumRunTime: pin.form.maximumRunTime } : held);
  if (form === undefined && !state?.sealed) return { timetable };
  if (!isSecret) return { timetable, pin: { form: omit(form, pathsOf(pin.unknown)), unknown: pin.unknown } };
  const unknown = REACH_FIELDS.filter((name) => name !== "opType");
  return { timetable, pin: { form: omit(pin.form, unknown), unknown: unknownAs("secret", unknown) } };
}

/** The refusals that depend on a new template's default flags, which are not known until it exists. */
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
    return livePentestRemarks(observed, "cancel", ", as that may reach more than the schedule now does");
  if (cancels === "orphaned")
    return prior || observed.live?.length
      ? livePentestRemarks(observed, "cancel", ", as its schedule has gone from the portal")
      : [];
  if (
    action === "write" &&
    existing &&
    wanted?.isPinChanged &&
    (!wanted.pin.isExact || wanted.pin.rest === "default")
  )
    return livePentestRemarks(observed, "cancel", ", if this narrows the form").map((item) => ({
      ...item,
      kind: "may-cancel",
    }));
  const call = calls.find(({ kind }) => kind === "pauseLive" || kind === "suspendLive");
  // A schedule without a run cannot launch a pentest between the review and the apply.
  const isIdle = !hasStarts(existing?.cron ?? {}) && observed.live?.length === 0;
  if (call === undefined || isIdle) return [];
  const willBeCancelled =
    call.kind === "suspendLive" && observed.live?.some(({ op }) => mayResumeByItself(op.state));
  return willBeCancelled
    ? livePentestRemarks(observed, "cancel", ", as the service paused it, and may resume it")
    : livePentestRemarks(observed, "pause");
}

/** A run may fall between the review and the apply, so this is said even if no pentest is live yet. */
function livePentestRemarks({ live }: ObservedSchedule, kind: "pause" | "cancel", why = ""): Remark[] {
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
    const holder = parseUrn(observed.holder ?? "").name;
    const kept = say`The schedule ${name} is managed by ${holder} from now on`;
    return observed.isMerelyKept
      ? [remark("caution", "may-cancel", say`${kept}, but is deleted if --target leaves ${holder} out.`)]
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
    return [remark("caution", "schedule-deleted", message), ...livePentestRemarks(observed, "cancel")];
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
