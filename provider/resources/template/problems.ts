import type { Service } from "../../api/service";
import type { Problem } from "../../common/problem";
import { quote } from "../../common/text";

export const NOT_WRITTEN = "The template was not written.";

export const NEEDS_UUID = "Make the template in the portal, and give its uuid.";

export const LAST_SCOPE = "was the template's last scope, and without one a pentest spreads without limit";

export function notFound(field: string, uuid: string, { baseUrl }: Service): Problem {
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
