/** A stop outlives a rename: a new schedule gets no first run while a stopped one of ours covers its targets. */
import { findCachedSchedule, readSchedule, type ScheduleStatus } from "../../api/operations/schedules";
import type { Service } from "../../api/service";
import { listSome, quote } from "../../common/text";
import { hidesReach } from "../../model/form/reach";
import { listedForm } from "../../model/form/shownForm";
import type { Form, PartialForm } from "../../model/form/types";
import { mayAttack } from "../../model/guardrails";
import { changedActions, IDLE_PAUSE } from "../../model/schedule";
import { intersect } from "../../model/scope/addresses";
import { findLastPentest } from "../../pentests/recent";
import { hasTagOf, scheduleTag } from "../../pentests/scheduled";

export interface StoppedSchedule {
  name: string;
  /** Its pin, or else the scope of its last pentest. With neither, a form without a limit. Absent if it is not ours. */
  form?: Form;
  templateName?: string;
}

/** The schedule that is about to get its first run. */
export interface FirstRun {
  name: string;
  pin: PartialForm;
  templateName?: string;
  /** The names that its resource had before. A stop of those counts whatever they reached. */
  formerNames: readonly string[];
}

export function readStoppedSchedules(
  service: Service,
  all: readonly ScheduleStatus[],
): Promise<StoppedSchedule[]> {
  const stopped = all.filter(({ enabled }) => !enabled);
  return Promise.all(
    stopped.map(async ({ name }) => {
      const { params, cron = {} } = (await readSchedule(service, name, findCachedSchedule)) ?? {};
      if (params) return hasTagOf(name, params.form.opName) ? { name, ...params } : { name };
      const last = await findLastPentest(service, scheduleTag(name).declaration);
      if (last) return { name, form: listedForm(last) };
      // Only this provider writes the idle pause. Nothing says what that schedule reached, so it could be any address.
      return changedActions(cron, { pause: IDLE_PAUSE }).length === 0 ? { name, form: {} } : { name };
    }),
  );
}

/** Why the run must not be written, if a stop forbids it. */
export function describeStopsOver(run: FirstRun, stopped: readonly StoppedSchedule[]): string | undefined {
  const { pin, templateName, formerNames } = run;
  const reach = hidesReach(pin) ? [] : mayAttack(pin.form);
  const covers = (other: StoppedSchedule): boolean =>
    formerNames.includes(other.name) ||
    (templateName !== undefined && other.templateName === templateName) ||
    (pin.form.assetGroupUuid !== undefined && other.form?.assetGroupUuid === pin.form.assetGroupUuid) ||
    (other.form !== undefined && intersect(mayAttack(other.form), reach).length > 0);
  const names = stopped
    .filter((other) => other.name !== run.name && covers(other))
    .map(({ name }) => quote(name));
  if (names.length === 0) return undefined;
  return `It would attack what the stopped schedule ${listSome(names)} did, which would undo that stop. End the stop first, with \`pulumi-pentest enable\` and that name.`;
}
