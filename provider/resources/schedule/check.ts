/** Checks what the program wrote for a schedule, beside the other schedules of the program. */

import { knownRunners } from "../../api/operations/account";
import { confirmsLines } from "../../api/operations/schedules";
import { notice } from "../../common/notice";
import type { Problem } from "../../common/problem";
import { listSome, quote } from "../../common/text";
import { canonicalJson, hasUnknown, type JsonObject, UNKNOWN } from "../../common/values";
import { parseUrn } from "../../host/contract";
import { fullyKnown } from "../../model/form/partial";
import type { Form } from "../../model/form/types";
import * as valueTypes from "../../model/form/valueTypes";
import { freezesOf } from "../../model/guardrails";
import {
  adviseNextDate,
  parseTiming,
  RunnerBookings,
  runnerKey,
  type Timing,
  timetableOf,
} from "../../model/schedule";
import type { Check } from "../check";
import type { Run } from "../run";
import { checkLink, declaredForm, declaredJson } from "../template/link";
import { PUBLIC_INPUTS, TIMING_INPUTS } from "./inputNames";
import { formToLaunch } from "./pin";

const IN_CLEAR = notice(
  "pin-in-clear",
  "Its template has a secret field. A schedule holds the whole form, apart from passwords, where any reader of the account sees it.",
);

/** The schedules that each run has checked so far, and the Runners that it has warned of. */
const runnersOfRun = new WeakMap<Run, { bookings: RunnerBookings; warned: Set<string> }>();

export async function checkSchedule(check: Check): Promise<JsonObject> {
  const { olds } = check.request;
  const secret = PUBLIC_INPUTS.filter((name) => check.isSecret(name));
  if (secret.length > 0) {
    const cause = "is a secret, but any reader of the account would see it";
    check.add(secret.map((field) => ({ field, cause, fix: "Pass the plain value, with pulumi.unsecret." })));
    return { scheduleName: UNKNOWN };
  }
  const { project, stack, name } = parseUrn(check.context.urn);
  const oldName = typeof olds.scheduleName === "string" ? olds.scheduleName : undefined;
  const scheduleName =
    check.input("scheduleName", valueTypes.text) ?? oldName ?? `${project}-${stack}-${name}`;
  claimName(check, scheduleName);
  const link = checkTemplate(check);
  const timing = await checkTiming(check);
  const enabled = check.input("enabled", valueTypes.toggle) ?? true;
  if (timing && enabled !== false && check.rules.hold === undefined) await warnOfClash(check, timing);
  return {
    ...link,
    ...timingInputs(check, timing),
    scheduleName,
    enabled,
    organization: check.request.news.organization,
    adopt: check.input("adopt", valueTypes.toggle) || undefined,
    onHold: check.rules.hold === undefined ? undefined : true,
    retainOnDelete: check.context.retainOnDelete || undefined,
  };
}

function checkTemplate(check: Check): JsonObject {
  const field = "template";
  const link = checkLink(check);
  const handover = check.context.template;
  if (link.template === undefined) {
    check.add([{ field, cause: "is missing", fix: "Pass an OpTemplate." }]);
  } else if (link.template !== UNKNOWN && handover === undefined) {
    const cause = "is not an OpTemplate of this program, and a schedule attacks only what the code declares";
    const fix =
      "Adopt it with an OpTemplate that has this uuid (`pulumi-pentest export` writes one), and pass that.";
    check.add([{ field, cause, fix }]);
  }
  if (check.isIgnored(field))
    check.add([
      { field, cause: "is in ignoreChanges, which would freeze the pin", fix: "Remove it from there." },
    ]);
  const passwords = handover ? handover.declared.passwordsToSpray : UNKNOWN;
  const __sprays = hasUnknown(passwords)
    ? UNKNOWN
    : (Array.isArray(passwords) && passwords.length > 0) || undefined;
  if (handover === undefined || link.templateSealed === UNKNOWN)
    return { ...link, __templateRevision: UNKNOWN, __sprays };
  if (link.templateSealed) check.warn(IN_CLEAR);
  // Unlike an Op, a schedule follows its template's code, so it keeps a copy even if that must be sealed.
  const form = declaredJson(handover);
  const { __templateRevision: last, __templateForm: lastForm } = check.request.olds;
  const revision = (typeof last === "number" ? last : 0) + (lastForm === form ? 0 : 1);
  return {
    ...link,
    __templateForm: form,
    __templateRevision: form === UNKNOWN ? UNKNOWN : revision,
    __sprays,
  };
}

