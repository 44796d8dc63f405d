// A row of events. Those wide enough are boxes; all others share columns of one pixel, and none is ever left out.
import { duration } from '../../format';
import type { Label, Mark } from '../data/answers';
import { nearX, type Scene } from './canvas';
import { Columns } from './columns';
import { captionOf } from './palette';

const THINNEST_BOX = 3;
const THINNEST_WITH_TEXT = 22;
const PADDING = 5;
/** From this many events in a column on average, its bar says how much of the time they take. */
const FEWEST_FOR_BARS = 3;
const DIMMED = 0.3;

export const densityOf = ({ start, end, busy }: Mark): number => (end > start ? Math.min(1, busy / (end - start)) : 1);

const captions = new WeakMap<Label, { text: string; width: number }>();

function caption(
  { context, palette }: Scene,
  mark: Mark,
  left: number,
  right: number,
  y: number,
  folded: boolean,
): void {
  let known = captions.get(mark.label);
  if (!known) {
    const text = captionOf(mark.label).slice(0, 300);
    captions.set(mark.label, (known = { text, width: context.measureText(text).width }));
  }
  const room = right - left - 2 * PADDING + 2;
  const letters = Math.floor((room / known.width) * known.text.length - 1.5);
  if (known.width > room && letters < 2) return;
  context.fillStyle = palette.color('text');
  context.fillText(known.width <= room ? known.text : `${known.text.slice(0, letters)}…`, left + PADDING, y, room);
  // A box of a folded track may be only a part of its event.
  if (room < known.width + 64 || folded) return;
  context.globalAlpha *= 0.62;
  context.fillText(duration(mark.end - mark.start), left + PADDING + known.width + 8, y);
}

export function paintMarks(scene: Scene, marks: Mark[], y: number, height: number, folded: boolean): void {
  const { context, model, palette, ratio, width } = scene;
  const { camera, isMatch } = model;
  const scale = width / camera.ns;
  const columns = Columns.for(scene);
  let crowding = 0;
  for (const mark of marks) {
    if (mark.end < camera.from || mark.start > camera.to) continue;
    const ink = palette.ink(mark.label);
    const fade = !isMatch || isMatch(mark.label) ? 1 : DIMMED;
    const pixels = (mark.end - mark.start) * scale;
    if (pixels < THINNEST_BOX || mark.count > 1) {
      crowding += mark.count - FEWEST_FOR_BARS;
      const left = (mark.start - camera.from) * scale * ratio;
      // An instant has no width to be seen by.
      const right = left + (mark.busy === 0 ? Math.max(pixels, 1) : pixels) * ratio;
      columns.add(left, right, mark.busy === 0 ? 1 : densityOf(mark), ink.strong, fade);
      continue;
    }
    const left = Math.round(nearX(scene, mark.start) * ratio) / ratio;
    const right = Math.round(nearX(scene, mark.end) * ratio) / ratio - 1 / ratio;
    context.globalAlpha = fade;
    context.fillStyle = ink.fill;
    if (pixels < 8 || height < 8) {
      context.fillRect(left, y, right - left, height);
      continue;
    }
    context.beginPath();
    context.roundRect(left, y, right - left, height, 2.5);
    context.fill();
    const [from, to] = [Math.max(0, left), Math.min(width, right)];
    if (to - from >= THINNEST_WITH_TEXT) caption(scene, mark, from, to, y + height / 2 + 0.5, folded);
  }
  context.globalAlpha = 1;
  const draw =
    height < 8
      ? columns.asShades(scene, 0.35, 0.8)
      : crowding > 0 && marks.length > 50
        ? columns.asBars(scene, 0.36, 0.8)
        : columns.asShades(scene, 0.55, 0.66);
  draw(y, height);
}
