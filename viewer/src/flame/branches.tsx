// The boxes at which the graph first parts below the zoomed one, as a table: most are too narrow for their names.
import { useMemo } from 'preact/hooks';
import type { Table, Unit } from '../data/table';
import { changed } from '../shell/address';
import { DataTable } from '../widgets';
import type { Box } from './graph';

/** A box with this much of its parent's time is no parting. */
const NEARLY_ALL = 0.9;

const column = (name: string, heading: string, unit: Unit) => ({ name, heading, unit, shown: 'always' as const });

export function Branches({ whole, zoom, time }: { whole: Box; zoom: Box; time: (ns: number) => string }) {
  const table = useMemo<Table>(() => {
    let parting = zoom;
    while (parting.children[0]?.children.length && parting.children[0].total > NEARLY_ALL * parting.total)
      parting = parting.children[0];
    const columns = [
      column('name', `In ${parting.label.slice(0, 80)}`, 'symbol'),
      column('count', 'Count', 'count'),
      column('total', 'Time', 'duration'),
      column('share', 'Of all', 'share'),
      { ...column('index', '', 'plain'), shown: 'never' as const },
    ];
    const rows = parting.children.map((box) => [
      box.name,
      box.count,
      box.total,
      box.total / (whole.total || 1),
      box.index,
    ]);
    return { title: '', sideways: false, columns, rows, notes: [] };
  }, [zoom]);
  return (
    <div class="branches">
      {table.rows.length > 0 && (
        <DataTable<{ total: number; index: number }>
          table={table}
          limit={30}
          cells={{ total: (row) => time(row.total) }}
          href={(row) => changed({ zoom: row.index })}
        />
      )}
    </div>
  );
}
