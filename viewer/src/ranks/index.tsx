// How the ranks of a parallel run share the work, and who waits for whom.
import './ranks.css';

import { useAnswer } from '../data/answer';
import { source } from '../data/source';
import { rowsOf, type Tables } from '../data/table';
import * as format from '../format';
import { changed, link, useAddress } from '../shell/address';
import type { Page } from '../shell/page';
import { Card, DataTable, Empty, Loaded, Notes, Tiles } from '../widgets';
import { type Heat, HeatMap } from './heat-map';
import { type Matrix, MatrixCard } from './matrix';

interface Efficiency {
  ranks: number;
  threads: number;
  elapsed_ns: number;
  busiest_rank: number;
  load_balance: number | null;
  communication_efficiency: number | null;
  parallel_efficiency: number | null;
  messages: number;
  message_bytes: number | null;
  thread_load_balance: number | null;
  blamed_rank: number | null;
  blamed_share: number | null;
}

function Figures({ all }: { all: Efficiency }) {
  const share = (value: number | null) => format.cell(value, 'share');
  return (
    <Tiles
      tiles={[
        { label: 'Ranks', value: format.count(all.ranks), detail: format.counted(all.threads, 'thread') },
        {
          label: 'Elapsed',
          value: format.duration(all.elapsed_ns),
          about: 'The longest of any rank, without MPI_Init and MPI_Finalize.',
        },
        {
          label: 'Parallel efficiency',
          value: share(all.parallel_efficiency),
          about: 'The share of all ranks’ time that is not communication: the product of the next two.',
        },
        {
          label: 'Load balance',
          value: share(all.load_balance),
          detail: `rank ${all.busiest_rank} has most work`,
          about: 'The mean useful time of a rank, over the largest.',
        },
        {
          label: 'Communication efficiency',
          value: share(all.communication_efficiency),
          about: 'The largest useful time of a rank, over the elapsed time.',
        },
        ...(all.thread_load_balance === null
          ? []
          : [
              {
                label: 'Balance of threads',
                value: share(all.thread_load_balance),
                about: 'The share of the threads’ time in parallel regions in which they do not wait at a barrier.',
              },
            ]),
        {
          label: 'Messages',
          value: format.count(all.messages),
          detail: all.message_bytes !== null && format.bytes(all.message_bytes),
        },
        {
          label: 'Most to blame',
          value: all.blamed_rank === null ? '–' : `rank ${all.blamed_rank}`,
          detail: all.blamed_share !== null && `${share(all.blamed_share)} of all waiting`,
          about: 'A rank that is late only because it had to wait passes the blame on.',
        },
      ]}
    />
  );
}

function TableCard({ tables, name, limit = 8 }: { tables: Tables; name: string; limit?: number }) {
  const table = tables[name];
  const href = name === 'regions' ? (row: { name: string }) => link('timeline', { search: row.name }) : undefined;
  return table ? (
    <Card title={table.title}>
      <DataTable table={table} limit={limit} href={href} />
    </Card>
  ) : null;
}

function Ranks() {
  const { from, to } = useAddress().parameters;
  const span = source.live ? { from, to } : {};
  const tables = useAnswer<Tables>('ranks', span);
  const maps = useAnswer<{ heat: Heat; matrix: Matrix }>('rank_maps', span);
  const [all] = rowsOf<Efficiency>(tables.value?.efficiency);
  if (tables.value && !(all?.ranks > 1)) {
    return (
      <Empty
        title="This run has no ranks to compare"
        command="mpirun -n 4 warpglass record --trace mpi,cuda -- ./app"
      />
    );
  }
  return (
    <div class="page ranks">
      <Loaded answer={tables}>{() => <Figures all={all} />}</Loaded>
      <Notes notes={tables.value?.efficiency?.notes} />
      <Loaded answer={maps}>
        {({ heat, matrix }) => (
          <>
            <Card
              title="Communication over time"
              about="The share of each rank’s time in MPI calls and collective kernels, while no other kernel of its runs. A rank that others wait for has the row with least colour."
              aside={
                <>
                  {span.from !== undefined && <a href={changed({ from: undefined, to: undefined })}>Whole run</a>}
                  <a href={link('timeline', { from: heat.from, to: heat.to })}>Open in the timeline</a>
                </>
              }
            >
              <HeatMap heat={heat} />
            </Card>
            <div class="ranks-pair">
              {matrix.cells.length > 0 && <MatrixCard matrix={matrix} />}
              {tables.value && (
                <div class="ranks-stack">
                  {['waits', 'paradigms', 'collectives', 'messages'].map((name) => (
                    <TableCard tables={tables.value!} name={name} limit={5} />
                  ))}
                </div>
              )}
            </div>
          </>
        )}
      </Loaded>
      {tables.value &&
        ['barriers', 'regions', 'ranks'].map((name) => <TableCard tables={tables.value!} name={name} limit={16} />)}
    </div>
  );
}

export const ranksPage: Page = {
  id: 'ranks',
  title: 'Ranks',
  View: Ranks,
  offered: ({ rows }) => (rows.processes ?? 0) > 1,
};
