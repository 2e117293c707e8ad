import type { RemoteSchedule } from "../../provider/api/operations/schedules";
import { listSome, printable } from "../../provider/common/text";
import { lacksRunner } from "../../provider/model/form/opTypes";
import {
  ACTIONS,
  asLaunched,
  type Cron,
  excess,
  parseTiming,
  plainLine,
} from "../../provider/model/schedule";
import { launchedFormOf } from "../../provider/resources/schedule/pin";
import { type Adoption, survives } from "./adoption";

/** The declaration that adopts a schedule, so that it attacks the same things at the same times. */
export interface ScheduleAdoption {
  name: string;
  enabled: boolean;
  /** Both are absent if there is an obstacle. */
  template?: Adoption;
  cron?: Cron;
  /** Why it stays with the portal. Printable. */
  obstacle?: string;
}

export function toScheduleAdoption(
  schedule: RemoteSchedule,
  templates: Adoption[],
  now: number,
  allowsLists: boolean,
): ScheduleAdoption {
  const { name, enabled, params } = schedule;
  const left = (obstacle: string): ScheduleAdoption => ({ name, enabled, obstacle });
  if (!/\S/.test(name) || !survives(name)) return left("has a name that code cannot declare");
  if (params === undefined) return left("launches nothing");
  const actions = ACTIONS.filter((action) => schedule.cron[action] !== undefined);
  const lines = actions.map((action) => [action, plainLine(schedule.cron[action] ?? "") ?? ""]);
  const cron = parseTiming({ cron: Object.fromEntries(lines) }, now, allowsLists).value?.cron;
  if (cron === undefined) return left("has cron lines that code cannot declare");
  // Such as a Runner that is named beside the form. Adopting would drop it.
  if (params.unread?.length)
    return left(
      `has ${listSome(params.unread.map((key) => printable(key)))} in its params, which a pin would drop`,
    );

  const [template, namesake] = templates.filter(({ label }) => label === params.templateName);
  if (template === undefined || namesake) return left("does not name one of these templates");
  if (template.leftOut.length > 0) return left("has a template that code cannot declare in full");
  const form = asLaunched(template.form);
  const launched = launchedFormOf(params, { name: template.label, form: template.form }) ?? {};
  // Adopting pins the template's form in place of the run's own, which must change nothing.
  const differing = [...new Set([...excess(form, launched), ...excess(launched, form)])];
  if (Boolean(form.startPaused) !== Boolean(launched.startPaused)) differing.push("startPaused");
  if (differing.length > 0)
    return left(`differs from its template in ${listSome(differing.map((path) => printable(path)))}`);
  if (template.hasNoScope) return left("has a template without a scope");
  if (lacksRunner(form)) return left("has a template without a Runner");
  return { name, enabled, template, cron };
}
