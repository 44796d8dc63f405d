// A counter: its mean as a filled line, and where samples were merged, their least and greatest as a band.
import * as format from '../../format';
import type { Node, Reading } from '../data/answers';
import { firstIndex } from '../lines';
import { nearX, type Scene } from './canvas';
import { css } from './palette';

export function valueText(value: number, unit = ''): string {
  if (unit === 'bytes') return format.bytes(value);
  if (unit === 'bytes/s') return format.rate(value);
  return `${format.number(value)}${unit === '%' ? '' : ' '}${unit}`.trim();
}

export const topOf = ({ unit, high = 0 }: Node): number => (unit === '%' ? Math.max(100, high) : high);

const SERIES: Record<string, number | undefined> = { '%': 0, bytes: 6, 'bytes/s': 1, W: 5, '°C': 3, MHz: 4 };

/** A rate is known only for its own span. Any other value holds until the next, and memory until the end. */
export function heldUntil(node: Node, readings: Reading[], index: number, runEnd: number): number {
  const { end } = readings[index];
  if (node.kind === 'rate') return end;
  return readings[index + 1]?.start ?? Math.max(end, runEnd);
}

export function paintCounter(scene: Scene, node: Node, readings: Reading[], y: number, height: number): void {
  const { context, palette, model } = scene;
  const low = node.low!;
  const yOf = (value: number) => y + height - ((value - low) / (topOf(node) - low || 1)) * height;
  const zero = yOf(0);
  const [area, line, band] = [new Path2D(), new Path2D(), new Path2D()];
  let reached = -Infinity;
  const level = (left: number, right: number, value: number) => {
    if (left > reached + 1) {
      if (reached > -Infinity) area.lineTo(reached, zero);
      area.moveTo(left, zero);
      line.moveTo(left, yOf(value));
    }
    for (const path of [area, line]) for (const x of [left, right]) path.lineTo(x, yOf(value));
    reached = right;
  };
  const first = firstIndex(readings.length, (i) => readings[i].start > model.camera.from);
  for (let i = Math.max(0, first - 1); i < readings.length && readings[i].start <= model.camera.to; i++) {
    const reading = readings[i];
    const [left, end] = [nearX(scene, reading.start), nearX(scene, reading.end)];
    const until = nearX(scene, heldUntil(node, readings, i, model.layout.read_until));
    level(left, node.kind === 'rate' ? Math.max(end, left + 0.5) : end, reading.mean);
    if (until > end) level(end, until, reading.last);
    if (reading.count > 1)
      band.rect(left, yOf(reading.high), Math.max(1, end - left), yOf(reading.low) - yOf(reading.high));
  }
  if (reached === -Infinity) return;
  area.lineTo(reached, zero);

  const color = palette.rgb(`series-${SERIES[node.unit!] ?? 2}`);
  context.fillStyle = css(color, 0.15);
  context.fill(band);
  context.fill(area);
  context.strokeStyle = css(color);
  context.lineJoin = 'bevel';
  context.stroke(line);
}
