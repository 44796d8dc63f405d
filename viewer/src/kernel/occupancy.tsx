// How theoretical occupancy would move if one thing about the launch changed.
import * as format from '../format';
import { Plot, tip } from '../widgets';
import type { Of } from './figures';

const VARIED = [
  {
    name: 'block_threads',
    title: 'Threads a block',
    text: format.count,
    tick: format.count,
    ticks: [256, 512, 768, 1024],
  },
  {
    name: 'registers',
    title: 'Registers a thread',
    text: format.count,
    tick: format.count,
    ticks: [0, 64, 128, 192, 255],
  },
  {
    name: 'shared_bytes',
    title: 'Shared memory a block',
    text: format.bytes,
    tick: (size: number) => format.bytes(size).replace(/\.0+/, ''),
  },
];

export function OccupancyCurves({ readings }: Of) {
  const { occupancy_curves: curves, occupancy_limiter: limiter } = readings.kernel;
  const curve = ({ name, title, text, tick, ticks }: (typeof VARIED)[number]) => {
    const points = curves[name];
    if (!points?.length) return null;
    const to = points.at(-1)![0];
    const before = readings.baseline?.occupancy_curves[name]?.find(([value, , current]) => current && value <= to);
    return (
      <Plot
        label={`Occupancy by ${title.toLowerCase()}`}
        height={160}
        left={40}
        x={{ from: 0, to, title, text: tick, ticks: ticks?.filter((one) => one <= to) }}
        y={{ from: 0, to: 1, ticks: [0, 0.25, 0.5, 0.75, 1], text: (part) => `${100 * part}%` }}
      >
        {(x, y) => {
          // Each point is the most that its step allows.
          const steps = points.map(([value, occupancy]) => `V${y(occupancy)}H${x(value)}`).join('');
          return (
            <>
              <path class="area" d={`M${x(0)} ${y(0)}${steps}V${y(0)}z`} />
              <path class="curve" d={`M${x(0)} ${y(points[0][1])}${steps}`} />
              {before && <circle class="baseline" cx={x(before[0])} cy={y(before[1])} r={4} />}
              {points.map(([value, occupancy, current], i) => {
                const left = x(points[i - 1]?.[0] ?? 0);
                return (
                  <>
                    {current && <circle class="current" cx={x(value)} cy={y(occupancy)} r={5} />}
                    <rect
                      class="target"
                      x={left}
                      y={y(1)}
                      width={x(value) - left}
                      height={y(0) - y(1)}
                      {...tip(
                        <>
                          <b>{format.share(occupancy)} occupancy</b>
                          <p>
                            {title}: up to {text(value)}
                            {current && ', as launched'}
                          </p>
                        </>,
                      )}
                    />
                  </>
                );
              })}
            </>
          );
        }}
      </Plot>
    );
  };
  if (Object.keys(curves).length === 0) return null;
  return (
    <>
      <div class="occupancy-curves">{VARIED.map(curve)}</div>
      <p class="notes">
        Theoretical occupancy if one thing changed; the dot is this launch.
        {limiter && ` It is limited by ${limiter.replaceAll('_', ' ').replaceAll('+', ' and ')}.`}
      </p>
    </>
  );
}
