// An HTML export holds one picture of the whole run, and looks things up in it.
import { source } from '../../data/source';
import type { Arrows, Details, Event, Events, Layout, Mark, PackedPicture, Span, Strip } from './answers';
import { matcher, stripOf, unpack } from './answers';

interface Everything {
  most_events: number;
  /** For each node, the nodes and rows that it shows when folded, in turn and the uppermost first. */
  summaries: number[][];
  picture: PackedPicture;
  arrows: Required<Arrows>;
}

interface Row extends Strip {
  number: number;
  track: string;
  row: number;
  isPath: boolean;
}

const MOST_LAUNCHES = 120;
const MOST_MESSAGES = 1000;

const touches = ({ from, to }: Span, start: number, end: number) => start <= to && end >= from;

export async function exportedEvents(report: number, { nodes }: Layout): Promise<Events> {
  const { most_events, summaries, arrows, picture } = await source.ask<Everything>('timeline_everything', { report });
  const { shift, strips } = unpack(picture);
  const rows: Row[] = nodes
    .flatMap(({ id, rows, kind }) =>
      Array.from({ length: rows }, (_, row) => ({ track: id, row, isPath: kind === 'path' })),
    )
    .map((place, number) => ({ ...place, ...strips[number], number }));
  const layers = new Map(rows.map((row) => [stripOf(row.track, row.row), [row]]));
  nodes.forEach(({ id }, index) => {
    const pairs = summaries[index];
    const own = (i: number) => layers.get(stripOf(nodes[pairs[i]].id, pairs[i + 1]))!;
    layers.set(
      id,
      pairs.flatMap((_, i) => (i % 2 ? [] : own(i))),
    );
  });
  const layersOf = (strip: string) => layers.get(strip) ?? [];

  function eventOf({ number, track, row, marks }: Row, index: number): Event {
    const { start, end, label } = marks[index];
    return { id: `${number}.${index}`, track, row, start, end, name: label.text, kind: label.kind };
  }

  function detailsOf(row: Row | undefined, index: number): Details | null {
    if (!row?.marks[index] || (shift > 0 && row.marks[index].count > 1)) return null;
    const event = eventOf(row, index);
    const relatives: Details['relatives'] = [];
    const tie = (relation: string, own: unknown[], [track, number, start]: unknown[]) => {
      if (own[0] !== event.track || own[1] !== event.row || own[2] !== event.start) return;
      const [other] = layersOf(`${track}/${number}`);
      const found = other.marks.findIndex((mark) => mark.start === start);
      if (found >= 0) relatives.push({ ...eventOf(other, found), relation });
    };
    for (const launch of arrows.launches ?? []) {
      if (launch[2] === event.start) tie('launched', launch, launch.slice(3));
      if (launch[5] === event.start) tie('launched by', launch.slice(3), launch);
    }
    return { ...event, facts: [], relatives, relatives_left_out: 0 };
  }

  function forEachMatch(text: string, visit: (mark: Mark, row: Row, index: number) => void) {
    const matches = matcher(text);
    for (const row of rows) {
      if (!row.isPath) row.marks.forEach((mark, index) => matches(mark.label) && visit(mark, row, index));
    }
  }

  return {
    coarse: shift > 0 ? { ns: 2 ** shift, mostEvents: most_events } : undefined,

    async picture(names, span, wanted) {
      const stripOfName = (name: string): Strip => ({
        marks: layersOf(name)
          .toReversed()
          .flatMap(({ marks }) => marks.filter(({ start, end }) => touches(span, start, end))),
        readings: layersOf(name)[0]?.readings ?? [],
        tooWide: layersOf(name)[0]?.tooWide,
      });
      return { ...span, shift: wanted, strips: names.map(stripOfName) };
    },

    async byId(id) {
      const [row, index] = id.split('.').map(Number);
      return detailsOf(rows[row], index);
    },

    async at(strip, { from, to }) {
      const tests = [
        (mark: Mark) => mark.start >= from && mark.start <= to,
        (mark: Mark) => mark.start < from && mark.end > from,
      ];
      for (const test of tests) {
        for (const row of layersOf(strip)) {
          const index = row.marks.findIndex(test);
          if (index >= 0) return detailsOf(row, index);
        }
      }
      return null;
    },

    async next(text, step, time, id) {
      const order = (a: number[], b: number[]) => step * (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
      const cursor = [time, ...(id ?? '-1.-1').split('.').map(Number)];
      let first: number[] | undefined;
      let following: number[] | undefined;
      forEachMatch(text, ({ start }, { number }, index) => {
        const place = [start, number, index];
        if (!first || order(place, first) < 0) first = place;
        if (order(cursor, place) < 0 && (!following || order(place, following) < 0)) following = place;
      });
      const found = following ?? first;
      return found ? detailsOf(rows[found[1]], found[2]) : null;
    },

    async matches(text, span) {
      const found = { count: 0, rough: false, spans: [] as number[] };
      forEachMatch(text, ({ start, end, count }) => {
        found.count += count;
        if (touches(span, start, end)) found.spans.push(start, end);
      });
      return found;
    },

    async arrows(tracks, span, withLaunches, withMessages) {
      const shown = new Set(tracks.flatMap((id) => layersOf(id).map((row) => row.track)));
      const launches = arrows.launches?.filter((one) => shown.has(one[3]) && touches(span, one[5], one[5]));
      const processOf = (id: string) => id.split('.')[0];
      const processes = new Set(tracks.map(processOf));
      const messages = arrows.messages.shown.filter(
        ([sender, , sent, receiver, , received]) =>
          touches(span, Math.min(sent, received), Math.max(sent, received)) &&
          (processes.has(processOf(sender)) || processes.has(processOf(receiver))),
      );
      const kept = arrows.messages.shown.length / arrows.messages.count || 1;
      const stride = Math.ceil(messages.length / MOST_MESSAGES);
      return {
        launches: !withLaunches ? undefined : launches && launches.length <= MOST_LAUNCHES ? launches : null,
        messages: withMessages
          ? { count: messages.length / kept, estimated: kept < 1, shown: messages.filter((_, i) => i % stride === 0) }
          : undefined,
      };
    },
  };
}
