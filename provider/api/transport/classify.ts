import * as z from "zod";
import { isObject, tryJson } from "../../common/values";
import { statusError } from "./http";
import { ServiceError } from "./serviceError";

const errorList = z
  .array(z.object({ message: z.string().catch(""), path: z.array(z.unknown()).catch([]) }))
  .min(1);

const TOKEN_REFUSALS = /token has expired|^unauthorized$|^access denied$/i;

/** How the service reports a crash. It says nothing of the request, which may have taken effect. */
const UNEXPLAINED = /unexpected error|^\s*$/i;

function tokenError(what: string, hadNoEffect: boolean): ServiceError {
  return new ServiceError(
    `${what} failed: the service refused the token that it issued. Check that the key's role allows this, and any proxy.`,
    { category: "token", hadNoEffect },
  );
}

/** A reply, with what the GraphQL client has made of it. */
export interface GraphqlReply extends Pick<Response, "status" | "headers"> {
  body: string;
  data?: unknown;
  errors?: unknown;
}

/** Throws unless the reply is a GraphQL result, and not the word of a gateway. */
export function requireResult(what: string, reply: GraphqlReply, now: number): void {
  const { status, headers } = reply;
  const hasErrors = reply.errors !== undefined && errorList.safeParse(reply.errors).success;
  if (hasErrors ? status < 500 && status !== 429 : status < 300 && isObject(reply.data)) return;
  const json = tryJson(reply.body);
  const message = isObject(json) ? (json.message ?? json.Message) : undefined;
  if (!hasErrors && (status === 401 || (typeof message === "string" && TOKEN_REFUSALS.test(message))))
    throw tokenError(what, status < 500);
  throw statusError(what, { status, headers, isJson: json !== undefined }, now);
}

/** Classifies a result's `errors` by the code embedded in each message, or else by the HTTP status. */
export function resultError(
  what: string,
  status: number,
  errors: unknown,
  clean: (text: string) => string,
): ServiceError {
  const parsed = (errorList.safeParse(errors).data ?? []).map(({ message, path }) => {
    const [prefix = "", code] = /^\[(\d{3})\]\s*/.exec(message) ?? [];
    const text = message.slice(prefix.length);
    return { text, code: Number(code ?? status), depth: path.length, isCrash: UNEXPLAINED.test(message) };
  });
  // An error below the root field means that the operation ran and only its result failed.
  const hadNoEffect =
    parsed.length > 0 &&
    parsed.every(
      ({ code, depth, isCrash }) => !isCrash && code >= 400 && code < 500 && code !== 408 && depth <= 1,
    );
  if (parsed.some(({ code }) => code === 401)) return tokenError(what, hadNoEffect);

  const transient = parsed.find(
    ({ code, isCrash }) => isCrash || code === 408 || code === 429 || code >= 500,
  );
  const code = (transient ?? parsed[0])?.code ?? status;
  const reasons = [...new Set(parsed.slice(0, 3).map(({ text }) => clean(text).replace(/\.$/, "")))].join(
    "; ",
  );
  const advice = transient ? "Try again later." : adviceFor(code);
  const message = `${what} failed: the service answered${code >= 400 ? ` [${code}]` : ":"} ${reasons}. ${advice}`;
  return new ServiceError(message, { category: transient ? "transient" : "rejected", hadNoEffect });
}

function adviceFor(code: number): string {
  return code === 403
    ? "Check that the key is of the right account and that its role allows this: a Read-only key cannot write."
    : "Correct what it names; `pulumi-pentest doctor` shows what this service offers.";
}
