import * as z from "zod";
import { PentestError } from "../../common/error";
import { isSafeTransport } from "../connection";
import { requestTimeout } from "../env";
import type { Service } from "../service";
import type { FetchReply } from "../transport/fetch";
import { networkError } from "../transport/network";
import { ServiceError } from "../transport/serviceError";

const WHAT = "The download of the reports";
const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 5;

/** The bytes of a pentest's report archive. Each call asks for a new link, as they are short-lived. */
export async function* streamReports(service: Service, opId: string): AsyncGenerator<Uint8Array> {
  const { pentest_reports_zip_url: link } = await service.client.request({
    what: "pentest_reports_zip_url",
    query: "query ($input: OpInput!) { pentest_reports_zip_url(input: $input) }",
    variables: { input: { op_id: opId } },
    reply: z.object({ pentest_reports_zip_url: z.string().refine((url) => URL.canParse(url)) }),
  });
  let url = checkedLink(link, undefined);
  // An archive may be large, so the time-out is for each pause, not for the whole.
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), requestTimeout(service.runtime.env));
  try {
    // The link is its own credential, and may be on another host: no token goes with it.
    const get = (): Promise<FetchReply> => service.runtime.fetch(url.href, { signal: abort.signal });
    let response = await get();
    for (let hops = 0; hops < MAX_REDIRECTS && REDIRECTS.includes(response.status); hops++) {
      url = checkedLink(response.headers.get("location") ?? "", url);
      timer.refresh();
      response = await get();
    }
    const { status, body } = response;
    if (REDIRECTS.includes(status)) throw refusal(`its link redirects more than ${MAX_REDIRECTS} times`);
    if (status !== 200 || body === null) {
      const category = status === 429 || status >= 500 ? "transient" : "malformed";
      throw new ServiceError(`${WHAT} failed: HTTP ${status}. Try again, or download them in the portal.`, {
        category,
      });
    }
    for await (const chunk of body) {
      yield chunk;
      timer.refresh();
    }
  } catch (error) {
    if (error instanceof PentestError) throw error;
    if (!abort.signal.aborted) throw networkError(WHAT, url.href, error, service.runtime.env);
    throw new ServiceError(`${WHAT} failed: it stalled. Try again later.`, { category: "transient" });
  } finally {
    clearTimeout(timer);
    abort.abort();
  }
}

/** The service's link, or where a redirect leads. Once on https, a download never leaves it. */
function checkedLink(link: string, from: URL | undefined): URL {
  if (link === "" || !URL.canParse(link, from?.href)) throw refusal("its link redirects to no URL");
  const url = new URL(link, from);
  if (from?.protocol === "https:" ? url.protocol === "https:" : isSafeTransport(url)) return url;
  throw refusal(from ? "its link redirects to one that is not https" : "the service's link is not https");
}

function refusal(cause: string): PentestError {
  return new PentestError(`${WHAT} was refused: ${cause}. Download them in the portal.`);
}
