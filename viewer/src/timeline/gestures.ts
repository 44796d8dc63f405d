// The pointer, the wheel and the keys.
import { useEffect } from 'preact/hooks';
import { isShortcut, useKeys } from '../shell/keys';
import { type Mark, stripOf } from './data/answers';
import { ROW } from './lines';
import type { Model, Point } from './model';
import { MINIMAP } from './paint/axis';
import { eventOf, hitAt } from './pointing';

const DRAG_PIXELS = 4;

export const KEYS: [string, string][] = [
  ['W S', 'Zoom in and out; so does the wheel'],
  ['A D', 'Pan; so does dragging'],
  ['Shift + drag', 'Select, for statistics; or drag on the ruler'],
  ['← → ↑ ↓', 'Choose the event beside this one'],
  ['PgUp PgDn', 'Scroll; so does the wheel over the names'],
  ['V', 'Select all that is in view'],
  ['F', 'Zoom to what is chosen; or double-click it'],
  ['Z', 'The whole run'],
  ['/', 'Search'],
  ['N', 'Next match; with Shift, the one before'],
  ['C L M', 'Critical path, launches, messages'],
  ['R', 'Thin lines for folded ranks'],
  ['Esc', 'Choose nothing'],
];

function pointOf(event: MouseEvent, canvas = event.currentTarget as Element): Point {
  const { left, top } = canvas.getBoundingClientRect();
  return { x: event.clientX - left, y: event.clientY - top };
}

/** Calls `move` once the pointer has gone far enough, or else `click` when it is let go. */
function drag(model: Model, down: PointerEvent, move: (to: Point, from: Point) => void, click: (at: Point) => void) {
  if (down.button !== 0) return;
  const canvas = down.currentTarget as HTMLElement;
  const from = pointOf(down);
  const listening = new AbortController();
  const on = (name: 'pointermove' | 'pointerup' | 'pointercancel', act: (event: PointerEvent) => void) =>
    canvas.addEventListener(name, (event) => (act(event), model.changed()), { signal: listening.signal });
  const end = () => {
    model.dragging = false;
    listening.abort();
  };
  canvas.setPointerCapture(down.pointerId);
  on('pointermove', (event) => {
    const to = pointOf(event);
    model.dragging ||= Math.hypot(to.x - from.x, to.y - from.y) >= DRAG_PIXELS;
    if (model.dragging) move(to, from);
  });
  on('pointerup', () => {
    if (!model.dragging) click(from);
    end();
  });
  on('pointercancel', end);
}

function select(model: Model, from: Point, to: Point, tracks: string[]): void {
  const { camera, layout } = model;
  const timeOf = (x: number) => Math.round(Math.max(layout.from, Math.min(layout.to + 1, camera.time(x))));
  const [start, end] = [from.x, to.x].map(timeOf).sort((a, b) => a - b);
  model.clear();
  model.region = { from: start, to: end, tracks };
}

function tracksBetween(model: Model, from: Point, to: Point): string[] {
  const [top, bottom] = [Math.min(from.y, to.y), Math.max(from.y, to.y)];
  const touched = model.visible().filter((line) => {
    const y = model.topOf(line);
    return y <= bottom && y + line.height > top && (line.pinned || bottom >= model.lines.pinnedHeight);
  });
  return touched.filter((line) => line.strips.length).map(({ node }) => node.id);
}

function click(model: Model, at: Point): void {
  const hit = hitAt(model, at);
  if (hit?.mark) void model.choose(eventOf(model, hit.line.strips[hit.row], hit.mark));
  else model.clear();
}

function wheel(model: Model, event: WheelEvent): void {
  event.preventDefault();
  const pixels = [1, ROW, model.height][event.deltaMode];
  const [across, down] = [event.deltaX * pixels, event.deltaY * pixels];
  if (event.altKey) model.scrollTo(model.scroll + down);
  else if (event.shiftKey || Math.abs(across) > Math.abs(down)) model.camera.pan(across || down);
  // A pinch comes with the control key, and in small steps.
  else
    model.camera.zoom(Math.exp(event.ctrlKey ? Math.max(-30, Math.min(30, down)) / 100 : down / 300), pointOf(event).x);
  model.changed();
}

export function plotGestures(model: Model) {
  const point = (at?: Point) => {
    model.pointer = at;
    model.changed();
  };
  return {
    onPointerMove: (event: PointerEvent) => point(pointOf(event)),
    onPointerLeave: () => point(undefined),
    onWheel: (event: WheelEvent) => wheel(model, event),
    onDblClick(event: MouseEvent) {
      const mark = hitAt(model, pointOf(event))?.mark;
      if (mark) model.jump((camera) => camera.frame({ from: mark.start, to: mark.end }));
    },
    onPointerDown(event: PointerEvent) {
      let last = pointOf(event);
      const pan = (to: Point) => {
        model.camera.pan(last.x - to.x, 'at once');
        model.scrollTo(model.scroll + last.y - to.y);
        last = to;
      };
      const box = (to: Point, from: Point) => select(model, from, to, tracksBetween(model, from, to));
      drag(model, event, event.shiftKey ? box : pan, (at) => click(model, at));
    },
  };
}

