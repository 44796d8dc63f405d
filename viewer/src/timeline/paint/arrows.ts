// What joins tracks: launches, messages, the chosen event's ties and the critical path.
import type { Event, Message } from '../data/answers';
import { firstIndex, ROW } from '../lines';
import type { Model, Point } from '../model';
import { nearX, type Scene } from './canvas';
import { Columns } from './columns';

const MOST_WITH_HEADS = 150;

/** The middle of a row, at a time. Nothing if its track is filtered out. */
function pointOf(model: Model, track: string, row: number, time: number): Point | undefined {
  const line = model.lines.showing(track);
  return line && { x: model.camera.x(time), y: model.rowTop(line, row) + line.box / 2 };
}

/** A message leaves from, and comes to, the innermost range at its time. */
function innermostPoint(model: Model, track: string, time: number): Point | undefined {
  const strips = model.lines.showing(track)?.strips ?? [];
  const holds = (name: string) => {
    const marks = model.strip(name)?.marks ?? [];
    return marks[firstIndex(marks.length, (i) => marks[i].end >= time)]?.start <= time;
  };
  return pointOf(model, track, strips.length > 1 ? Math.max(0, strips.findLastIndex(holds)) : 0, time);
}

export function endsOf(model: Model, [sender, , sent, receiver, , received]: Message): [Point, Point] | undefined {
  const [from, to] = [innermostPoint(model, sender, sent), innermostPoint(model, receiver, received)];
  return from && to && [from, to];
}

function head(path: Path2D, from: Point, to: Point, size: number): void {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  path.moveTo(to.x, to.y);
  for (const turn of [-0.42, 0.42])
    path.lineTo(to.x - size * Math.cos(angle + turn), to.y - size * Math.sin(angle + turn));
  path.closePath();
}

/** Brings a far end closer along the same line. */
function shortened(far: Point, near: Point): Point {
  const part = Math.min(1, 20_000 / Math.hypot(far.x - near.x, far.y - near.y));
  return { x: near.x + (far.x - near.x) * part, y: near.y + (far.y - near.y) * part };
}

function paintLines(scene: Scene, arrows: [Point, Point][], color: string, alpha: number, curved: boolean, width = 1) {
  const { context, palette } = scene;
  const heads = new Path2D();
  context.save();
  context.globalAlpha = alpha;
  context.lineWidth = width;
  context.strokeStyle = context.fillStyle = palette.color(color);
  for (const [start, end] of arrows) {
    const startIsNear = Math.abs(start.x) + Math.abs(start.y) < Math.abs(end.x) + Math.abs(end.y);
    let [from, to] = startIsNear ? [start, shortened(end, start)] : [shortened(start, end), end];
    context.beginPath();
    if (curved) {
      const edge = (Math.sign(to.y - from.y) * (ROW - 1)) / 2;
      [from, to] = [
        { x: from.x, y: from.y + edge },
        { x: to.x, y: to.y - edge },
      ];
      const middle = (from.y + to.y) / 2;
      context.moveTo(from.x, from.y);
      context.bezierCurveTo(from.x, middle, to.x, middle, to.x, to.y);
      from = { x: to.x - (to.x - from.x) / 40, y: middle };
    } else {
      context.moveTo(from.x, from.y);
      context.lineTo(to.x, to.y);
    }
    context.stroke();
    if (arrows.length <= MOST_WITH_HEADS) head(heads, from, to, 4 + 2 * width);
  }
  context.fill(heads);
  context.restore();
}

/** The more there are, the fainter. */
const alphaFor = (count: number, most: number) => Math.max(0.1, Math.min(most, (5 * most) / Math.sqrt(count)));

export function paintArrows(scene: Scene, hovered?: Message): void {
  const { model } = scene;
  const between = (from?: Point, to?: Point): [Point, Point][] =>
    from && to && Math.abs(from.y - to.y) >= ROW ? [[from, to]] : [];
  const { launches, messages } = model.arrows.value ?? {};
  // Arrows from calls that are far out of view would only hide the work.
  const near = (launches ?? []).filter(([, , called]) => model.camera.x(called) > -scene.width / 4);
  const launched = near.flatMap(([call, row, called, work, lane, began]) =>
    between(pointOf(model, call, row, called), pointOf(model, work, lane, began)),
  );
  paintLines(scene, launched, 'muted', alphaFor(launched.length, model.chosen ? 0.25 : 0.45), true);

  const endsOfAll = (all: Message[]) => all.map((each) => endsOf(model, each)).filter((ends) => ends !== undefined);
  const sent = endsOfAll(messages?.shown ?? []);
  paintLines(scene, sent, sent.length > MOST_WITH_HEADS ? 'muted' : 'text', alphaFor(sent.length, 0.8), false);
  if (hovered) paintLines(scene, endsOfAll([hovered]), 'accent', 1, false, 2);

  const { chosen } = model;
  const startOf = ({ track, row, start }: Event) => pointOf(model, track, row, start);
  const ties = (chosen?.relatives ?? []).flatMap((other) => {
    if (other.relation === 'inside') return [];
    const isCause = other.relation === 'launched by' || other.relation === 'on the CPU';
    return isCause ? between(startOf(other), startOf(chosen!)) : between(startOf(chosen!), startOf(other));
  });
  paintLines(scene, ties, 'accent', alphaFor(ties.length, 1), true, 1.6);
}

/** Underlines each step on its own track, and joins the tracks where there is room to see it. */
export function paintCriticalPath(scene: Scene): void {
  const { context, model, palette, ratio } = scene;
  const { camera } = model;
  const color = palette.rgb('critical');
  const yOf = (home: string) => {
    const line = model.lines.showing(home);
    return line && model.rowTop(line, 0) + line.box;
  };
  for (const name of model.pathStrips()) {
    const marks = (model.strip(name)?.marks ?? []).filter(({ label }) => label.home);
    for (const home of new Set(marks.map(({ label }) => label.home!))) {
      const y = yOf(home);
      if (y === undefined) continue;
      const columns = Columns.for(scene);
      for (const { start, end, label } of marks) {
        if (label.home === home) columns.add(camera.x(start) * ratio, camera.x(end) * ratio, 1, color);
      }
      columns.asShades(scene, 1, 1)(y - 1.5, 3);
    }
    const shown = marks.filter(({ start, end }) => end >= camera.from && start <= camera.to);
    if (shown.length > scene.width / 4 || shown.some(({ count }) => count > 8)) continue;
    context.beginPath();
    marks.forEach((mark, i) => {
      const before = marks[i - 1];
      const [from, to] = [before && yOf(before.label.home!), yOf(mark.label.home!)];
      if (from === undefined || to === undefined || mark.start < camera.from || before.end > camera.to) return;
      context.moveTo(nearX(scene, before.end), from);
      context.lineTo(nearX(scene, mark.start), to);
    });
    context.strokeStyle = palette.color('critical');
    context.stroke();
  }
}
