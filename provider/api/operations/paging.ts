import { PentestError } from "../../common/error";
import { defined, type JsonObject } from "../../common/values";
import type { Dialect } from "../discovery/dialect";
import type { Filter, FilterValue, ListQuery, Sort } from "../types";
import { wireName } from "../wire/names";

export const PAGE_SIZE = 100;
const MAX_PAGES = 10_000;
const PAGES_IN_FLIGHT = 16;

/** A query as a `PageInput`, without the page. */
export function toPageInput({ filters, filterMode, sort, search }: ListQuery, dialect: Dialect): JsonObject {
  return defined({
    filter_by_inputs: filters?.map((filter) => toFilterInput(filter, dialect)),
    filter_by_input_mode: filterMode,
    sort_inputs: sort?.map(({ field, order, nullsFirst }) =>
      defined({ order_by: wireName(field), sort_order: order, nulls_first: nullsFirst }),
    ),
    text_search: search,
  });
}

function toFilterInput(filter: Filter, dialect: Dialect): JsonObject {
  const field = wireName(filter.field);
  const write = (value: FilterValue | undefined): string | undefined => {
    if (value === undefined) return undefined;
    if (field === "op_type") return dialect.toServiceType(String(value));
    return field.endsWith("_at") ? String(value).replace(/Z$/, "") : String(value);
  };
  return defined({
    field_name: field,
    values: filter.values?.map(write),
    not_values: filter.notValues?.map(write),
    greater_than: write(filter.greaterThan),
    greater_than_or_equal: write(filter.greaterThanOrEqual),
    less_than: write(filter.lessThan),
    less_than_or_equal: write(filter.lessThanOrEqual),
    is_null: filter.isNull,
    filter_by_input_mode: filter.mode,
  });
}

/** The service promises no order among rows that a sort leaves equal, so they could slip between pages. */
function withStableOrder(query: ListQuery, order: Sort[]): ListQuery {
  const { sort = [] } = query;
  if (order.length === 0) return query;
  const own = sort.map(({ field }) => wireName(field));
  return { ...query, sort: [...sort, ...order.filter(({ field }) => !own.includes(field))] };
}

interface PagedList<Row> {
  what: string;
  query: ListQuery;
  /** Applied after the query's own sort. It ends in a field that is unique, or is empty for a list whose order is fixed. */
  order: Sort[];
  idOf(row: Row): string;
  /** About how many rows there are. That many are read side by side, and any more page after page. */
  expected?: number;
}

/** Every row of a list, once. A failure on any page fails the whole: a part must never pass for all. */
export async function readPages<Row>(
  dialect: Dialect,
  list: PagedList<Row>,
  readPage: (pageInput: JsonObject) => Promise<Row[]>,
): Promise<Row[]> {
  const input = toPageInput(withStableOrder(list.query, list.order), dialect);
  const rows = new Map<string, Row>();
  const { limit = Number.POSITIVE_INFINITY } = list.query;
  const read = (page: number): Promise<Row[]> => readPage({ ...input, page_num: page, page_size: PAGE_SIZE });
  const known = Math.ceil(Math.min(list.expected ?? 0, limit) / PAGE_SIZE);
  const early = await readSideBySide(Math.min(known, MAX_PAGES), read);
  let repeats = 0;
  for (let page = 1; page <= MAX_PAGES && repeats < 3; page++) {
    const before = rows.size;
    const batch = early[page - 1] ?? (await read(page));
    for (const row of batch) rows.set(list.idOf(row), row);
    if (batch.length < PAGE_SIZE || rows.size >= limit) return [...rows.values()].slice(0, limit);
    repeats = rows.size === before ? repeats + 1 : 0;
  }
  throw new PentestError(
    `${list.what} failed: the service's pages never end. Narrow the list with a filter.`,
  );
}

/** The first pages. None is asked for after one that is short or has failed, and none is left in flight. */
async function readSideBySide<Row>(pages: number, read: (page: number) => Promise<Row[]>): Promise<Row[][]> {
  const batches: Row[][] = [];
  const failures: unknown[] = [];
  let [next, last] = [1, pages];
  const work = async (): Promise<void> => {
    while (next <= last && failures.length === 0) {
      const page = next++;
      const batch = await read(page);
      batches[page - 1] = batch;
      if (batch.length < PAGE_SIZE) last = Math.min(last, page);
    }
  };
  await Promise.all(
    Array.from({ length: PAGES_IN_FLIGHT }, () => work().catch((error) => failures.push(error))),
  );
  if (failures.length > 0) throw failures[0];
  return batches;
}
