/** Finds the Runner that a form names among those of the account. */
import { type Notice, notice } from "../../common/notice";
import { describeProblem } from "../../common/problem";
import { quote, suggest } from "../../common/text";
import type { Form } from "../form/types";
import { id } from "../form/valueTypes";

export interface NamedRunner {
  uuid: string;
  name: string;
}

/** The account's Runner that a form names, by its uuid or else by its name. */
export function findRunner<Runner extends NamedRunner>(
  form: Form,
  runners: readonly Runner[],
): Runner | undefined {
  const uuid = id.key(form.runnerUuid ?? "");
  return runners.find((runner) => (uuid ? id.key(runner.uuid) === uuid : runner.name === form.runnerName));
}

/** Equal for two forms that name one Runner, in whichever way. Absent if a form names none. */
export function runnerKey(form: Form, runners: readonly NamedRunner[] = []): string | undefined {
  return id.key(findRunner(form, runners)?.uuid ?? form.runnerUuid ?? "") || form.runnerName;
}

/**
 * The Runner that a form names and the account lacks, with what could have been meant.
 * @param runners absent if they could not be listed
 */
export function unknownRunner(
  form: Form,
  runners: readonly NamedRunner[] | undefined,
): { field: "runnerUuid" | "runnerName"; value: string; candidates: string[] } | undefined {
  const field = form.runnerUuid ? "runnerUuid" : "runnerName";
  const value = form[field];
  if (!value || runners === undefined || findRunner(form, runners)) return undefined;
  return { field, value, candidates: runners.map(({ uuid, name }) => (form.runnerUuid ? uuid : name)) };
}

export function runnerWarnings(
  form: Form,
  runners: readonly NamedRunner[] | undefined,
  secretFields: readonly string[],
): Notice[] {
  const unknown = unknownRunner(form, runners);
  if (unknown === undefined) return [];
  const { field, value, candidates } = unknown;
  const cause = "is not a Runner of this account, so no pentest would start";
  const fix = "Check it in the portal.";
  const problem = { field, value: quote(value), cause, fix, exactFix: suggest(value, candidates, fix) };
  return [notice("runner-unknown", describeProblem(problem, secretFields))];
}
