// The histogram of a class's durations, and their drift over the run.
import * as format from '../format';
import { link } from '../shell/address';
import { Card, Plot, tip } from '../widgets';
import type { Durations, Stretch } from './answers';

const HEIGHT = 170;

/** With as many digits as ticks so close together need. */
function tickText(ns: number, step: number): string {
  const power = Math.min(3, Math.max(0, Math.floor(Math.log10(Math.max(ns, 1)) / 3)));
  const decimals = Math.max(0, 3 * power - Math.floor(Math.log10(step)));
  return ns === 0
    ? '0'
    : `${Number((ns / 1000 ** power).toFixed(Math.min(9, decimals)))} ${['ns', 'µs', 'ms', 's'][power]}`;
}

interface Props {
  own: Durations;
  baseline: Durations | undefined;
}

function Histogram({ own, baseline }: Props) {
  const both = baseline ? [own, baseline] : [own];
  const least = Math.max(0, Math.min(...both.map(({ edges }) => edges[0])));
  const most = Math.max(...both.map(({ edges }) => edges.at(-1)!));
  const logarithmic = least > 0 && both.some((one) => one.logarithmic);
  const margin = logarithmic ? 0 : (most - least) * (own.counts.length < 12 && !baseline ? 0.5 : 0.03);
  const tallest = Math.max(...own.counts);
  return (
    <Plot
      label="Histogram of durations"
      height={HEIGHT}
      left={44}
      x={{ from: Math.max(0, least - margin), to: most + margin, logarithmic, text: tickText }}
      y={{ from: 0, to: tallest, text: format.number, ticks: tallest < 6 ? [0, tallest] : undefined }}
    >
      {(x, y) => {
        const bins = ({ edges, counts }: Durations) =>
          counts
            .map((count, i) => ({ count, from: Math.max(0, edges[i]), to: edges[i + 1] }))
            .filter(({ count }) => count > 0);
        const bar = (kind: string, from: number, to: number, count: number) => {
          const height = Math.max(2, y(0) - y(count));
          return (
            <rect
              class={kind}
              x={x(from)}
              y={y(0) - height}
              width={Math.max(2, x(to) - x(from) - 1)}
              height={height}
              rx={1}
            />
          );
        };
        return (
          <>
            {baseline &&
              bins(baseline).map(({ from, to, count }) =>
                bar('baseline-bin', from, to, (count * tallest) / Math.max(...baseline.counts)),
              )}
            {bins(own).map(({ from, to, count }) => (
              <>
                {bar('bin', from, to, count)}
                <rect
                  class="target"
                  x={x(from)}
                  y={y(tallest)}
                  width={Math.max(3, x(to) - x(from))}
                  height={y(0) - y(tallest)}
                  {...tip(
                    <>
                      <b>{format.counted(count, 'launch', 'launches')}</b>
                      <p>
                        from {tickText(from, (to - from) / 3)} to {tickText(to, (to - from) / 3)}
                      </p>
                    </>,
                  )}
                />
              </>
            ))}
          </>
        );
      }}
    </Plot>
  );
}

function Drift({ own, baseline }: Props) {
  const { drift } = own;
  const [from, to] = [drift[0][0], drift.at(-1)![1]];
  const usual = baseline?.median_ns ?? undefined;
  const [least, most] = [Math.min(own.min_ns, usual ?? Infinity), Math.max(own.max_ns, usual ?? 0)];
  const margin = Math.max(0.1 * (most - least), 0.005 * most, 1);
  const middle = ([first, last]: Stretch) => (first + last) / 2;
  const explanation = ([first, , count, min, mean, max]: Stretch) => (
    <>
      <b>
        {format.duration(mean)}
        {count > 1 && ' on average'}
      </b>
      <p>
        {format.counted(count, 'launch', 'launches')} at {format.instant(first)}
        {count > 1 && `, from ${format.duration(min)} to ${format.duration(max)}`}
      </p>
      <p>Click to see it in the timeline.</p>
    </>
  );
  const y = { from: Math.max(0, least - margin), to: most + margin, text: tickText };
  const spare = 0.02 * (to - from);
  return (
    <Plot
      label="Durations over the run"
      height={HEIGHT}
      x={{ from: Math.max(0, from - spare), to: to + spare, text: format.instant }}
      y={y}
    >
      {(toX, toY) => (
        <>
          {usual !== undefined && <line class="baseline" x1={toX(from)} x2={toX(to)} y1={toY(usual)} y2={toY(usual)} />}
          {drift.map((stretch) => {
            const [first, last, , min, mean, max] = stretch;
            const x = toX(middle(stretch));
            return (
              <a
                href={link('timeline', { from: first - max, to: last + 2 * max })}
                tabIndex={-1}
                {...tip(() => explanation(stretch))}
              >
                <line class="spread" x1={x} x2={x} y1={toY(min)} y2={toY(max)} />
                <circle class="bin" cx={x} cy={toY(mean)} r={drift.length > 60 ? 1.6 : 2.8} />
                <rect class="target" x={x - 3} y={toY(y.to)} width={6} height={toY(y.from) - toY(y.to)} />
              </a>
            );
          })}
        </>
      )}
    </Plot>
  );
}

export function DurationCards({ own, baseline }: Props) {
  const slowest = link('timeline', {
    from: own.slowest_start_ns - own.max_ns,
    to: own.slowest_start_ns + 2 * own.max_ns,
  });
  const median =
    own.median_ns === null ? '' : `median ${own.median_approximate ? '~' : ''}${format.duration(own.median_ns)}, `;
  return (
    <div class="side-by-side">
      <Card
        title="Durations"
        about={`How many launches took how long.${baseline ? " The baseline's are grey, and scaled to the same height." : ''}`}
        aside={
          <span class="muted cut">
            {median}σ {format.duration(own.stddev_ns)}
          </span>
        }
      >
        <Histogram own={own} baseline={baseline} />
      </Card>
      <Card
        title="Drift over the run"
        about={`Each dot is the mean of the launches in a stretch of the run, and its line their range. A slope hints at throttling or growing data.${baseline ? " The dashes are the baseline's median." : ''}`}
        aside={<a href={slowest}>Slowest: {format.duration(own.max_ns)}</a>}
      >
        {own.drift.length > 1 ? (
          <Drift own={own} baseline={baseline} />
        ) : (
          <p class="muted">It was launched only once.</p>
        )}
      </Card>
    </div>
  );
}
