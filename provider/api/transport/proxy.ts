import { PentestError } from "../../common/error";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/** A `fetch` that honours the proxy variables, which Node's own ignores. */
export function createFetch(env: Readonly<Record<string, string | undefined>>): Fetch {
  const read = (name: string): string => env[name.toLowerCase()] || env[name] || "";
  if (!read("HTTP_PROXY") && !read("HTTPS_PROXY")) return fetch;

  const proxyUrl = (name: string): string => {
    const value = read(name);
    const url = value === "" || value.includes("://") ? value : `http://${value}`;
    if (url === "" || URL.canParse(url)) return url;
    // The value may hold the proxy's password, so it is not shown.
    throw new PentestError(`${name}: is not a URL. Write it as http://host:port, or unset it.`);
  };
  let proxied: Fetch | undefined;
  return (url, init) => {
    if (proxied === undefined) {
      // Slow to load, and its dispatcher works only with its own fetch.
      const undici: typeof import("undici") = require("undici");
      const dispatcher = new undici.EnvHttpProxyAgent({
        httpProxy: proxyUrl("HTTP_PROXY"),
        httpsProxy: proxyUrl("HTTPS_PROXY"),
        noProxy: read("NO_PROXY"),
      });
      proxied = (target, options) =>
        undici.fetch(target, { ...(options as object), dispatcher }) as Promise<Response>;
    }
    return proxied(url, init);
  };
}
