// Any table of an analysis, sortable, with its units and notes.
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { type Cell, type Column, rowsOf, type Table } from '../data/table';
import * as format from '../format';
import { Notes } from './blocks';
import { tip } from './tip';

interface Props<Row> {
  table: Table;
  /** Which to show. Without this, those that the command line shows. */
  columns?: string[];
  /** Makes the first column a link. */
  href?: (row: Row) => string | undefined;
  /** Draws some columns' cells in another way. */
  cells?: Record<string, (row: Row) => ComponentChildren>;
  /** How many rows to show at first. */
  limit?: number;
}

const MORE_ROWS = 500;

function shownColumns(table: Table): Column[] {
  return table.columns.filter(({ shown, unit }, i) => {
    if (shown === 'never' || unit === 'approximate') return false;
    const isBlank = (value: Cell) => value === null || (value === 0 && (unit === 'count' || unit === 'flag'));
    return shown === 'always' || !table.rows.every((row) => isBlank(row[i]));
  });
}

/** Largest first, or from A; a missing value is always last. */
export function compareCells(a: Cell, b: Cell, reversed: boolean): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const order = typeof a === 'number' && typeof b === 'number' ? b - a : String(a).localeCompare(String(b));
  return reversed ? -order : order;
}

function content(value: Cell, { unit }: Column, approximate: boolean): ComponentChildren {
  const text = (approximate && value !== null ? '~' : '') + format.cell(value, unit);
  if (typeof value === 'string') {
    const shown = unit === 'symbol' ? format.shortName(value) : text;
    return <span {...tip((shown !== value || value.length > 30) && value)}>{shown}</span>;
  }
  if (unit !== 'share' || value === null) return text;
  return (
    <span class="share">
      {text}
      <i style={{ '--share': Math.min(1, Math.max(0, value)) }} />
    </span>
  );
}

export function DataTable<Row = Record<string, Cell>>({ table, columns, href, cells, limit = 100 }: Props<Row>) {
  const [sort, setSort] = useState<{ at: number; reversed: boolean }>();
  const [more, setMore] = useState(0);
  const objects = rowsOf<Row>(table);
  const shown = (
    columns?.flatMap((name) => table.columns.filter((one) => one.name === name)) ?? shownColumns(table)
  ).map((column) => {
    const at = table.columns.indexOf(column);
    return {
      column,
      at,
      kind: table.rows.some((row) => typeof row[at] === 'string') ? `text ${column.unit}` : 'number',
    };
  });
  const order = useMemo(() => {
    const all = table.rows.map((_, i) => i);
    return sort ? all.sort((a, b) => compareCells(table.rows[a][sort.at], table.rows[b][sort.at], sort.reversed)) : all;
  }, [table, sort]);
  const hidden = order.length - limit - more;

  return (
    <>
      <div class="table-frame">
        <table class="data">
          <thead>
            <tr>
              {shown.map(({ column, at, kind }) => (
                <th
                  class={kind}
                  aria-sort={
                    sort?.at !== at ? undefined : sort.reversed === (kind === 'number') ? 'ascending' : 'descending'
                  }
                >
                  <button onClick={() => setSort({ at, reversed: sort?.at === at && !sort.reversed })}>
                    {column.heading}
                  </button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {order.slice(0, limit + more).map((index) => (
              <tr key={index}>
                {shown.map(({ column, at, kind }, i) => {
                  const row = table.rows[index];
                  const approximate = table.columns[at + 1]?.unit === 'approximate' && row[at + 1] === 1;
                  const own =
                    cells && Object.hasOwn(cells, column.name) ? cells[column.name](objects[index]) : undefined;
                  const drawn = own ?? content(row[at], column, approximate);
                  const target = i === 0 ? href?.(objects[index]) : undefined;
                  return <td class={kind}>{target ? <a href={target}>{drawn}</a> : drawn}</td>;
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {hidden > 0 && (
        <button class="more" onClick={() => setMore(more + MORE_ROWS)}>
          Show {format.count(Math.min(hidden, MORE_ROWS))} more{hidden > MORE_ROWS && ` of ${format.count(hidden)}`}
        </button>
      )}
      <Notes notes={table.notes} />
    </>
  );
}
