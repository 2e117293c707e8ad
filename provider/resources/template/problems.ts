/** The messages about templates that several steps share. */
import { type Notice, notice } from "../../common/notice";
import type { Problem } from "../../common/problem";
import { listSome, printable, quote } from "../../common/text";
import { WAYS_TO_ACCEPT } from "../../model/risk/accepted";

export const NOT_WRITTEN = "The template was not written.";

export const NEEDS_UUID = "Make the template in the portal, and give its uuid.";

export const LAST_SCOPE = "was the template's last scope, and without one a pentest spreads without limit";

export const RISKS_UNCHECKED = notice(
  "risks-unchecked",
  "The guardrail maxRisk was not checked here, as no flag risks can be read. It is enforced at launch.",
);

export const STANDING_BREACH = "It breaks the guardrails, so it cannot be changed or launched as it is.";

export const UNACCEPTED = "Launches are blocked, as these fields were made riskier in the portal:";

export function unacceptedNotice(paths: readonly string[]): Notice {
  const fields = listSome(paths.map((path) => printable(path)));
  return notice("unaccepted", `${UNACCEPTED} ${fields}. ${WAYS_TO_ACCEPT}`);
}

export function notFound(field: string, uuid: string, baseUrl: string): Problem {
  return {
    field,
    value: quote(uuid),
    cause: `is not a template that this key can see at ${baseUrl}`,
    fix: "Check the uuid, the key and the region. If it was deleted in the portal, run `pulumi refresh`.",
  };
}

export function wrongName(actual: string): Problem {
  const rest = "or leave templateName out. If it was renamed in the portal, run `pulumi refresh`.";
  return {
    field: "templateName",
    cause: "is not the template's name, and nothing can rename a template",
    fix: `Write the name that it has, ${rest}`,
    exactFix: `Write ${quote(actual)}, ${rest}`,
  };
}
