/** Reports what was changed in the portal in a stack's schedules, and lines that an `up` should have moved. */

import { knownRunners } from "../../api/operations/account";
import { listSchedules, type RemoteSchedule } from "../../api/operations/schedules";
import { findCachedTemplate } from "../../api/operations/templateCache";
import type { Template } from "../../api/operations/templates";
import { requireAbility, type Service } from "../../api/service";
import type { Pentest } from "../../api/types";
import { groupBy } from "../../common/group";
import { listed, ours, type Phrase, say, slot, verbatim } from "../../common/phrase";
import type { StackIdentity } from "../../host/contract";
import { isHidden } from "../../host/hidden";
import { DAY, formatInstant } from "../../model/calendar";
import { omit } from "../../model/form/fields";
import { opTypeOf } from "../../model/form/opTypes";
import { drifted } from "../../model/form/ownership";
import { fullyKnown } from "../../model/form/partial";
import { differences, flagOf } from "../../model/form/patch";
import type { Form, Unknown } from "../../model/form/types";
import { explainChange } from "../../model/risk";
import { type Level, type Remark, remark } from "../../model/risk/remark";
import {
  excess,
  findSkipFaults,
  hasStarts,
  hoursRemarks,
  narrow,
  nextFreezePeriod,
  runsIn,
  timetableOf,
  unknownRunnerRemarks,
} from "../../model/schedule";
import { listLiveStates } from "../../pentests/live";
import { scheduleTag } from "../../pentests/scheduled";
import { staysPaused } from "../../pentests/states";
import { readTag } from "../../pentests/tag";
import { readServiceFacts } from "../account";
import type { Drift, DriftSubject, Unmanaged } from "../explanation";
import { readRules } from "../recorded";
import { findOrphans, isLost, requireOwnAccount } from "./ownership";
import { launchedFormOf } from "./pin";
import { asLastDeclared, lastPinOf, type ScheduleState, writtenTimetable } from "./state";

type Subject = DriftSubject<ScheduleState>;

/** From this long before lines would launch on a wrong day, that is danger. */
const REPEAT_WARNING = 60 * DAY;

const RECONCILE = say`Run pulumi-pentest reconcile --stack NAME, or the nightly workflow.`;

const LOST = remark(
  "danger",
  "schedule-lost",
  say`Another stack has adopted it, so this stack no longer changes it.`,
);

const ORPHANED = remark(
  "danger",
  "schedule-orphaned",
  say`This stack wrote it, and it launches, but no resource holds it, so no guardrail reaches it. pulumi-pentest reconcile suspends it.`,
);

export async function scheduleDrift(
  service: Service,
  subjects: Subject[],
  stack: StackIdentity | undefined,
): Promise<{ drifts: Drift[] } & Unmanaged> {
  if (subjects.length === 0 && !service.dialect.can("schedules")) return { drifts: [], unmanaged: [] };
  requireAbility(service, "schedules", "read schedules", "Check the URL.");
  const all = new Map((await listSchedules(service)).map((schedule) => [schedule.name, schedule]));
  const facts = await readServiceFacts(service);
  for (const { revealed } of subjects) requireOwnAccount(revealed, facts, all.get(revealed.scheduleName));
  const isLaunching = (remote: RemoteSchedule | undefined): remote is RemoteSchedule =>
    remote?.enabled === true && hasStarts(remote.cron);
  const anyIsIdle = subjects.some(({ state }) => !isLaunching(all.get(state.scheduleName)));
  const live = groupBy(
    anyIsIdle ? await listLiveStates(service) : [],
    ({ name }) => readTag(name)?.declaration,
  );
  const now = service.runtime.now();

  const drifts = subjects.map(async (subject): Promise<Drift> => {
    const { urn, state, revealed } = subject;
    const remote = all.get(state.scheduleName);
    if (isLost(state, remote ?? null)) return { urn, remarks: [LOST] };
    const unseen: Unknown[] = isHidden(revealed.__guardrails)
      ? [{ why: "secret", what: "the guardrails' freezes" }]
      : [];
    const remarks = [...statusRemarks(state, remote, now), ...freezeRemarks(subject, remote, now)];
    if (!isLaunching(remote))
      return {
        urn,
        remarks: [...remarks, ...unpausedRemarks(live.get(scheduleTag(state.scheduleName).declaration))],
        unseen,
      };
    if (isHidden(revealed.__pin)) unseen.push({ why: "secret", what: "the form that was pinned" });
    const { params, runError, misread } = remote;
    const last = lastPinOf(revealed);
    const found =
      revealed.template &&
      (await findCachedTemplate(service, revealed.template, last && opTypeOf(last.form)));
    const failure = say`The service reports a failure: ${state.sealed ? say`see the portal` : verbatim(runError ?? "")}`;
    const misreading = say`The service will fire its ${listed(misread)} at other times than the line says.`;
    remarks.push(
      ...pinRemarks(subject, remote, found ? found.template : undefined),
      ...heldHoursRemarks(subject, remote, now),
      ...(misread.length > 0 ? [remark("danger", "hours-unseen", misreading)] : []),
      // A pause or a resume that has nothing to act on may report an error too.
      ...(runError ? [remark("caution", "schedule-failed", failure)] : []),
      ...unknownRunnerRemarks(params?.form ?? {}, await knownRunners(service), state.sealed),
    );
    return { urn, remarks, unseen };
  });
  const managed = new Set(subjects.map(({ state }) => state.scheduleName));
  const organization = subjects.find(({ state }) => state.organization)?.state.organization;
  const orphans = stack ? findOrphans([...all.values()], { organization, ...stack }, managed) : [];
  const others = [...all.values()].filter(
    (other) => !managed.has(other.name) && !other.isEmpty && !orphans.includes(other),
  );
  return {
    drifts: [
      ...(await Promise.all(drifts)),
      ...orphans.map(({ name }) => ({ urn: "", name, remarks: [ORPHANED] })),
    ],
    unmanaged: others.map(({ name }) => ({ uuid: name, name })),
  };
}

