// What is under the pointer, and its tooltip.
import type { ComponentChildren } from 'preact';
import * as format from '../format';
import type { Details, Mark, Message, Reading } from './data/answers';
import { firstIndex, type Line, ROW } from './lines';
import type { Model, Point } from './model';
import { endsOf } from './paint/arrows';
import { heldUntil, valueText } from './paint/counters';
import { captionOf } from './paint/palette';

const REACH = 3;

export interface Hit {
  line: Line;
  row: number;
  mark?: Mark;
  reading?: Reading;
  message?: Message;
}

function distance({ x, y }: Point, [from, to]: [Point, Point]): number {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const part = Math.max(0, Math.min(1, ((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy || 1)));
  return Math.hypot(from.x + part * dx - x, from.y + part * dy - y);
}

function messageAt(model: Model, point: Point): Message | undefined {
  const { shown = [] } = model.arrows.value?.messages ?? {};
  // Among very many, the ranges under them could never be pointed at.
  if (shown.length > 400) return undefined;
  return shown.find((message) => {
    const ends = endsOf(model, message);
    return ends && distance(point, ends) < 2;
  });
}

export function hitAt(model: Model, point: Point): Hit | undefined {
  const line = model.lineAt(point.y);
  if (!line) return undefined;
  const row = Math.max(0, Math.min(line.strips.length - 1, Math.floor((point.y - model.rowTop(line, 0)) / ROW)));
  const hit: Hit = { line, row, message: messageAt(model, point) };
  const { marks = [], readings = [] } = model.strip(line.strips[row]) ?? {};
  const { camera } = model;
  const time = camera.time(point.x);
  let nearest = (REACH * camera.ns) / camera.width;
  for (const mark of marks) {
    const away = Math.max(0, mark.start - time, time - mark.end);
    if (away <= nearest) [nearest, hit.mark] = [away, mark];
  }
  const index = firstIndex(readings.length, (i) => readings[i].start > time) - 1;
  if (index >= 0 && time <= heldUntil(line.node, readings, index, model.layout.read_until) + nearest) {
    hit.reading = readings[index];
  }
  return hit;
}

/** The event that a mark is, or the longest of those that it stands for. */
export function eventOf(model: Model, strip: string, { start, end, count, label }: Mark): Promise<Details | null> {
  return model.events.at(label.home ?? strip, { from: start, to: count > 1 ? Math.max(start, end - 1) : start });
}

const KINDS: Record<string, string | undefined> = {
  collective: 'Collective kernel',
  upload: 'Copy',
  download: 'Copy',
  call: 'CUDA call',
  wait: 'CUDA call that waits',
  nvtx: 'Range',
  projected: 'Range on the GPU',
  mpi: 'MPI call',
  openmp: 'OpenMP',
  openacc: 'OpenACC',
  os: 'Blocking call',
  load: 'Code loading',
  fault: 'Page fault',
  migration: 'Page migration',
  profiler: 'The profiler, holding up the program',
  background: 'The profiler, beside the program',
  host: 'On the critical path',
  latency: 'On the critical path',
};

export const kindText = (kind: string): string =>
  Object.hasOwn(KINDS, kind) ? KINDS[kind]! : kind.replace(/^./, (letter) => letter.toUpperCase());

export function tipOf(hit: Hit): ComponentChildren {
  const about = aboutHit(hit);
  return hit.line.height < ROW ? [about, <p>{hit.line.node.title}</p>] : about;
}

function aboutHit({ line, mark, reading, message }: Hit): ComponentChildren {
  if (message) {
    const [, sender, sent, , receiver, received, tag, bytes] = message;
    return (
      <>
        <b>
          Rank {sender} → rank {receiver}
        </b>
        <p>
          {format.cell(bytes, 'bytes')} · tag {tag ?? '–'} · {format.duration(received - sent)} from send to receive
        </p>
      </>
    );
  }
  if (reading) {
    const text = (value: number) => valueText(value, line.node.unit);
    const isMean = reading.count > 1 && reading.low < reading.high;
    return (
      <>
        <b>
          {line.node.title}: {text(reading.mean)}
        </b>
        {isMean && (
          <p>
            Mean of {format.count(reading.count)} samples, from {text(reading.low)} to {text(reading.high)}
            {line.node.kind === 'counter' && `; then ${text(reading.last)}`}
          </p>
        )}
      </>
    );
  }
  if (!mark) return undefined;
  const name = captionOf(mark.label).slice(0, 400);
  // In a folded line events hide parts of each other, so it has no true counts or durations.
  if (mark.count > 1) {
    return (
      <>
        <b>
          {line.folded ? 'Several events' : `${format.count(mark.count)} events, ${format.duration(mark.busy)} in all`}
        </b>
        <p>The longest is {name}</p>
      </>
    );
  }
  return (
    <>
      <b>{name}</b>
      <p>
        {kindText(mark.label.kind)}
        {!line.folded && mark.end > mark.start && ` · ${format.duration(mark.end - mark.start)}`}
      </p>
    </>
  );
}
