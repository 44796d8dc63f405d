// Each type of operation against its own roof.
import * as format from '../format';
import { Plot, tip } from '../widgets';
import type { Reading, Section } from './answers';
import type { Of } from './figures';
import { quantity } from './readings';

/** A type with less than this of the busiest one's operations would only stretch the axes. */
const LEAST_SHARE = 1e-3;

interface Point {
  type: string;
  intensity: number;
  rate: number;
  peak: number | undefined;
}

function pointsOf(types: string[], read: (id: string) => Reading): Point[] {
  const all = types.map((type) => ({
    type,
    intensity: read(`${type}_intensity`).value ?? 0,
    rate: read(`${type}_rate`).value ?? 0,
    peak: read(`${type}_peak`).value || undefined,
  }));
  const most = Math.max(...all.map(({ rate }) => rate));
  return all.filter(({ rate, intensity }) => intensity > 0 && rate > LEAST_SHARE * most);
}

const decadeBelow = (value: number) => 10 ** Math.floor(Math.log10(value));
const decadeAbove = (value: number) => 10 ** Math.ceil(Math.log10(value));

export function Roofline({ readings, section }: Of & { section: Section }) {
  const types = section.figures.filter(({ id }) => id.endsWith('_rate')).map(({ id }) => id.replace(/_rate$/, ''));
  const points = pointsOf(types, readings.own);
  const before = pointsOf(types, readings.before);
  const bandwidth = readings.own('dram_peak').value;
  if (points.length === 0 || !bandwidth) {
    const counted = bandwidth && types.some((type) => readings.own(`${type}_rate`).value !== undefined);
    return (
      <p class="muted">
        {counted
          ? 'No floating-point or tensor operations were counted, or no DRAM traffic.'
          : "The report lacks the counts of operations, or the GPU's peak bandwidth."}
      </p>
    );
  }
  const all = [...points, ...before];
  const ridges = points.map(({ peak, rate }) => (peak ?? rate) / bandwidth);
  const intensities = [...all.map((point) => point.intensity), ...ridges, ...ridges.map((ridge) => ridge / 5)];
  const from = decadeBelow(Math.min(...intensities) / 2);
  const to = decadeAbove(Math.max(...intensities) * 4);
  const lowest = decadeBelow(Math.min(from * bandwidth, ...all.map(({ rate }) => rate / 1.5)));
  const highest = 2.5 * Math.max(...all.map(({ rate }) => rate), ...points.map(({ peak }) => peak ?? 0));
  const nameOf = ({ type }: Point) => readings.figure(`${type}_rate`).row;
  const colourOf = (point: Point) =>
    `var(--series-${
      [0, 2, 3, 6, 5][
        Math.max(
          0,
          points.findIndex(({ type }) => type === point.type),
        ) % 5
      ]
    })`;
  const explanation = (point: Point) => (
    <>
      <b>{nameOf(point)}</b>
      {['rate', 'intensity', 'roof', 'of_roof'].map((column) => {
        const id = `${point.type}_${column}`;
        return (
          <p>
            {readings.figure(id).column}: {readings.text(id)} {readings.change(id)}
          </p>
        );
      })}
      <p>Under the slope DRAM limits it; under the flat part, arithmetic does.</p>
    </>
  );
  return (
    <>
      <Plot
        label="Roofline"
        height={300}
        left={44}
        x={{
          from,
          to,
          logarithmic: true,
          title: 'Operations for each byte of DRAM traffic',
          text: (value) => (value < 1 ? String(Number(value.toPrecision(1))) : format.number(value)),
        }}
        y={{
          from: lowest,
          to: highest,
          logarithmic: true,
          title: 'Operations a second',
          text: (value) => format.prefixed(value, '').replace(/\.0+/, ''),
        }}
      >
        {(x, y) => (
          <g class="roofline">
            {points
              .filter(({ peak }) => peak)
              .map((point) => {
                const roof = `M${x(from)} ${y(from * bandwidth)}L${x(point.peak! / bandwidth)} ${y(point.peak!)}H${x(to)}`;
                return (
                  <g style={{ color: colourOf(point) }}>
                    <path class="under" d={`${roof}V${y(lowest)}H${x(from)}z`} />
                    <path class="roof" d={roof} {...readings.explains(`${point.type}_peak`)} />
                    <text x={x(to)} y={y(point.peak!) - 6} text-anchor="end">
                      {nameOf(point)} {readings.text(`${point.type}_peak`)}
                    </text>
                  </g>
                );
              })}
            <text
              transform={`translate(${x(from)} ${y(from * bandwidth)}) rotate(${(Math.atan2(y(10) - y(1), x(10) - x(1)) * 180) / Math.PI})`}
              x={14}
              y={-7}
              {...readings.explains('dram_peak')}
            >
              DRAM {readings.text('dram_peak')}
            </text>
            {before.map((point) => (
              <circle
                class="baseline"
                cx={x(point.intensity)}
                cy={y(point.rate)}
                r={5}
                {...tip(
                  `Baseline, ${nameOf(point)}: ${quantity(point.rate, 'op/s')} at ${quantity(point.intensity, 'op/byte')}`,
                )}
              />
            ))}
            {before.map((point) => (
              <text x={x(point.intensity) + 9} y={y(point.rate) + 4}>
                {nameOf(point)}
              </text>
            ))}
            {points.map((point) => (
              <circle
                cx={x(point.intensity)}
                cy={y(point.rate)}
                r={6}
                fill={colourOf(point)}
                data-type={point.type}
                {...tip(() => explanation(point))}
              />
            ))}
          </g>
        )}
      </Plot>
      <p class="legend">
        {points.map((point) => (
          <span tabIndex={0} {...tip(() => explanation(point))}>
            <i class="swatch" style={{ background: colourOf(point) }} /> {nameOf(point)}{' '}
            <span class="muted">
              {readings.text(`${point.type}_rate`)}, {readings.text(`${point.type}_of_roof`)} of its roof
            </span>
          </span>
        ))}
        {before.length > 0 && <span class="muted">○ Baseline</span>}
      </p>
      {[...new Set(all.map(({ type }) => readings.figure(`${type}_rate`)))].map(
        ({ row, row_meaning }) =>
          row_meaning && (
            <p class="notes">
              {row} operations: {row_meaning.replace(/^./, (letter) => letter.toLowerCase())}.
            </p>
          ),
      )}
    </>
  );
}
