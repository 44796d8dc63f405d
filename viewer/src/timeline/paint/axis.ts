// The ruler, and the minimap of the whole run above it.
import { duration, instant } from '../../format';
import type { Camera } from '../camera';
import type { Matches } from '../data/answers';
import { box, hatch, nearX, type Scene, write } from './canvas';
import { Columns } from './columns';
import { css } from './palette';

export const MINIMAP = 36;
export const RULER = 24;

const PIXELS_BETWEEN_TICKS = 90;

export interface Ticks {
  times: number[];
  /** What the labels count from. */
  base: string;
  label(time: number): string;
}

export function ticksOf({ from, to, ns, width }: Camera): Ticks {
  const least = Math.max(1, (ns / width) * PIXELS_BETWEEN_TICKS);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((times) => decade * times >= least)!;
  const power = ns >= 2e8 ? 3 : Math.max(0, Math.floor(Math.log10(ns) / 3));
  const unit = 1000 ** power;
  const base = power === 3 ? 0 : Math.max(0, Math.floor(from / (1000 * unit)) * 1000 * unit);
  const decimals = Math.max(0, Math.ceil(Math.log10(unit / step) - 1e-9));
  const first = Math.ceil(from / step);
  return {
    times: Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step),
    base: base ? `${instant(base, 1000 * unit)} +` : '',
    label: (time) => `${((time - base) / unit).toFixed(decimals)} ${['ns', 'µs', 'ms', 's'][power]}`,
  };
}

function paintMatches(scene: Scene, matches: Matches | undefined, xOf: (time: number) => number, y: number): void {
  const columns = Columns.for(scene);
  const { spans = [], rough } = matches ?? {};
  const color = scene.palette.rgb('heat');
  for (let i = 0; i < spans.length; i += 2) {
    const left = xOf(spans[i]);
    columns.add(left * scene.ratio, Math.max(left + 1.5, xOf(spans[i + 1])) * scene.ratio, 1, color);
  }
  columns.asShades(scene, 0.6, rough ? 0.6 : 1)(y, 3);
}

function paintActivity({ context }: Scene, bins: number[], left: number, right: number, color: string): void {
  context.beginPath();
  context.moveTo(left, MINIMAP - 1);
  bins.forEach((value, i) => {
    const y = MINIMAP - 1 - (value && 2 + (value / 255) * (MINIMAP - 9));
    for (const edge of [i, i + 1]) context.lineTo(left + (edge / bins.length) * (right - left), y);
  });
  context.lineTo(right, MINIMAP - 1);
  context.fillStyle = color;
  context.fill();
}

function paintMinimap(scene: Scene): void {
  const { context, model, palette, width } = scene;
  const { camera, layout } = model;
  const xOf = (time: number) => ((time - camera.widest.from) / (camera.widest.to - camera.widest.from)) * width;
  paintActivity(scene, layout.cpu, xOf(layout.from), xOf(layout.to), css(palette.rgb('call'), 0.3));
  paintActivity(scene, layout.gpu, xOf(layout.from), xOf(layout.to), css(palette.rgb('kernel'), 0.6));
  if (!layout.whole) hatch(scene, palette.color('line-strong'), xOf(layout.read_until), 0, width, MINIMAP);
  paintMatches(scene, model.matchesInRun.value, xOf, 0);
  box(scene, palette.color('line'), 0, MINIMAP - 1, width, 1);
  if (camera.goal === camera.widest && !camera.moving) return;

  const left = Math.min(width - 3, Math.round(xOf(camera.from)));
  const right = Math.max(left + 3, Math.round(xOf(camera.to)));
  const veil = css(palette.rgb('surface'), 0.5);
  box(scene, veil, 0, 3, left, MINIMAP - 4);
  box(scene, veil, right, 3, width - right, MINIMAP - 4);
  context.beginPath();
  context.roundRect(left + 0.5, 1.5, right - left - 1, MINIMAP - 3, 3);
  context.fillStyle = css(palette.rgb('accent'), 0.1);
  context.strokeStyle = palette.color('accent');
  context.fill();
  context.stroke();
}

/** A label on the ruler that hides what is under it. */
function tag(scene: Scene, text: string, x: number, fill: string, color: string): void {
  const { context, palette, width } = scene;
  const half = context.measureText(text).width / 2 + 7;
  const middle = Math.max(half, Math.min(width - half, x));
  context.beginPath();
  context.roundRect(middle - half, MINIMAP + 3, 2 * half, RULER - 7, 4);
  context.fillStyle = palette.color(fill);
  context.fill();
  write(scene, text, middle, MINIMAP + RULER / 2, color, 'center');
}

export function paintAxis(scene: Scene, ticks: Ticks): void {
  const { model, palette, width, height } = scene;
  const { camera, region, pointer } = model;
  paintMinimap(scene);
  for (const time of ticks.times) {
    const x = Math.round(camera.x(time));
    box(scene, palette.color('line-strong'), x, MINIMAP + 7, 1, RULER - 7);
    write(scene, ticks.label(time), x + 5, MINIMAP + RULER / 2);
  }
  box(scene, palette.color('line-strong'), 0, height - 1, width, 1);
  paintMatches(scene, model.matchesInView.value, (time) => camera.x(time), height - 3);
  if (region && region.to >= camera.from && region.from <= camera.to) {
    const [left, right] = [nearX(scene, region.from), nearX(scene, region.to)];
    box(scene, css(palette.rgb('accent'), 0.16), left, MINIMAP, right - left, RULER);
    tag(scene, duration(region.to - region.from), (left + right) / 2, 'accent', 'on-accent');
  }
  if (pointer && !model.dragging) {
    tag(scene, instant(camera.time(pointer.x), Math.max(1, camera.ns / width)), pointer.x, 'text', 'surface');
  }
}
