/** Why a connection failed, and the setting that mends it. */
import { codeOf, messageOf } from "../../common/error";
import { printable } from "../../common/text";
import type { Env } from "../env";
import { proxyFor } from "./proxy";
import { ServiceError } from "./serviceError";

const UNTRUSTED = /SELF_SIGNED|^UNABLE_TO_(VERIFY|GET_ISSUER)|^CERT_UNTRUSTED$/;
const OUT_OF_DATE = /^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/;

/** Only codes and statuses are shown: an error's message may quote a header or a signed URL. */
export function networkError(what: string, url: string, error: unknown, env: Env): ServiceError {
  const target = new URL(url);
  const host = printable(target.host);
  const proxy = proxyFor(target, env)?.variable;
  const code = printable(codeOf(error) ?? "");
  const failure = (text: string, isTransient = false): ServiceError =>
    new ServiceError(`${what} failed: ${text}`, { category: isTransient ? "transient" : "malformed" });

  if (UNTRUSTED.test(code)) {
    return failure(
      `the certificate shown for ${host} is not trusted (${code}). If a proxy inspects TLS, or the service has a private CA, set NODE_EXTRA_CA_CERTS to a PEM file with that CA.`,
    );
  }
  if (OUT_OF_DATE.test(code))
    return failure(
      `the certificate shown for ${host} is not valid today (${code}). Check this machine's clock.`,
    );
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return failure(
      `the certificate shown for ${host} is for another name. Check the base URL and any proxy.`,
    );
  if (proxy === undefined) {
    return failure(
      `the connection failed${code && ` (${code})`}. Check that ${host} can be reached. If that takes a proxy, set HTTPS_PROXY.`,
      true,
    );
  }
  const [, status] = /^Bad response: (\d{3})$/.exec(messageOf(error)) ?? [];
  if (status === "407") {
    return failure(
      `the proxy wants a user name and password (HTTP 407). Write them in ${proxy}, as http://user:password@host:port, with %25 for each % in them.`,
    );
  }
  const bypass = `add ${printable(target.hostname)} to NO_PROXY`;
  return status === undefined
    ? failure(
        `the connection failed${code && ` (${code})`}. Check that the proxy in ${proxy} is up and can reach ${host}, or ${bypass}.`,
        true,
      )
    : failure(
        `the proxy in ${proxy} refused to connect to ${host} (HTTP ${status}). Have it allow that host, or ${bypass}.`,
        status >= "500",
      );
}
