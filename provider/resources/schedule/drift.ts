import { listSchedules, type Schedule } from "../../api/operations/schedules";
import type { Template } from "../../api/operations/templates";
import { requireAbility, type Service } from "../../api/service";
import type { Pentest } from "../../api/types";
import { listed, say, verbatim } from "../../common/phrase";
import { tryJson } from "../../common/values";
import { isHidden, visible } from "../../host/hidden";
import { omit } from "../../model/form/fields";
import { differences } from "../../model/form/patch";
import { explainChange } from "../../model/risk";
import { type Remark, remark } from "../../model/risk/remark";
import { asLaunched, excess, freezeRemarks, hoursRemarks } from "../../model/schedule";
import { listLiveStates } from "../../pentests/live";
import { launchedBy } from "../../pentests/scheduled";
import { isPaused } from "../../pentests/states";
import type { Drift, DriftSubject, Unmanaged } from "../explanation";
import { findOwnTemplate } from "./observe";
import { launchedFormOf } from "./planWrite";
import { lastPinOf, type ScheduleState } from "./state";

export async function scheduleDrift(
  service: Service,
  subjects: DriftSubject<ScheduleState>[],
): Promise<{ drifts: Drift[] } & Unmanaged> {
  if (subjects.length === 0 && !service.dialect.can("schedules")) return { drifts: [], unmanaged: [] };
  requireAbility(service, "schedules", "read schedules", "Check the URL.");
  const all = new Map((await listSchedules(service)).map((schedule) => [schedule.name, schedule]));
  const isUnwatched = subjects.some(({ state }) => !all.get(state.scheduleName)?.enabled);
  const live = isUnwatched ? await listLiveStates(service) : [];
  const drifts = subjects.map(async (subject): Promise<Drift> => {
    const { urn, revealed } = subject;
    const template = await findOwnTemplate(revealed, service);
    const remote = all.get(revealed.scheduleName);
    const remarks = statusRemarks(subject.state, remote, live);
    if (!remote?.enabled) return { urn, remarks };
    const { __guardrails: freezes, __pin: pin } = revealed;
    return {
      urn,
      remarks: [
        ...remarks,
        ...pinRemarks(subject, remote, template),
        ...timeRemarks(subject, remote, service.runtime.now()),
      ],
      unseen: [
        ...(isHidden(pin) ? [{ why: "secret", what: "the form that was pinned" } as const] : []),
        ...(isHidden(freezes) ? [{ why: "secret", what: "the guardrails' freezes" } as const] : []),
      ],
    };
  });
  const managed = new Set(subjects.map(({ state }) => state.scheduleName));
  const others = [...all.values()].filter(({ name, isEmpty }) => !managed.has(name) && !isEmpty);
  return { drifts: await Promise.all(drifts), unmanaged: others.map(({ name }) => ({ uuid: name, name })) };
}

function statusRemarks(state: ScheduleState, remote: Schedule | undefined, live: Pentest[]): Remark[] {
  const remarks: Remark[] = [];
  if (remote === undefined && state.enabled)
    remarks.push(
      remark("caution", "schedule-gone", say`The schedule ${state.scheduleName} was deleted in the portal.`),
    );
  else if (remote?.enabled && (state.disabledBy ?? "outside") !== "outside")
    remarks.push(
      remark(
        "danger",
        "schedule-enabled",
        say`It is enabled, although the code or the guardrails disabled it.`,
      ),
    );
  else if (remote?.enabled && !state.enabled)
    remarks.push(remark("caution", "schedule-enabled", say`It was enabled again in the portal.`));
  else if (remote?.enabled === false && (state.disabledBy ?? "outside") === "outside")
    remarks.push(
      remark(
        "caution",
        "schedule-disabled",
        say`It was disabled outside the code, and stays so until the code enables it anew.`,
      ),
    );
  const running = remote?.enabled
    ? []
    : launchedBy(state.scheduleName, live).filter((op) => !isPaused(op.state));
  for (const { opId } of running)
    remarks.push(
      remark("danger", "pause-lost", say`Its pentest ${opId} is live, and nothing will pause it.`),
    );
  if (remote?.enabled && remote.lastError) {
    const error = state.sealed ? say`see the portal` : verbatim(remote.lastError);
    remarks.push(remark("caution", "schedule-failed", say`The service reports a failure: ${error}`));
  }
  return remarks;
}

function pinRemarks(
  { state, revealed }: DriftSubject<ScheduleState>,
  { params }: Schedule,
  template?: Template,
): Remark[] {
  if (params === undefined) return [];
  const [last, launched] = [lastPinOf(revealed), launchedFormOf(params, template)];
  const remarks: Remark[] = [];
  if (!params.isWhole || launched === undefined)
    remarks.push(
      remark("danger", "pin-lost", say`Its run no longer pins the whole form, so a template can widen it.`),
    );
  if (last && launched && differences(omit(last.form, ["opName"]), omit(launched, ["opName"])).length > 0) {
    const side = (form: typeof launched): { form: typeof launched; unknown: [] } => ({
      form: omit(form, ["opName"]),
      unknown: [],
    });
    const change = { before: side(last.form), after: side(launched), unseen: [], catalogue: last.catalogue };
    const secret = remark(
      "danger",
      "scope-unseen",
      say`The form that it launches, which holds a secret, was changed in the portal.`,
    );
    remarks.push(...(state.sealed ? [secret] : explainChange({ ...change, isExistingTemplate: true })));
  }
  if (template === undefined)
    return [...remarks, remark("caution", "template-gone", say`Its template is gone, so its runs may fail.`)];
  const beyond = launched ? excess(launched, asLaunched(template.form)) : [];
  if (beyond.length > 0) {
    const message = say`It reaches more than its template now does, in ${listed(beyond)}. Run pulumi up --refresh.`;
    remarks.push({ ...remark("danger", "pin-stale", message), fields: beyond });
  }
  const loose = Object.entries(template.form.featureFlags ?? {})
    .filter(([name, value]) => value === true && !Object.hasOwn(params.form.featureFlags ?? {}, name))
    .map(([name]) => name);
  if (template.form.allAuthorizedAssets) loose.push("allAuthorizedAssets");
  if (params.isWhole && loose.length > 0)
    remarks.push(
      remark(
        "danger",
        "pin-stale",
        say`Its template has ${listed(loose)} on, which the pin does not hold. Run pulumi up --refresh.`,
      ),
    );
  return remarks;
}

function timeRemarks(
  { state, revealed }: DriftSubject<ScheduleState>,
  { cron, params }: Schedule,
  now: number,
): Remark[] {
  const timetable = { cron, maximumRunTime: params?.form.maximumRunTime };
  const written = { ...timetable, cron: state.__writtenCron ?? {} };
  const clashes = freezeRemarks(
    Object(tryJson(visible(revealed.__guardrails) ?? "{}")),
    timetable,
    now,
    true,
  );
  const secret = say`It may attack in a freeze of the coming week. Cron cannot skip it: set enabled: false.`;
  return [
    ...hoursRemarks(written, timetable, state.timeZone, now),
    ...clashes.map((item) => (isHidden(state.__guardrails) ? { ...item, message: secret } : item)),
  ];
}
