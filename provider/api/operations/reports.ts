import { z } from "zod";
import { PentestError } from "../../common/error";
import { isSafeTransport } from "../connection";
import { requestTimeout } from "../runtime";
import type { Service } from "../service";
import { networkCause } from "../transport/http";
import { ServiceError } from "../transport/serviceError";

const WHAT = "The download of the reports";

/** The bytes of a pentest's report archive. Each call asks for a new link, as they are short-lived. */
export async function* streamReports(service: Service, opId: string): AsyncGenerator<Uint8Array> {
  const { pentest_reports_zip_url: link } = await service.client.request({
    what: "pentest_reports_zip_url",
    query: "query ($input: OpInput!) { pentest_reports_zip_url(input: $input) }",
    variables: { input: { op_id: opId } },
    reply: z.object({ pentest_reports_zip_url: z.string().refine((url) => URL.canParse(url)) }),
  });
  if (!isSafeTransport(new URL(link))) {
    throw new PentestError(
      `${WHAT} was refused: the service's link is not https. Download them in the portal.`,
    );
  }
  // An archive may be large, so the time-out is for each pause, not for the whole.
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), requestTimeout(service.runtime.env));
  try {
    // The link is its own credential, and may be on another host: no token goes with it.
    const { status, body } = await service.runtime.fetch(link, { redirect: "manual", signal: abort.signal });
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
    const cause = abort.signal.aborted ? "it stalled" : networkCause(error);
    throw new ServiceError(`${WHAT} failed: ${cause}. Try again later.`, { category: "transient" });
  } finally {
    clearTimeout(timer);
    abort.abort();
  }
}
