// Who sent how much to whom.
import { useMemo, useState } from 'preact/hooks';
import * as format from '../format';
import { Card, Segmented } from '../widgets';
import { Axis, Cells, Legend, rankTitle } from './cells';

interface Pair {
  sender: number;
  receiver: number;
  count: number;
  bytes: number | null;
}

export interface Matrix {
  ranks: number;
  /** How many ranks share a row. */
  block: number;
  cells: Pair[];
}

export function MatrixCard({ matrix }: { matrix: Matrix }) {
  const { ranks, block, cells } = matrix;
  const [measure, setMeasure] = useState<'bytes' | 'count'>(
    cells.some((cell) => cell.bytes !== null) ? 'bytes' : 'count',
  );
  const firsts = Array.from({ length: Math.ceil(ranks / block) }, (_, i) => i * block);
  const most = Math.max(...cells.map((cell) => cell[measure] ?? 0));
  const pairs = useMemo(() => {
    const grid = firsts.map(() => firsts.map((): Pair | undefined => undefined));
    for (const cell of cells) grid[cell.sender / block][cell.receiver / block] = cell;
    return grid;
  }, [matrix]);
  const values = useMemo(
    () => pairs.map((row) => row.map((pair) => (pair?.[measure] == null ? null : pair[measure] / Math.max(most, 1)))),
    [pairs, measure],
  );

  const title = (line: number) => rankTitle(firsts[line], Math.min(firsts[line] + block, ranks) - 1);
  const describe = (row: number, column: number) => {
    const pair = pairs[row][column];
    return (
      <>
        <b>
          From {title(row)} to {title(column)}
        </b>
        {pair ? `${format.counted(pair.count, 'message')}, ${format.cell(pair.bytes, 'bytes')}` : 'No messages'}
      </>
    );
  };
  const options: [string, string][] = [
    ['bytes', 'Bytes'],
    ['count', 'Messages'],
  ];

  return (
    <Card
      title="Messages between ranks"
      aside={
        <Segmented
          label="Measure"
          options={options}
          value={measure}
          onChange={(to) => setMeasure(to as typeof measure)}
        />
      }
    >
      <div class="ranks-plot square">
        <Axis vertical most={16} labels={firsts.map(String)} />
        <Cells label="Senders by receivers" values={values} colour="series-0" describe={describe} />
        <span />
        <Axis most={ranks > 100 ? 8 : 16} labels={firsts.map(String)} />
      </div>
      <div class="toolbar notes">
        A row for each sender, a column for each receiver.
        <span class="spacer" />
        <Legend colour="series-0" least="0" most={format[measure](most)} />
      </div>
    </Card>
  );
}
