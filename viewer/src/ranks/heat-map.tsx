// Ranks by time.
import { useMemo } from 'preact/hooks';
import { source } from '../data/source';
import * as format from '../format';
import { changed, go, link } from '../shell/address';
import { Axis, Cells, Legend, rankTitle } from './cells';

export interface Heat {
  from: number;
  to: number;
  rows: { first: number; last: number; shares: (number | null)[] }[];
}

const TICKS = 6;
// Of more, the timeline opens with so many around the one that was clicked.
const TIMELINE_RANKS = 16;

export function HeatMap({ heat: { from, to, rows } }: { heat: Heat }) {
  const values = useMemo(() => rows.map((row) => row.shares), [rows]);
  if (rows.length === 0) return null;
  const slot = (to - from) / values[0].length;
  const timeAt = (column: number) => Math.round(from + column * slot);

  const describe = (row: number, column: number) => {
    const share = values[row][column];
    return (
      <>
        <b>{rankTitle(rows[row].first, rows[row].last)}</b>
        {share === null ? 'Not recorded' : `${format.share(share)} communication`}
        <p>
          {format.duration(slot)} from {format.instant(timeAt(column), Math.max(slot, 1))}
        </p>
      </>
    );
  };
  const choose = (first: number, last: number, row: number) => {
    const span = { from: timeAt(first), to: timeAt(last + 1) };
    const near = rows.length > TIMELINE_RANKS ? Array.from({ length: TIMELINE_RANKS }, (_, i) => i) : undefined;
    const lowest = Math.max(0, rows[row].first - TIMELINE_RANKS / 2);
    const tracks = near?.map((i) => `rank ${lowest + i}`).join(',');
    go(first < last && source.live ? changed(span) : link('timeline', { ...span, tracks }));
  };

  return (
    <>
      <div class="ranks-plot" style={{ '--height': `${Math.min(384, 26 * rows.length)}px` }}>
        <Axis vertical most={16} labels={rows.map((row) => String(row.first))} />
        <Cells label="Ranks by time" values={values} colour="heat" describe={describe} onChoose={choose} />
        <span />
        <Axis
          most={TICKS}
          labels={Array.from({ length: TICKS }, (_, i) =>
            format.instant(from + ((i + 0.5) * (to - from)) / TICKS, Math.max((to - from) / 100, 1)),
          )}
        />
      </div>
      <div class="toolbar notes">
        Click to see that moment’s calls and messages in the timeline.
        {source.live && ' Drag to narrow this page to a span.'}
        <span class="spacer" />
        <Legend colour="heat" least="working" most="communicating" />
      </div>
    </>
  );
}