/** Whether it is stopped, gone or launching, where state expects otherwise. */
function statusRemarks(
  { scheduleName, stopped, suspendedFor, __onceAt }: ScheduleState,
  remote: RemoteSchedule | undefined,
  now: number,
): Remark[] {
  if (remote?.enabled === false)
    return [
      remark("caution", "schedule-stopped", say`It is stopped, and stays so until pulumi-pentest enable.`),
    ];
  if (remote === undefined || remote.isEmpty)
    return [remark("caution", "schedule-gone", say`The schedule ${scheduleName} was deleted in the portal.`)];
  const hasFired = __onceAt !== undefined && __onceAt <= now;
  if (remote.cron.run === undefined && suspendedFor === undefined && !hasFired)
    return [
      remark(
        "caution",
        "schedule-suspended",
        say`It has no run, until pulumi-pentest reconcile or an apply writes one.`,
      ),
    ];
  if (!hasStarts(remote.cron)) return [];
  if (suspendedFor !== undefined && suspendedFor !== "freeze")
    return [
      remark("danger", "schedule-enabled", say`It launches, although the code or the guardrails suspend it.`),
    ];
  return stopped ? [remark("caution", "schedule-enabled", say`It was enabled again in the portal.`)] : [];
}

/** The pentests of a schedule that is gone, stopped or suspended. */
function unpausedRemarks(live: Pentest[] = []): Remark[] {
  return live
    .filter(({ state }) => !staysPaused(state))
    .map(({ opId }) =>
      remark("danger", "pause-lost", say`Its pentest ${opId} is live, and nothing will pause it.`),
    );
}

/** Compares the hours that the service holds with those that were last written. */
function heldHoursRemarks(
  { state, revealed }: Subject,
  { cron, params }: RemoteSchedule,
  now: number,
): Remark[] {
  const held = timetableOf(asLastDeclared(cron, revealed, now), params?.form);
  const { cron: lines = {}, startPaused, onceAt } = writtenTimetable(revealed) ?? {};
  // After its one date, `up` may have taken the run and left the rest for its pentest.
  const hasFired = onceAt !== undefined && onceAt <= now;
  const written = {
    cron: hasFired && cron.run === undefined ? { ...lines, run: undefined } : lines,
    maximumRunTime: held.maximumRunTime,
    startPaused: lastPinOf(revealed) ? startPaused : held.startPaused,
  };
  const remarks = hoursRemarks(written, held, { timeZone: state.timeZone, now });
  const [repeat] = hasFired ? runsIn(cron, { start: now + 1, end: now + REPEAT_WARNING }) : [];
  if (repeat === undefined) return remarks;
  const when = ours(formatInstant(repeat, state.timeZone));
  const message = say`Its date has passed, and cron has no year, so it will launch again at ${when}. ${RECONCILE}`;
  return [...remarks, remark("danger", "hours-widened", message)];
}

