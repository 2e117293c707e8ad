/** Which proxy the environment names for a URL. A value may hold the proxy's password, so none is ever shown. */
import { PentestError } from "../../common/error";
import type { Env } from "../env";

export interface NamedProxy {
  /** As it is spelt. */
  variable: string;
  url: URL;
}

export function proxyFor(target: URL, env: Env): NamedProxy | undefined {
  const variables = [
    ...(target.protocol === "https:" ? ["https_proxy", "HTTPS_PROXY"] : []),
    "http_proxy",
    "HTTP_PROXY",
  ];
  const variable = variables.find((name) => env[name]);
  if (variable === undefined || isExempt(target, env.no_proxy || env.NO_PROXY || "")) return undefined;
  return { variable, url: parseProxy(variable, env[variable] ?? "") };
}

/** Each entry is a host with its subdomains, and may have a port. `*` is every host. */
function isExempt({ hostname, port, protocol }: URL, noProxy: string): boolean {
  const names = [`.${hostname}`, `.${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  const entries = noProxy.toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some(
    (entry) => entry === "*" || names.some((name) => name.endsWith(entry.replace(/^(\*?\.)?/, "."))),
  );
}

function parseProxy(variable: string, value: string): URL {
  // As for curl, a % that starts no escape stands for itself.
  const text = (value.includes("://") ? value : `http://${value}`).replace(/%(?![\da-f]{2})/gi, "%25");
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A /, ? or # in a password ends the host early, and the user's name would be taken for the proxy.
  if (
    url === undefined ||
    `${url.pathname}${url.search}${url.hash}`.includes("@") ||
    !hasReadableLogin(url)
  ) {
    throw new PentestError(
      `${variable}: is not a URL. Write it as http://host:port or http://user:password@host:port. In a password, write % as %25, / as %2F, ? as %3F and # as %23.`,
    );
  }
  if (url.protocol === "http:" || url.protocol === "https:") return url;
  throw new PentestError(`${variable}: is not an HTTP proxy. Write it as http://host:port, or unset it.`);
}

function hasReadableLogin({ username, password }: URL): boolean {
  try {
    decodeURIComponent(`${username}:${password}`);
    return true;
  } catch {
    return false;
  }
}
