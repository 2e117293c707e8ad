import * as z from "zod";
import { defined } from "../../common/values";
import { cached } from "../caching";
import { optional, requireAbility, type Service, timestamp } from "../service";
import { failedWith } from "../transport/serviceError";
import type { AssetGroup, Runner, SessionUser } from "../types";
import { readPages } from "./paging";

const text = optional(z.string());
const named = z.object({ uuid: z.string(), name: text.transform((name) => name ?? "") });

export async function hello(service: Service): Promise<string> {
  const data = await service.client.request({
    what: "hello",
    isPublic: true,
    query: "query { hello }",
    reply: z.object({ hello: z.string() }),
  });
  return data.hello;
}

/** The specification does not name this type, so `graphql_def` is not asked whether it has the account's id. */
export function sessionUserSelection(withAccountUuid: boolean): string {
  return `session_user_account { email name company_name ${withAccountUuid ? "client_account_uuid" : ""} }`;
}

/** A service that has more than its specification most likely shows the account's id. */
export function mayShowAccountUuid({ dialect }: Service): boolean {
  return dialect.can("readTemplates");
}

export const sessionUserReply = z
  .object({
    session_user_account: z.object({
      email: text,
      name: text,
      company_name: text,
      client_account_uuid: text,
    }),
  })
  .transform(
    ({ session_user_account: user }): SessionUser =>
      defined({
        email: user.email,
        name: user.name,
        companyName: user.company_name,
        accountUuid: user.client_account_uuid,
      }),
  );

export const sessionUser = cached(async (service) => {
  const ask = (withAccountUuid: boolean): Promise<SessionUser> =>
    service.client.request({
      what: "session_user_account",
      query: `query { ${sessionUserSelection(withAccountUuid)} }`,
      reply: sessionUserReply,
    });
  if (!mayShowAccountUuid(service)) return ask(false);
  return ask(true).catch((error: unknown) => {
    if (failedWith(error, "rejected")) return ask(false);
    throw error;
  });
});

/** All of them: names need not be unique, and `agent(name:)` would pick one without saying so. */
export async function listRunners(service: Service): Promise<Runner[]> {
  requireAbility(service, "runners", "list Runners", "Copy the Runner's uuid from the portal.");
  const { agents } = await service.client.request({
    what: "agents",
    query: "query { agents { uuid name last_heartbeat_at } }",
    reply: z.object({ agents: z.array(named.extend({ last_heartbeat_at: timestamp })) }),
  });
  return agents.map(({ uuid, name, last_heartbeat_at }) =>
    defined({ uuid, name, lastHeartbeatAt: last_heartbeat_at }),
  );
}

/** For a warning about a Runner's name, so a list that cannot be read gives `undefined`, and fails nothing. */
export const knownRunners = cached((service) => listRunners(service).catch(() => undefined));

export async function listAssetGroups(service: Service): Promise<AssetGroup[]> {
  requireAbility(service, "assetGroups", "list asset groups", "Copy the group's uuid from the portal.");
  const what = "asset_groups_page";
  return readPages(
    service.dialect,
    { what, query: {}, order: [{ field: "uuid" }], idOf: (row: AssetGroup) => row.uuid },
    async (page_input) => {
      const data = await service.client.request({
        what,
        query:
          "query ($page_input: PageInput) { asset_groups_page(page_input: $page_input) { asset_groups { uuid name } } }",
        variables: { page_input },
        reply: z.object({ asset_groups_page: z.object({ asset_groups: z.array(named) }) }),
      });
      return data.asset_groups_page.asset_groups;
    },
  );
}