/** Lines that skip the freezes are no drift, unless the `up` that should have moved them has not run. */
function freezeRemarks(
  { state, revealed }: Subject,
  remote: RemoteSchedule | undefined,
  now: number,
): Remark[] {
  const { freezes } = readRules({ __guardrails: revealed.__guardrails }) ?? {};
  const declared = writtenTimetable(revealed);
  if (freezes === undefined || !remote?.enabled) return [];
  if (!hasStarts(remote.cron)) {
    const isOver = (nextFreezePeriod(freezes, now)?.start ?? Number.POSITIVE_INFINITY) > now;
    const message = say`Its freeze is over, and it is still suspended. ${RECONCILE}`;
    return state.suspendedFor === "freeze" && isOver
      ? [remark("caution", "schedule-suspended", message)]
      : [];
  }
  if (declared === undefined) return [];
  const allowsLists = !state.__lacksLists && !state.__refusesLists;
  const { attacksAt, repeatsAt, missesAt } = findSkipFaults(declared, freezes, {
    now,
    allowsLists,
    held: remote.cron,
  });
  const at = (time: number): Phrase =>
    isHidden(state.__guardrails)
      ? []
      : say`, first at ${slot("First at", ours(formatInstant(time, state.timeZone)))}`;
  const isNear = (time: number): boolean => time < now + REPEAT_WARNING;
  const remarks: Remark[] = [];
  const add = (level: Level, message: Phrase): void => {
    remarks.push(remark(level, "freeze-clash", say`${message}. ${RECONCILE}`));
  };
  if (attacksAt !== undefined)
    add(
      isNear(attacksAt) ? "danger" : "caution",
      say`Its lines do not skip a freeze, so it would start a pentest in or just before it${at(attacksAt)}`,
    );
  if (repeatsAt !== undefined && isNear(repeatsAt))
    add(
      "danger",
      say`Its lines still list last year's dates, which now fall on other weekdays${at(repeatsAt)}`,
    );
  if (missesAt !== undefined)
    add(
      "caution",
      say`Its lines have not been moved on around a freeze, so it misses nights that are clear${at(missesAt)}`,
    );
  return remarks;
}

function pinRemarks({ state, revealed }: Subject, { params }: RemoteSchedule, template?: Template): Remark[] {
  if (params === undefined) return [];
  const [last, launched] = [lastPinOf(revealed), launchedFormOf(params, template)];
  const remarks: Remark[] = [];
  if (!params.isWhole || launched === undefined) {
    const message = say`Its run no longer pins the whole form, so a template can widen it.`;
    remarks.push(remark("danger", "pin-lost", message));
  }
  if (params.isWhole && state.__owner && !state.__sprays && !params.clearsPasswords) {
    const message = say`Its run no longer clears the passwords, so any that its template holds are sprayed.`;
    remarks.push({ ...remark("danger", "pin-lost", message), fields: ["passwordsToSpray"] });
  }
  const compared = (form: Form): Form =>
    omit(form, state.__startsPaused ? ["opName", "startPaused"] : ["opName"]);
  if (last && launched && differences(compared(last.form), compared(launched)).length > 0) {
    const [before, after] = [fullyKnown(compared(last.form)), fullyKnown(compared(launched))];
    const secret = say`The form that it launches, which holds a secret, was changed in the portal.`;
    remarks.push(
      ...(state.sealed
        ? [remark("danger", "scope-unseen", secret)]
        : explainChange({ before, after, unseen: [], catalogue: last.catalogue, isExistingTemplate: true })),
    );
  }
  if (template === undefined)
    return [...remarks, remark("caution", "template-gone", say`Its template is gone, so its runs may fail.`)];
  return launched ? [...remarks, ...staleRemarks(launched, params.isWhole, template, last?.code)] : remarks;
}

/** A pin is stale where `narrow`, by which `up` makes the next one, would take something from it. */
function staleRemarks(
  launched: Form,
  isWhole: boolean,
  template: Template,
  code: Form | undefined,
): Remark[] {
  const { form: next, emptied } = narrow(launched, template.form);
  const beyond = emptied ? [emptied] : excess(launched, next);
  // `up --refresh` gives the template its declared values back, which would delete an emergency exclusion.
  const undone = code ? drifted(code, template.form).filter((path) => beyond.includes(path)) : beyond;
  const advice =
    undone.length > 0
      ? say`Add the portal's edit of ${listed(undone)} to the code: pulumi up --refresh would undo it.`
      : RECONCILE;
  const stale = remark(
    "danger",
    "pin-stale",
    say`It reaches more than its template now does, in ${listed(beyond)}. ${advice}`,
  );
  const loose = Object.entries(template.form.featureFlags ?? {})
    .filter(([name, value]) => value === true && flagOf(launched, name) === undefined)
    .map(([name]) => name);
  if (template.form.allAuthorizedAssets) loose.push("allAuthorizedAssets");
  const unpinned = say`Its template has ${listed(loose)} on, which the pin does not hold. ${RECONCILE}`;
  return [
    ...(beyond.length > 0 ? [{ ...stale, fields: beyond }] : []),
    ...(isWhole && loose.length > 0 ? [remark("danger", "pin-stale", unpinned)] : []),
  ];
}
