// The summary tables of `stats`, one at a time.
import type { Cell, Table, Tables } from '../data/table';
import { changed, go, link, useAddress } from '../shell/address';
import { Card, DataTable, Segmented } from '../widgets';

const TITLES: Record<string, string | undefined> = {
  kernels: 'Kernels',
  graphs: 'Graphs',
  copies: 'Copies',
  memsets: 'Memsets',
  ranges: 'Ranges',
  gpu_ranges: 'GPU ranges',
  api_calls: 'CUDA calls',
  counters: 'Counters',
  metrics: 'Metrics',
  gpu_metrics: 'GPU metrics',
  range_gpu_metrics: 'GPU metrics by range',
  gpu_lines: 'Launch sites',
  cpu: 'CPU',
};
const SHOWN_ELSEWHERE = ['overview', 'devices', 'run', 'tags'];
const TOO_FINE = ['min_ns', 'stddev_ns', 'median_approximate'];

function hrefOf(table: string, row: Record<string, Cell>): string | undefined {
  const name = row.name ?? undefined;
  if (['kernels', 'counters', 'metrics'].includes(table))
    return link('kernel', { name, class: row.class ?? undefined });
  if (table === 'cpu') return link('flame', { of: 'cpu_stacks', search: String(row.function).split('(')[0] });
  if (table === 'gpu_lines') return link('flame', { of: 'gpu_stacks', search: row.location ?? undefined });
  return name === undefined ? undefined : link('timeline', { search: name });
}

const abridged = new WeakMap<Table, Table>();

function abridge(table: Table): Table {
  if (!abridged.has(table)) {
    const columns = table.columns.map((one) =>
      TOO_FINE.includes(one.name) ? { ...one, shown: 'never' as const } : one,
    );
    abridged.set(table, { ...table, columns });
  }
  return abridged.get(table)!;
}

export function Events({ tables }: { tables: Tables }) {
  const names = Object.keys(tables).filter((name) => !SHOWN_ELSEWHERE.includes(name));
  names.sort((a, b) => Number(a === 'processes') - Number(b === 'processes'));
  const wanted = useAddress().parameters.table;
  const name = names.find((one) => one === wanted) ?? names[0];
  if (!name) return null;
  const titleOf = (one: string) => TITLES[one] ?? one[0].toUpperCase() + one.slice(1).replaceAll('_', ' ');
  return (
    <Card title="What took the time" about="The heaviest of each kind. `warpglass stats` prints them all.">
      <Segmented
        label="Table"
        options={names.map((one) => [one, titleOf(one)])}
        value={name}
        onChange={(table) => go(changed({ table }), 'replace')}
      />
      <DataTable key={name} table={abridge(tables[name]!)} limit={10} href={(row) => hrefOf(name, row)} />
    </Card>
  );
}
