import type { Quirks } from "../options";

type Cell = string | number | null | undefined;

interface FilterBy {
  field_name: string;
  values?: string[] | null;
  not_values?: string[] | null;
  greater_than?: string | null;
  greater_than_or_equal?: string | null;
  less_than?: string | null;
  less_than_or_equal?: string | null;
  is_null?: boolean | null;
}

interface SortBy {
  order_by: string;
  sort_order?: "ASC" | "DESC";
  nulls_first?: boolean;
}

export interface PageInput extends Partial<SortBy> {
  page_num?: number;
  page_size?: number;
  sort_inputs?: SortBy[];
  filter_by_inputs?: FilterBy[];
  filter_by_input_mode?: "AND" | "OR";
  text_search?: string;
}

/** What can be filtered and sorted on, and how a row gives each. */
export type PageColumns<Row> = Record<string, (row: Row) => Cell>;

/** For rows that have these as plain members. */
export function columnsOf(...names: string[]): PageColumns<object> {
  return Object.fromEntries(names.map((name) => [name, (row: object) => Reflect.get(row, name)]));
}

/** The rows that a page input selects, in order. */
export function select<Row extends object>(
  rows: readonly Row[],
  columns: PageColumns<Row>,
  input: PageInput,
  { searchFindsNothing, unstablePages }: Quirks,
): Row[] {
  const filters = input.filter_by_inputs ?? [];
  const sorts = input.sort_inputs ?? (input.order_by ? [{ ...input, order_by: input.order_by }] : []);
  for (const { field_name } of filters)
    if (!Object.hasOwn(columns, field_name)) throw new Error(`[400] ${field_name} is not filterable`);
  for (const { order_by } of sorts)
    if (!Object.hasOwn(columns, order_by)) throw new Error(`[400] ${order_by} is not sortable`);

  const cell = (row: Row, column: string): Cell => columns[column]?.(row);
  const combine = input.filter_by_input_mode === "OR" && filters.length > 0 ? "some" : "every";
  const matchers = filters.map((filter) => [filter.field_name, matcherOf(filter)] as const);
  const search = input.text_search?.toLowerCase();
  const isReversed = unstablePages && (input.page_num ?? 1) % 2 === 0;
  return (isReversed ? rows.toReversed() : rows)
    .filter((row) => matchers[combine](([column, matches]) => matches(cell(row, column))))
    .filter(
      (row) =>
        !search || (!searchFindsNothing && String(Reflect.get(row, "name")).toLowerCase().includes(search)),
    )
    .map((row) => ({ row, keys: sorts.map((sort) => cell(row, sort.order_by)) }))
    .sort((a, b) => sorts.reduce((order, sort, at) => order || compare(a.keys[at], b.keys[at], sort), 0))
    .map(({ row }) => row);
}

/** One page. A size over 100 is capped without notice. */
export function page<Row>(rows: Row[], { page_num = 1, page_size = 20 }: PageInput): Row[] {
  if (page_num < 1 || page_size < 1) throw new Error("[400] page_num and page_size start at 1");
  const size = Math.min(page_size, 100);
  return rows.slice((page_num - 1) * size, page_num * size);
}

function matcherOf(filter: FilterBy): (value: Cell) => boolean {
  const values = filter.values && new Set(filter.values);
  return (value) => {
    const isNull = value === null || value === undefined;
    const within = (bound: string | null | undefined, accept: (order: number) => boolean): boolean =>
      bound === null ||
      bound === undefined ||
      (!isNull && accept(order(value, typeof value === "number" ? Number(bound) : bound)));
    return (
      (filter.is_null ?? isNull) === isNull &&
      (values?.has(String(value)) ?? true) &&
      !filter.not_values?.includes(String(value)) &&
      within(filter.greater_than, (sign) => sign > 0) &&
      within(filter.greater_than_or_equal, (sign) => sign >= 0) &&
      within(filter.less_than, (sign) => sign < 0) &&
      within(filter.less_than_or_equal, (sign) => sign <= 0)
    );
  };
}

function order(a: string | number, b: string | number): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

function compare(a: Cell, b: Cell, { sort_order, nulls_first }: SortBy): number {
  const direction = sort_order === "DESC" ? -1 : 1;
  if (a !== null && a !== undefined && b !== null && b !== undefined) return direction * order(a, b);
  const nullsLast = Number(a === null || a === undefined) - Number(b === null || b === undefined);
  return nulls_first && direction < 0 ? -nullsLast : nullsLast;
}
