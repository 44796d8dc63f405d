// The analyses' tables, as Json::table in src/serve/json.h writes them.

export type Cell = string | number | null;

export type Unit =
  | 'plain'
  | 'name'
  | 'symbol'
  | 'code'
  | 'count'
  | 'duration'
  | 'instant'
  | 'bytes'
  | 'bytes_per_second'
  | 'flops'
  | 'number'
  | 'share'
  | 'flag'
  | 'approximate';

export interface Column {
  name: string;
  heading: string;
  unit: Unit;
  shown: 'always' | 'if_room' | 'never';
}

export interface Table {
  title: string;
  sideways: boolean;
  columns: Column[];
  rows: Cell[][];
  notes: string[];
}

export type Tables = Record<string, Table | undefined>;

const converted = new WeakMap<Table, unknown[]>();

/** The rows as objects, by column name. None if the table is absent. */
export function rowsOf<Row = Record<string, Cell>>(table: Table | undefined): Row[] {
  if (!table) return [];
  if (!converted.has(table)) {
    converted.set(
      table,
      table.rows.map((row) => Object.fromEntries(table.columns.map(({ name }, i) => [name, row[i]]))),
    );
  }
  return converted.get(table) as Row[];
}