async function checkTiming(check: Check): Promise<Timing | undefined> {
  const { news } = check.request;
  let { value, problems } = parseTiming(news, check.now);
  // The advice for a bad input must name a value that this service would take.
  if (problems.length > 0) {
    await check.withService(async (service) => {
      ({ problems } = parseTiming(news, check.now, await confirmsLines(service)));
    });
  }
  check.add(
    problems.map((problem) => (problem.field === "startOn" ? withNextDate(problem, check) : problem)),
  );
  return value;
}

/** If `startOn` is a date on which the window is closed, the advice names the next date that would do. */
function withNextDate(problem: Problem, check: Check): Problem {
  const { rules, now, request } = check;
  const form = templateFormOf(check) ?? {};
  const dateRules = {
    freezes: freezesOf(rules, fullyKnown(form)),
    isSecret: rules.isSecret,
    maximumRunTime: form.maximumRunTime,
    now,
  };
  return { ...problem, exactFix: adviseNextDate(request.news, dateRules) ?? problem.exactFix };
}

function timingInputs({ request: { news } }: Check, timing: Timing | undefined): JsonObject {
  if (timing === undefined)
    return Object.fromEntries(
      TIMING_INPUTS.map((name) => [name, (news[name] ?? null) === null ? undefined : UNKNOWN]),
    );
  const { startOn, window, pauseHourly, cron } = timing;
  return window ? { startOn, window, pauseHourly } : { cron };
}

/** Warns of the first clash on each Runner. A review, which sees all the schedules together, names the rest. */
async function warnOfClash(check: Check, timing: Timing): Promise<void> {
  const form = templateFormOf(check);
  let key = form && runnerKey(form);
  if (form === undefined || key === undefined) return;
  // One template may give a Runner's name, and another its uuid.
  if (!form.runnerUuid) {
    await check.withService(async (service) => {
      key = runnerKey(form, await knownRunners(service));
    });
  }
  const [{ urn }, runner] = [check.context, check.connectionKey + key];
  const seen = runnersOfRun.get(check.run) ?? { bookings: new RunnerBookings(check.now), warned: new Set() };
  runnersOfRun.set(check.run, seen);
  if (seen.warned.has(runner)) return;
  const timetable = timetableOf(timing.cron, formToLaunch(form, timing), timing.onceAt);
  seen.bookings.add(urn, { runner, timetable });
  const others = seen.bookings.clashesOf(urn).map((other) => quote(parseUrn(other).name));
  if (others.length === 0) return;
  seen.warned.add(runner);
  const message = `Its pentests can be live on one Runner together with those of ${listSome(others)}, so some may start late. Give each its own day, as pentest.rota does, or a shorter maximumRunTime.`;
  check.warn(notice("runner-shared", message));
}

function templateFormOf({ context: { template } }: Check): Form | undefined {
  return template && declaredForm(declaredJson(template));
}

/** Two resources on one schedule would undo each other's writes. */
function claimName(check: Check, name: string): void {
  if (name === UNKNOWN || check.connection === undefined) return;
  const key = canonicalJson(["Schedule", check.connectionKey, name.trim()]);
  check.add(check.run.claims.addExclusive(check.context.urn, key, "scheduleName", "schedule"));
}
