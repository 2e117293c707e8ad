import { PAGE_SIZE } from "../api/paging";
import { listPentests } from "../api/pentests";
import { askedAfresh } from "../api/sharing";
import type { Pentest } from "../api/types";
import { PentestError } from "../form/error";
import { isLive, STOPPED_STATES } from "./states";

const MAX_READS = 8;

/**
 * Every live op. An op that finishes while the pages are read moves the rest up, so that one slips
 * between two pages. A list of several pages is therefore read until a read has lost none of its rows.
 */
export const listLiveOps = askedAfresh(async (service): Promise<Pentest[]> => {
  const read = (): Promise<Pentest[]> =>
    listPentests(service, { filters: [{ field: "state", notValues: [...STOPPED_STATES] }] });
  const live = (rows: Pentest[]): Pentest[] => rows.filter(({ state }) => isLive(state));
  let rows = await read();
  if (rows.length < PAGE_SIZE) return live(rows);
  for (let reads = 1; reads < MAX_READS; reads++) {
    const next = await read();
    const stillThere = new Set(next.map(({ opId }) => opId));
    if (next.length < PAGE_SIZE || rows.every(({ opId }) => stillThere.has(opId))) return live(next);
    rows = next;
  }
  throw new PentestError("The list of live pentests keeps changing while it is read. Try again in a minute.");
});
