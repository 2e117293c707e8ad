import { printable } from "../../common/text";
import { SENT_FIELDS } from "../../model/form/fieldTable";
import { wireName } from "../wire/names";

/** Marks of quoted or escaped data, in which a secret could hide in any encoding. */
const QUOTED_DATA = /["'`\\{}%&=]|[^ -~]|[A-Za-z\d+/]{24}/;
const FRAGMENT = 4;

/**
 * The service's words, fit to print. Servers echo requests in any escaping, and cut them anywhere, so
 * secrets are not masked one by one: a message that could hold part of one is withheld whole.
 * @param credentials the key and token
 * @param secrets the secret values that the request carried
 */
export function redact(message: string, credentials: readonly string[], secrets: readonly string[]): string {
  let text = message.slice(0, 2000);
  for (const credential of credentials) text = text.replaceAll(credential, "[secret]");
  text = text.replace(/eyJ[\w.-]+/g, "[secret]").replace(/https?:\S+/gi, "[link]");

  const lower = text.toLowerCase();
  // The service may also quote passwords that it holds and we don't know.
  const carriesSecrets = secrets.length > 0 || /passwords_to_spray\W*[:=]/.test(text);
  const couldLeak =
    (carriesSecrets && QUOTED_DATA.test(text)) ||
    secrets.some((secret) => sharesFragment(lower, secret.toLowerCase(), FRAGMENT)) ||
    credentials.some((credential) => sharesFragment(text, credential, 12));
  if (!couldLeak) return printable(text, 300);

  const named = SENT_FIELDS.filter((name) => text.includes(wireName(name)));
  return `its reason is withheld, as it may quote a secret${named.length > 0 ? ` (it mentions ${named.join(", ")})` : ""}`;
}

function sharesFragment(text: string, secret: string, length: number): boolean {
  const size = Math.min(length, secret.length);
  for (let at = 0; size > 0 && at + size <= secret.length; at++) {
    if (text.includes(secret.slice(at, at + size))) return true;
  }
  return false;
}

/** Every string and number within a value. */
export function textsIn(value: unknown): string[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(textsIn);
  return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
}
