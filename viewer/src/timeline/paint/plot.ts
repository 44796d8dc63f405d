// The tracks, and everything that is drawn over them.
import { share } from '../../format';
import { type Line, ROW } from '../lines';
import type { Hit } from '../pointing';
import { paintArrows, paintCriticalPath } from './arrows';
import type { Ticks } from './axis';
import { box, hatch, nearX, type Scene, within, write } from './canvas';
import { Columns } from './columns';
import { paintCounter } from './counters';
import { densityOf, paintMarks } from './marks';
import { css } from './palette';

function paintLine(scene: Scene, line: Line): void {
  const { model, height } = scene;
  line.strips.forEach((name, row) => {
    const y = model.rowTop(line, row);
    const strip = y > -2 * ROW && y < height ? model.strip(name) : undefined;
    if (!strip) return;
    if (line.node.unit !== undefined) return paintCounter(scene, line.node, strip.readings, y + 1, line.height - 6.5);
    if (!strip.tooWide) return paintMarks(scene, strip.marks, y, line.box, line.folded);
    const advice = model.events.select
      ? `Zoom in${model.tree.processes > 1 ? ', or fold other processes,' : ''}`
      : 'Open the report with warpglass view';
    write(scene, `${advice} to see the critical path`, 8, y + ROW / 2, 'faint');
  });
}

/** Over each process, the time in which the profiler held it up. */
function shadeProfiler(scene: Scene, lines: Line[]): void {
  const { model, palette, ratio } = scene;
  const color = palette.rgb('neutral');
  let first = 0;
  lines.forEach((line, i) => {
    const strips = model.profilerStrips(line);
    if (lines[i + 1] && model.profilerStrips(lines[i + 1])[0] === strips[0]) return;
    const top = model.topOf(lines[first]);
    const height = model.topOf(line) + line.height - top;
    first = i + 1;
    const columns = Columns.for(scene);
    for (const mark of strips.flatMap((name) => model.strip(name)?.marks ?? [])) {
      const [left, right] = [nearX(scene, mark.start), nearX(scene, mark.end)];
      if (mark.label.kind !== 'profiler') continue;
      columns.add(left * ratio, right * ratio, densityOf(mark), color);
      if (right - left > 6 && mark.count === 1) hatch(scene, css(color, 0.25), left, top, right - left, height);
    }
    columns.asShades(scene, 0, 0.16)(top, height);
  });
}

function paintLines(scene: Scene, lines: Line[], ticks: Ticks): void {
  const { model, palette, width, height } = scene;
  for (const time of ticks.times)
    box(scene, css(palette.rgb('line'), 0.6), Math.round(model.camera.x(time)), 0, 1, height);
  for (const line of lines) {
    const top = model.topOf(line);
    if (!line.strips.length) {
      box(scene, css(palette.rgb('sunken'), line.node.level === 0 ? 1 : 0.5), 0, top, width, line.height);
    }
    if (line.height > ROW)
      box(scene, css(palette.rgb('line'), line.node.rows ? 0.5 : 1), 0, top + line.height - 1, width, 1);
  }
  shadeProfiler(scene, lines);
  for (const line of lines) paintLine(scene, line);
}

function paintUnknownTime(scene: Scene, from: number, to: number, words: string): void {
  const [left, right] = [nearX(scene, from), nearX(scene, to)];
  if (right - left < 0.5) return;
  box(scene, css(scene.palette.rgb('page'), 0.55), left, 0, right - left, scene.height);
  if (right - left > 6) hatch(scene, scene.palette.color('line'), left, 0, right - left, scene.height);
  if (right - left > 110) write(scene, words, (left + right) / 2, 14, 'muted', 'center');
}

function outline(
  scene: Scene,
  start: number,
  end: number,
  line: Line,
  row: number,
  color: string,
  width: number,
): void {
  const { context, palette } = scene;
  const left = nearX(scene, start);
  context.beginPath();
  context.roundRect(
    left - 0.5,
    scene.model.rowTop(line, row) - 0.5,
    Math.max(2, nearX(scene, end) - left),
    line.box + 1,
    3,
  );
  context.strokeStyle = palette.color(color);
  context.lineWidth = width;
  context.stroke();
  context.lineWidth = 1;
}

function paintChosen(scene: Scene): void {
  const { model } = scene;
  const { chosen } = model;
  for (const event of chosen ? [...chosen.relatives.filter((one) => one.relation !== 'inside'), chosen] : []) {
    const line = model.lines.showing(event.track);
    if (!line) continue;
    within(scene, line.pinned ? 0 : model.lines.pinnedHeight, scene.height, () => {
      const [color, width] = event === chosen ? (['text', 2] as const) : (['accent', 1.5] as const);
      outline(scene, event.start, event.end, line, event.row, color, width);
    });
  }
}

function paintRegion(scene: Scene): void {
  const { model, palette, height } = scene;
  const { region } = model;
  if (!region) return;
  const [left, right] = [Math.round(nearX(scene, region.from)), Math.round(nearX(scene, region.to))];
  const tint = css(palette.rgb('accent'), region.tracks.length ? 0.13 : 0.07);
  if (!region.tracks.length) box(scene, tint, left, 0, right - left, height);
  for (const line of model.visible()) {
    if (region.tracks.includes(line.node.id)) box(scene, tint, left, model.topOf(line), right - left, line.height);
  }
  for (const x of [left, right]) box(scene, palette.color('accent'), x, 0, 1, height);
}

export function paintPlot(scene: Scene, ticks: Ticks, hit: Hit | undefined): void {
  const { model, palette, width, height } = scene;
  const { layout, lines, pointer } = model;
  const visible = model.visible();
  within(scene, lines.pinnedHeight, height, () => paintLines(scene, visible.slice(lines.pinned.length), ticks));
  if (lines.pinned.length) {
    within(scene, 0, lines.pinnedHeight, () => paintLines(scene, lines.pinned, ticks));
    box(scene, palette.color('line-strong'), 0, lines.pinnedHeight - 3, width, 3);
  }
  const gaps = layout.unrecorded;
  for (let i = 0; i < gaps.length; i += 2) paintUnknownTime(scene, gaps[i], gaps[i + 1], 'Not recorded');
  if (!layout.whole) {
    const read = share((layout.read_until - layout.from) / (layout.to - layout.from));
    paintUnknownTime(scene, layout.read_until, layout.to, `Still reading: ${read}`);
  }
  paintCriticalPath(scene);
  paintArrows(scene, hit?.message);
  paintRegion(scene);
  if (pointer) box(scene, css(palette.rgb('text'), 0.22), Math.round(pointer.x), 0, 1, height);
  if (hit?.mark) outline(scene, hit.mark.start, hit.mark.end, hit.line, hit.row, 'muted', 1);
  paintChosen(scene);
}
