/** What a pentest did, and when. A log can have 100,000 rows, so every read is filtered on the server. */
import * as z from "zod";
import { PentestError } from "../../common/error";
import { printable } from "../../common/text";
import { addressOf } from "../../model/scope/entry";
import { optional, type Service, timestamp } from "../service";
import type { Filter } from "../types";
import { readPages } from "./paging";

/** Times are in milliseconds. */
export interface LoggedAction {
  startedAt: number;
  endedAt?: number;
  address?: string;
  module?: string;
}

/** All the parts that are given must hold. */
export interface ActionQuery {
  startedFrom?: number;
  startedBefore?: number;
  endedFrom?: number;
  /** Single addresses: the service cannot filter on a range. */
  addresses?: readonly string[];
  /** Stop after this many rows. The oldest come first. */
  limit?: number;
}

/** Never add `cmd`: a command line can hold the credentials that the pentest has found. */
const SELECTION = "start_time end_time endpoint_ip module_name";

const milliseconds = timestamp.transform((text) => (text === undefined ? undefined : Date.parse(text)));
const actionReply = z.object({
  start_time: milliseconds.pipe(z.number()),
  end_time: milliseconds.pipe(z.number().optional()),
  endpoint_ip: optional(z.string()),
  module_name: optional(z.string()),
});
const pageReply = z.object({ action_logs_page: z.object({ action_logs: z.array(actionReply) }) });

/** The actions that fit a query. The service must have the ability `actionLog`. */
export async function listActions(
  service: Service,
  opId: string,
  query: ActionQuery,
): Promise<LoggedAction[]> {
  const what = "action_logs_page";
  const sent = inWholeSeconds(query);
  const fitsWhatWasSent = matcherOf(sent);
  const list = {
    what,
    query: { filters: filtersOf(sent), limit: query.limit },
    order: [],
    idOf: (action: LoggedAction) => JSON.stringify(action),
  };
  const actions = await readPages(service.dialect, list, async (page_input) => {
    const data = await service.client.request({
      what,
      query: `query ($input: OpInput!, $page_input: PageInput) { action_logs_page(input: $input, page_input: $page_input) { action_logs { ${SELECTION} } } }`,
      variables: { input: { op_id: opId }, page_input },
      reply: pageReply,
    });
    const page = data.action_logs_page.action_logs.map(
      (row): LoggedAction => ({
        startedAt: row.start_time,
        endedAt: row.end_time,
        address: row.endpoint_ip || undefined,
        module: row.module_name,
      }),
    );
    if (page.every(fitsWhatWasSent)) return page;
    throw new PentestError(
      `The service ignored a filter on the action log of ${printable(opId)}, so its answer cannot be trusted. See the log in the portal.`,
    );
  });
  return actions.filter(matcherOf(query));
}

/** The service's times may have no fraction, so the bounds are widened to whole seconds. */
function inWholeSeconds({ startedFrom, startedBefore, endedFrom, addresses }: ActionQuery): ActionQuery {
  const round = (time: number | undefined, direction: (seconds: number) => number): number | undefined =>
    time === undefined ? undefined : direction(time / 1000) * 1000;
  return {
    startedFrom: round(startedFrom, Math.floor),
    startedBefore: round(startedBefore, Math.ceil),
    endedFrom: round(endedFrom, Math.floor),
    addresses,
  };
}

function filtersOf({ startedFrom, startedBefore, endedFrom, addresses }: ActionQuery): Filter[] {
  const second = (time: number): string => new Date(time).toISOString().slice(0, 19);
  return [
    ...(startedFrom === undefined ? [] : [{ field: "start_time", greaterThanOrEqual: second(startedFrom) }]),
    ...(startedBefore === undefined ? [] : [{ field: "start_time", lessThan: second(startedBefore) }]),
    ...(endedFrom === undefined ? [] : [{ field: "end_time", greaterThanOrEqual: second(endedFrom) }]),
    ...(addresses === undefined ? [] : [{ field: "endpoint_ip", values: [...addresses] }]),
  ];
}

function matcherOf(query: ActionQuery): (action: LoggedAction) => boolean {
  const { startedFrom = -Infinity, startedBefore = Infinity, endedFrom = -Infinity } = query;
  const addresses = query.addresses && new Set(query.addresses.map(addressOf));
  return ({ startedAt, endedAt = Infinity, address }) =>
    startedAt >= startedFrom &&
    startedAt < startedBefore &&
    endedAt >= endedFrom &&
    (addresses?.has(addressOf(address)) ?? true);
}
