import { PentestError } from "../../common/error";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

type Env = Readonly<Record<string, string | undefined>>;

/** Node's `fetch` gives up on a silent server after this long, whatever its signal allows. */
const BUILT_IN_TIMEOUT_MS = 300_000;

/**
 * Node's own `fetch` where that will do. It ignores the proxy variables, and has a time-out of its own.
 * @param timeoutMs how long the caller lets a request take
 */
export function createFetch(env: Env, timeoutMs: () => number): Fetch {
  let chosen: Fetch | undefined;
  return (url, init) => {
    const hasProxy = read(env, "HTTP_PROXY") || read(env, "HTTPS_PROXY");
    chosen ??= hasProxy || timeoutMs() >= BUILT_IN_TIMEOUT_MS ? configuredFetch(env) : fetch;
    return chosen(url, init);
  };
}

/** The variable, as it is spelt, that names the proxy for a URL. `NO_PROXY` may still exempt the URL. */
export function proxyVariableFor({ protocol }: URL, env: Env): string | undefined {
  const names = [
    ...(protocol === "https:" ? ["https_proxy", "HTTPS_PROXY"] : []),
    "http_proxy",
    "HTTP_PROXY",
  ];
  return names.find((name) => env[name]);
}

function configuredFetch(env: Env): Fetch {
  // Slow to load, and its dispatcher works only with its own fetch.
  const undici: typeof import("undici") = require("undici");
  const dispatcher = new undici.EnvHttpProxyAgent({
    httpProxy: proxyUrl(env, "HTTP_PROXY"),
    httpsProxy: proxyUrl(env, "HTTPS_PROXY"),
    noProxy: read(env, "NO_PROXY"),
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  return (url, init) => undici.fetch(url, { ...(init as object), dispatcher }) as Promise<Response>;
}

function read(env: Env, name: string): string {
  return env[name.toLowerCase()] || env[name] || "";
}

function proxyUrl(env: Env, name: string): string {
  const value = read(env, name);
  const url = value === "" || value.includes("://") ? value : `http://${value}`;
  if (url === "" || URL.canParse(url)) return url;
  // The value may hold the proxy's password, so it is not shown.
  throw new PentestError(`${name}: is not a URL. Write it as http://host:port, or unset it.`);
}
