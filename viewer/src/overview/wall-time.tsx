// The whole run as one bar, and its steady part enlarged below.
import { rowsOf } from '../data/table';
import * as format from '../format';
import { link } from '../shell/address';
import { Card, Notes, tip } from '../widgets';
import type { Advice, Steady } from './answers';

interface Part {
  part: string;
  label: string;
  time_ns: number;
  share: number | null;
  steady_share: number | null;
}

const LOOKS: Record<string, [colour: string, meaning: string] | undefined> = {
  before: ['line-strong', 'Up to the first steady step, or the first GPU work.'],
  kernels: ['kernel', 'At least one kernel ran.'],
  copies: ['copy', 'Data moved while no kernel ran.'],
  communication: ['series-5', 'Only communication ran.'],
  launch_latency: ['series-3', 'Work had been launched, and had not yet begun.'],
  host_work: ['series-2', 'The GPU had nothing to do, because the host had not launched it yet.'],
  profiler: ['neutral', 'The GPU waited for Warpglass.'],
  unrecorded: ['fill-neutral', 'Recording was off.'],
  after: ['line-strong', 'From the last GPU work to the end of the run.'],
};

const colourOf = ({ part }: Part) => `var(--${LOOKS[part]?.[0] ?? 'neutral'})`;

const explained = (part: Part) =>
  tip(
    <>
      <b>
        {part.label}: {format.duration(part.time_ns)}
      </b>
      <p>{LOOKS[part.part]?.[1]}</p>
      <p>{format.cell(part.share, 'share')} of the wall time</p>
    </>,
  );

export function WallTime({ advice }: { advice: Advice }) {
  const [steady] = rowsOf<Steady>(advice.overview);
  if (!steady) return null;
  const parts = rowsOf<Part>(advice.time);
  const inside = parts.filter((part) => part.steady_share !== null && part.time_ns > 0);
  const [before, after] = [parts[0], parts.at(-1)!];
  const [from, to] = [steady.steady_start_ns, steady.steady_start_ns + steady.steady_ns];
  const hrefOf = (part: Part) => {
    if (part === before) return link('timeline', { from: from - part.time_ns, to: from });
    if (part === after) return link('timeline', { from: to, to: to + part.time_ns });
    return part.part === 'kernels' ? link('kernel') : link('timeline', { from, to });
  };
  const piece = (part: Part, share: number | null) => (
    <a
      href={hrefOf(part)}
      tabIndex={-1}
      aria-label={part.label}
      style={{ width: `${100 * (share ?? 0)}%`, background: colourOf(part) }}
      {...explained(part)}
    />
  );
  const [left, right] = [100 * (before.share ?? 0), 100 * (1 - (after.share ?? 0))];
  return (
    <Card
      title="Where the wall time went"
      about="The upper bar is the whole run. The lower one enlarges its steady part, without start-up and warm-up."
    >
      <figure>
        <div class="parts whole">
          {piece(before, before.share)}
          <a
            href={link('timeline', { from, to })}
            tabIndex={-1}
            aria-label="Steady time"
            class="steady"
            {...tip(`Steady time: ${format.duration(steady.steady_ns)}`)}
          />
          {piece(after, after.share)}
        </div>
        <svg class="funnel" viewBox="0 0 100 1" preserveAspectRatio="none" aria-hidden="true">
          <path d={`M${left} 0H${right}C${right} .6 100 .4 100 1H0C0 .4 ${left} .6 ${left} 0`} />
        </svg>
        <div class="parts">{inside.map((part) => piece(part, part.steady_share))}</div>
      </figure>
      <div class="part-list">
        {[...inside, before, after]
          .filter((part) => part.time_ns > 0)
          .map((part) => (
            <a href={hrefOf(part)} class={part.steady_share === null ? 'muted' : ''} {...explained(part)}>
              <i class="swatch" style={{ background: colourOf(part) }} />
              <span class="cut">{part.label}</span>
              <span class="number">{format.duration(part.time_ns)}</span>
              <span class="number muted">{part.steady_share !== null && format.share(part.steady_share)}</span>
            </a>
          ))}
      </div>
      <Notes notes={advice.overview.notes} />
    </Card>
  );
}
