import { z } from "zod";
import { cachedFor } from "../caching";
import type { Service } from "../service";
import { failedWith } from "../transport/serviceError";
import { SESSION_USER, sessionUser, sessionUserReply } from "./account";
import { findTemplate, type Template, wholeTemplateLists } from "./templates";

const MAX_AGE_MS = 60_000;

/** Every template, and whose they are, in one request. */
const overview = cachedFor(MAX_AGE_MS, async (service) => {
  const lists = wholeTemplateLists(service);
  try {
    const { templates, user } = await service.client.request({
      what: "op_templates",
      query: `query { ${lists.selection} ${SESSION_USER} }`,
      reply: z
        .unknown()
        .transform((data) => ({ templates: data, user: data }))
        .pipe(z.object({ templates: lists.reply, user: sessionUserReply })),
    });
    return { templates: new Map(templates.map((template) => [template.uuid.toLowerCase(), template])), user };
  } catch (error) {
    // The list may be too large, or spoilt by a template that is not ours. Single reads can still work.
    if (failedWith(error, "rejected", "malformed")) return undefined;
    throw error;
  }
});

/**
 * A template for a refresh, a preview or a review, from a list that they all share and that may be a minute
 * old. One that the list lacks is asked for afresh, so only fresh data says that a template is gone.
 */
export async function findCachedTemplate(
  service: Service,
  uuid: string,
): Promise<{ template: Template | undefined; companyName: string | undefined }> {
  const all = await overview(service);
  return {
    template: all?.templates.get(uuid.toLowerCase()) ?? (await findTemplate(service, uuid)),
    companyName: (all?.user ?? (await sessionUser(service))).companyName,
  };
}
