// A flame graph's boxes, and drawing them. See src/analysis/cpu/flame_graph.h.
import * as format from '../format';
import { SERIES, seriesOf, token } from '../shell/theme';

export interface FlameAnswer {
  estimated: boolean;
  notes: string[];
  names: [kind: string, text: string][];
  boxes: [name: number, depth: number, left: number, total: number, self: number, count: number][];
}

export interface Box {
  index: number;
  kind: string;
  name: string;
  label: string;
  depth: number;
  left: number;
  total: number;
  self: number;
  count: number;
  parent: Box | undefined;
  children: Box[];
}

/** A title and a token for each kind of box.  */
export const LEGEND: Record<string, [title: string, fill: string] | undefined> = {
  own: ['Your code', 'fill-2'],
  python: ['Python libraries', 'fill-0'],
  native: ['Native libraries', 'fill-neutral'],
  operator: ['Backward pass', 'fill-3'],
  os: ['Blocking calls', 'fill-5'],
  range: ['Ranges', 'fill-0'],
  gpu: ['GPU work', 'fill-1'],
};

export const ROW_HEIGHT = 22;
const NARROWEST = 0.3;

export function boxesOf({ names, boxes }: FlameAnswer): Box[] {
  const labels = names.map(([, text]) => format.shortName(text));
  const open: Box[] = [];
  return boxes.map(([name, depth, left, total, self, count], index) => {
    const parent = open[depth - 1];
    open[depth] = {
      index,
      kind: names[name][0],
      name: names[name][1],
      label: labels[name],
      depth,
      left,
      total,
      self,
      count,
      parent,
      children: [],
    };
    parent?.children.push(open[depth]);
    return open[depth];
  });
}

export interface Placed {
  box: Box;
  x: number;
  width: number;
}

/** The boxes that show when `zoom` fills the width: those around it, and those in it that are wide enough. */
export function place(zoom: Box, width: number): Placed[] {
  const placed: Placed[] = [];
  for (let box = zoom.parent; box; box = box.parent) placed.push({ box, x: 0, width });
  const scale = width / (zoom.total || 1);
  for (const waiting = [zoom]; waiting.length > 0;) {
    const box = waiting.pop()!;
    placed.push({ box, x: (box.left - zoom.left) * scale, width: box.total * scale });
    waiting.push(...box.children.filter((child) => child.total * scale >= NARROWEST));
  }
  return placed;
}

/** The time in boxes that match, without counting one inside another twice. */
export function timeIn(box: Box, matches: (box: Box) => boolean): number {
  let total = 0;
  for (const waiting = [box]; waiting.length > 0;) {
    const next = waiting.pop()!;
    if (matches(next)) total += next.total;
    else for (const child of next.children) waiting.push(child);
  }
  return total;
}

function fitted(context: CanvasRenderingContext2D, label: string, room: number): string {
  if (context.measureText(label).width <= room) return label;
  const text = label.replace(/^(\w+::)+/, '');
  const width = context.measureText(text).width;
  return width <= room ? text : `${text.slice(0, Math.max(1, Math.floor((text.length * room) / width) - 2))}…`;
}

interface Look {
  zoom: Box;
  focus: Box | undefined;
  matches: ((box: Box) => boolean) | undefined;
  /** The part of the graph that the canvas shows. */
  top: number;
  height: number;
}

export function draw(
  context: CanvasRenderingContext2D,
  placed: Placed[],
  { zoom, focus, matches, top, height }: Look,
): void {
  const fills: Record<string, string> = {};
  const fillOf = ({ kind }: Box) => (fills[kind] ??= token(LEGEND[kind]?.[1] ?? 'fill-neutral'));
  const [text, muted] = ['text', 'muted'].map(token);
  context.font = `12px ${token('font')}`;
  context.textBaseline = 'middle';
  for (const { box, x, width } of placed) {
    const y = box.depth * ROW_HEIGHT - top;
    if (y < -ROW_HEIGHT || y > height) continue;
    const quiet = matches ? !matches(box) : box.depth < zoom.depth;
    context.beginPath();
    context.roundRect(x, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1, width > 8 ? 3 : 0);
    context.fillStyle = fillOf(box);
    // A shade of its own lets the eye follow one function.
    context.globalAlpha = quiet ? 0.25 : 1 - (0.3 * seriesOf(box.label)) / SERIES;
    context.fill();
    context.globalAlpha = 1;
    if (box === focus) {
      context.beginPath();
      context.roundRect(x + 0.75, y + 0.75, Math.max(0.5, width - 2.5), ROW_HEIGHT - 2.5, 2.5);
      context.strokeStyle = text;
      context.lineWidth = 1.5;
      context.stroke();
    }
    if (width < 36) continue;
    context.fillStyle = quiet ? muted : text;
    context.fillText(fitted(context, box.label, width - 11), x + 5, y + ROW_HEIGHT / 2, width - 9);
  }
}