/** On the minimap, drag the view or draw a new one. On the ruler, select a time. */
export function axisGestures(model: Model) {
  const { camera } = model;
  const timeOf = ({ x }: Point) => camera.widest.from + (x / camera.width) * (camera.widest.to - camera.widest.from);
  return {
    onWheel: (event: WheelEvent) => wheel(model, event),
    onPointerDown(event: PointerEvent) {
      const at = pointOf(event);
      if (at.y >= MINIMAP)
        return drag(
          model,
          event,
          (to) => select(model, at, to, []),
          () => model.clear(),
        );
      const { from, to } = camera.goal;
      const moved = (ns: number) => ({ from: from + ns, to: to + ns });
      const holdsView =
        camera.goal !== camera.widest && timeOf({ ...at, x: at.x + 4 }) >= from && timeOf({ ...at, x: at.x - 4 }) <= to;
      model.beforeJump();
      drag(
        model,
        event,
        (now) => {
          const [start, end] = [timeOf(at), timeOf(now)];
          camera.show(
            holdsView ? moved(end - start) : { from: Math.min(start, end), to: Math.max(start, end) },
            'at once',
          );
        },
        () => camera.show(moved(timeOf(at) - (from + to) / 2)),
      );
    },
  };
}

/** Chooses the event next to the chosen one, in its row or in the nearest row that has any in view. */
function step(model: Model, across: number, down: number): void {
  const { chosen, camera } = model;
  const strips = model.visible(2 * ROW).flatMap((line) => line.strips);
  const line = chosen && model.lines.showing(chosen.track);
  const own = line?.folded ? line.node.id : chosen && stripOf(chosen.track, chosen.row);
  const marksOf = (name: string) => model.strip(name)?.marks ?? [];
  const go = (name: string, mark: Mark) =>
    void model.choose(eventOf(model, name, mark), (event) => model.reveal(event, false));
  if (chosen && own && across) {
    const marks = marksOf(own);
    const mark =
      across > 0 ? marks.find((one) => one.start > chosen.start) : marks.findLast((one) => one.start < chosen.start);
    if (mark) return go(own, mark);
    camera.pan((across * camera.width) / 2);
    return model.changed();
  }
  const time = chosen ? (chosen.start + chosen.end) / 2 : camera.time(camera.width / 2);
  const away = (mark: Mark) => Math.max(mark.start - time, time - mark.end);
  const direction = chosen ? down : 1;
  for (let i = strips.indexOf(own ?? '') + direction; i >= 0 && i < strips.length; i += direction) {
    const marks = marksOf(strips[i]).filter(
      (one) => one.end >= camera.from && one.start <= camera.to && !one.label.home,
    );
    if (marks.length)
      return go(
        strips[i],
        marks.reduce((best, mark) => (away(mark) < away(best) ? mark : best)),
      );
  }
}

/** By their place on the keyboard, so that they are together in any layout. */
const HELD: Record<string, ((model: Model, ms: number) => void) | undefined> = {
  KeyW: ({ camera, pointer }, ms) => camera.zoom(Math.exp(-ms / 220), pointer?.x),
  KeyS: ({ camera, pointer }, ms) => camera.zoom(Math.exp(ms / 220), pointer?.x),
  KeyA: ({ camera }, ms) => camera.pan((-camera.width * ms) / 700),
  KeyD: ({ camera }, ms) => camera.pan((camera.width * ms) / 700),
};
const TAP_MS = 50;

export function useTimelineKeys(model: Model, focusSearch: () => void): void {
  useEffect(() => {
    const held = new Set<string>();
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    addEventListener(
      'keydown',
      (event) => {
        if (!HELD[event.code] || !isShortcut(event)) return;
        event.preventDefault();
        if (!held.has(event.code)) HELD[event.code]!(model, TAP_MS);
        held.add(event.code);
        model.changed();
      },
      options,
    );
    addEventListener('keyup', (event) => held.delete(event.code), options);
    addEventListener('blur', () => held.clear(), options);
    model.animate = (ms) => {
      for (const code of held) HELD[code]!(model, ms);
      return held.size > 0;
    };
    return () => listening.abort();
  }, [model]);

  const page = (pages: number) => () =>
    model.scrollTo(model.scroll + pages * 0.8 * (model.height - model.lines.pinnedHeight));
  useKeys({
    ArrowLeft: () => step(model, -1, 0),
    ArrowRight: () => step(model, 1, 0),
    ArrowUp: () => step(model, 0, -1),
    ArrowDown: () => step(model, 0, 1),
    PageUp: page(-1),
    PageDown: page(1),
    Escape: model.chosen || model.region ? () => model.clear() : undefined,
    f: () => model.frameChosen(),
    z: () => model.jump((camera) => camera.show(camera.widest)),
    v: () => select(model, { x: 0, y: 0 }, { x: model.camera.width, y: 0 }, []),
    '/': focusSearch,
    n: () => model.nextMatch(1),
    N: () => model.nextMatch(-1),
    c: () => model.flip('critical'),
    l: () => model.flip('launches'),
    r: () => model.flip('compact'),
    m: () => model.flip('messages'),
  });
}
