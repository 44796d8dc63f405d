// Axes and a grid, as wide as there is room.
import type { ComponentChildren } from 'preact';
import { useSize } from './size';

export interface Axis {
  from: number;
  to: number;
  logarithmic?: boolean;
  /** `step` is the distance between ticks. */
  text: (value: number, step: number) => string;
  title?: string;
  /** In place of round numbers. */
  ticks?: number[];
}

export type Scale = (value: number) => number;

interface Props {
  label: string;
  height: number;
  x: Axis;
  y: Axis;
  /** Room for the labels of y. */
  left?: number;
  children: (x: Scale, y: Scale) => ComponentChildren;
}

function scaleOf({ from, to, logarithmic }: Axis, start: number, end: number): Scale {
  const warp = logarithmic ? Math.log : (value: number) => value;
  return (value) => start + ((warp(value) - warp(from)) / (warp(to) - warp(from) || 1)) * (end - start);
}

/** At most `most` round numbers on the axis. */
export function ticksOf({ from, to, logarithmic }: Axis, most: number): number[] {
  const within = (ticks: number[]) => ticks.filter((tick) => tick >= from * (1 - 1e-9) && tick <= to * (1 + 1e-9));
  if (!(to > from) || !Number.isFinite(to - from)) return [from];
  if (logarithmic) {
    const first = Math.floor(Math.log10(from));
    const decades = Array.from({ length: Math.ceil(Math.log10(to)) - first + 1 }, (_, i) => 10 ** (first + i));
    const fine = within(decades.flatMap((decade) => [decade, 2 * decade, 5 * decade]));
    return fine.length <= most ? fine : within(decades).filter((_, i, all) => i % Math.ceil(all.length / most) === 0);
  }
  const least = (to - from) / Math.max(1, most - 1);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((one) => one >= least)!;
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

export function Plot({ label, height, x, y, left = 58, children }: Props) {
  const { ref, width } = useSize();
  const right = width - 16;
  const bottom = height - (x.title ? 40 : 22);
  const top = y.title ? 26 : 8;
  const toX = scaleOf(x, left, right);
  const toY = scaleOf(y, bottom, top);
  const xTicks = x.ticks ?? ticksOf(x, Math.max(3, Math.floor((right - left) / 56)));
  const yTicks = y.ticks ?? ticksOf(y, Math.max(3, Math.floor((bottom - top) / 26)));
  const step = (ticks: number[]) => ticks[1] - ticks[0] || 1;
  return (
    <div ref={ref} class="plot" style={{ height: `${height}px` }}>
      {width > left && (
        <svg width={width} height={height} role="img" aria-label={label}>
          {yTicks.map((tick) => (
            <g transform={`translate(0 ${Math.round(toY(tick)) + 0.5})`}>
              <line class="grid" x1={left} x2={right} />
              <text x={left - 8} y={4} text-anchor="end">
                {y.text(tick, step(yTicks))}
              </text>
            </g>
          ))}
          {xTicks.map((tick) => (
            <g transform={`translate(${Math.round(toX(tick)) + 0.5} ${bottom})`}>
              <line class="axis" y2={4} />
              <text y={17} text-anchor="middle">
                {x.text(tick, step(xTicks))}
              </text>
            </g>
          ))}
          <line class="axis" x1={left} x2={right} y1={bottom + 0.5} y2={bottom + 0.5} />
          {x.title && (
            <text x={(left + right) / 2} y={height - 4} text-anchor="middle">
              {x.title}
            </text>
          )}
          {y.title && <text y={11}>{y.title}</text>}
          {children(toX, toY)}
        </svg>
      )}
    </div>
  );
}
