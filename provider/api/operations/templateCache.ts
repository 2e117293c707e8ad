import { setImmediate as nextTurn } from "node:timers/promises";
import * as z from "zod";
import { cached, cachedFor } from "../caching";
import { requireAbility, type Service } from "../service";
import { failedWith } from "../transport/serviceError";
import type { SessionUser } from "../types";
import { mayShowAccountUuid, sessionUser, sessionUserReply, sessionUserSelection } from "./account";
import { type Listing, templateLists } from "./templateLists";
import { findTemplate, type Template, templateListing, wholeTemplate } from "./templates";

const MAX_AGE_MS = 60_000;
const FEW = 3;

interface Overview extends Listing<Template> {
  user: SessionUser;
}

/** Every template, and whose they are: in one request, unless the service refuses a part of it. */
async function readOverview(service: Service): Promise<Overview> {
  requireAbility(service, "readTemplates", "read templates");
  const lists = templateLists(service.dialect.members.OpType, wholeTemplate(service));
  try {
    return await service.client.request({
      what: "op_templates",
      query: `query { ${lists.selection} ${sessionUserSelection(mayShowAccountUuid(service))} }`,
      reply: z
        .unknown()
        .transform((data) => ({ templates: data, user: data }))
        .pipe(z.object({ templates: lists.reply, user: sessionUserReply }))
        .transform((overview) => ({ ...overview, unlisted: [] })),
    });
  } catch (error) {
    if (!failedWith(error, "rejected")) throw error;
    return { ...(await templateListing(service)), user: await sessionUser(service) };
  }
}

const overview = cachedFor(MAX_AGE_MS, async (service) => {
  try {
    const { templates, unlisted, user } = await readOverview(service);
    const byUuid = new Map(templates.map((template) => [template.uuid.toLowerCase(), template]));
    return { byUuid, unlisted, user };
  } catch (error) {
    // The list may be too large, or spoilt by a template that is not ours. Single reads can still work.
    if (failedWith(error, "rejected", "malformed")) return undefined;
    throw error;
  }
});

/** The list that `findCachedTemplate` reads from, or `undefined` if the service cannot give one. */
export async function cachedTemplateListing(service: Service): Promise<Listing<Template> | undefined> {
  const all = await overview(service);
  return all && { templates: [...all.byUuid.values()], unlisted: all.unlisted };
}

/** How often each service has been asked for a template through `findCachedTemplate`. */
const asks = cached(async () => ({ count: 0 }));

/** Whether only a few templates are wanted so far, counting those that are asked for at the same moment. */
async function wantsFew(service: Service): Promise<boolean> {
  const asked = await asks(service);
  if (++asked.count <= FEW) await nextTurn();
  return asked.count <= FEW;
}

/**
 * A template for a refresh, a preview or a review. A few are read one by one, as an account's list can be huge. More
 * come from a list that they all share and that may be a minute old. One that the list lacks is asked for afresh, so
 * only fresh data says that a template is gone.
 * @param lastOpType as for `findTemplate`
 */
export async function findCachedTemplate(
  service: Service,
  uuid: string,
  lastOpType?: string,
): Promise<{ template: Template | undefined; user: SessionUser }> {
  const all = (await wantsFew(service)) ? undefined : await overview(service);
  const [template, user] = await Promise.all([
    all?.byUuid.get(uuid.toLowerCase()) ?? findTemplate(service, uuid, lastOpType),
    all?.user ?? sessionUser(service),
  ]);
  return { template, user };
}
