// What src/serve/routes/timeline.cpp answers. Times are nanoseconds from the run's start.
import type { Table } from '../../data/table';
import type { Warning } from '../../data/warning';

export interface Span {
  from: number;
  to: number;
}

/** A track, or a group of them. Its children follow it, one level down. */
export interface Node {
  id: string;
  title: string;
  detail?: string;
  kind: string;
  level: number;
  /** 0 for a group. */
  rows: number;
  events: number;
  /** These three only for a counter. */
  unit?: string;
  low?: number;
  high?: number;
}

export interface Layout extends Span {
  nodes: Node[];
  events: number;
  whole: boolean;
  read_until: number;
  has_messages: boolean;
  /** Starts and ends in turn. */
  unrecorded: number[];
  /** Activity over the whole run, from 0 to 255. */
  gpu: number[];
  cpu: number[];
  warnings: Warning[];
}

export interface Label {
  text: string;
  kind: string;
  color?: number;
  /** For a step of the critical path, the track that it is on. */
  home?: string;
}

/** One event, or several with the label of the longest. */
export interface Mark {
  start: number;
  end: number;
  label: Label;
  count: number;
  busy: number;
}

export interface Reading {
  start: number;
  end: number;
  count: number;
  low: number;
  high: number;
  mean: number;
  last: number;
}

/** A row of a track, named "ID/ROW", or a whole node folded into one, named "ID". */
export interface Strip {
  marks: Mark[];
  readings: Reading[];
  tooWide?: boolean;
}

/** Merged in bins of 2^shift nanoseconds. */
export interface Picture extends Span {
  shift: number;
  strips: Strip[];
}

export interface PackedPicture extends Span {
  shift: number;
  labels: Label[];
  strips: { marks: number[]; readings: number[]; too_wide: boolean }[];
}

export function unpack({ from, to, shift, labels, strips }: PackedPicture): Picture {
  const unpacked = strips.map(({ marks: m, readings: r, too_wide }) => {
    const strip: Strip = { marks: [], readings: [], tooWide: too_wide };
    let start = from;
    for (let i = 0; i < m.length; i += 5) {
      start += m[i];
      const length = m[i + 1];
      strip.marks.push({
        start,
        end: start + length,
        label: labels[m[i + 2]],
        count: m[i + 3],
        busy: length - m[i + 4],
      });
    }
    for (let i = 0; i < r.length; i += 7) {
      start += r[i];
      const [length, count, low, high, mean, last] = r.slice(i + 1, i + 7);
      strip.readings.push({ start, end: start + length, count, low, high, mean, last });
    }
    return strip;
  });
  return { from, to, shift, strips: unpacked };
}

export interface Event {
  id: string;
  track: string;
  row: number;
  start: number;
  end: number;
  name: string;
  kind: string;
}

export interface Details extends Event {
  table?: string;
  facts: { name: string; meaning: string; value: string | number | null }[];
  relatives: (Event & { relation: string })[];
  relatives_left_out: number;
  /** Innermost first. */
  stack?: { function: string; own: boolean; file?: string; line?: number | null }[];
}

export interface Matches {
  count: number;
  /** Absent in an export. */
  total_ns?: number;
  rough: boolean;
  /** Starts and ends in turn. */
  spans: number[];
}

export interface Selection {
  events: number;
  table: Table;
}

/** The track, row and time of a call, then of the work that it launched. */
export type Launch = [string, number, number, string, number, number];
/** The track, rank and time of the send, then of the receive; the tag; the bytes. */
export type Message = [string, number, number, string, number, number, number | null, number | null];

export interface Arrows {
  /** Null if there are too many. */
  launches?: Launch[] | null;
  messages?: { count: number; estimated: boolean; shown: Message[] };
}

/** The server, or an export's events. */
export interface Events {
  /** Where an export is coarser than its events: its bins, and how many events would have been kept whole. */
  coarse?: { ns: number; mostEvents: number };
  picture(strips: string[], span: Span, shift: number): Promise<Picture>;
  byId(id: string): Promise<Details | null>;
  /** The longest event that starts in `span`, or else the one at its start. */
  at(strip: string, span: Span): Promise<Details | null>;
  /** The next match after the event at `time` with that id, or before it. */
  next(text: string, step: 1 | -1, time: number, id?: string): Promise<Details | null>;
  matches(text: string, span: Span, shift: number): Promise<Matches>;
  arrows(tracks: string[], span: Span, launches: boolean, messages: boolean): Promise<Arrows>;
  /** Of all tracks if none are named. An export cannot. */
  select?(tracks: string[], span: Span): Promise<Selection>;
}

export const stripOf = (track: string, row: number): string => `${track}/${row}`;

export function matcher(text: string): (label: Label) => boolean {
  const lower = (letters: string) => letters.replace(/[A-Z]+/g, (upper) => upper.toLowerCase());
  const wanted = lower(text);
  const known = new WeakMap<Label, boolean>();
  return (label) => {
    if (!known.has(label)) known.set(label, lower(label.text).includes(wanted));
    return known.get(label)!;
  };
}
