// Each loader has one question on its way at a time, so that a fast gesture never queues work on the server.
import type { Events, Span, Strip } from './answers';

export interface Listener {
  changed(): void;
  failed(error: Error): void;
}

/** The answer to the last question that it was asked, and until that comes the one before. */
export class Latest<T> {
  value?: T;
  busy = false;
  private asked = '';

  constructor(private listener: Listener) {}

  /** Without `ask` there is no answer. */
  want(key: string, ask?: () => Promise<T>): void {
    if (!ask) [this.value, this.asked] = [undefined, ''];
    if (!ask || this.busy || key === this.asked) return;
    this.busy = true;
    this.asked = key;
    ask()
      .then(
        (value) => (this.value = value),
        (error) => this.listener.failed(error),
      )
      .finally(() => {
        this.busy = false;
        this.listener.changed();
      });
  }
}

interface Kept extends Span {
  shift: number;
  strips: Map<string, Strip>;
  size: number;
  stale: boolean;
}

const MOST_MARKS = 60_000;
const MOST_PICTURES = 24;
/** On each side, as a part of the view. */
const MARGIN = 0.25;

const covers = (kept: Span, view: Span) => kept.from <= view.from && kept.to >= view.to;

/** The last few pictures. While a finer one is on its way, the nearest is drawn. */
export class Pictures {
  private kept: Kept[] = [];
  private latest: Latest<void>;
  private edition = 0;

  constructor(
    private events: Events,
    listener: Listener,
  ) {
    this.latest = new Latest(listener);
  }

  get busy(): boolean {
    return this.latest.busy;
  }

  want(names: string[], view: Span, shift: number): void {
    const { edition } = this;
    const fitting = this.kept.filter((kept) => !kept.stale && kept.shift === shift && covers(kept, view));
    const missing = names.filter((name) => !fitting.some((kept) => kept.strips.has(name)));
    if (!missing.length) return this.latest.want('');
    const margin = (view.to - view.from) * MARGIN;
    const span = { from: view.from - margin, to: view.to + margin };
    this.latest.want([missing, view.from, view.to, shift, edition].join(), async () => {
      const picture = await this.events.picture(missing, span, shift);
      const size = picture.strips.reduce((sum, { marks, readings }) => sum + marks.length + readings.length, 0);
      const strips = new Map(missing.map((name, i) => [name, picture.strips[i]]));
      const fresh = { ...span, shift, strips, size, stale: edition < this.edition };
      let total = 0;
      this.kept = [fresh, ...this.kept].filter(
        (kept, i) => ((total += kept.size) < MOST_MARKS && i < MOST_PICTURES) || i === 0 || fitting.includes(kept),
      );
    });
  }

  /** More of the report has been read. */
  outdate(): void {
    this.edition++;
    for (const kept of this.kept) kept.stale = true;
  }

  strip(name: string, view: Span, shift: number): Strip | undefined {
    const fault = (kept: Kept) => {
      const shown = Math.max(0, Math.min(kept.to, view.to) - Math.max(kept.from, view.from)) / (view.to - view.from);
      return 12 * (1 - shown) + Math.abs(kept.shift - shift) + (kept.stale ? 0.5 : 0);
    };
    let best: Kept | undefined;
    for (const kept of this.kept) if (kept.strips.has(name) && (!best || fault(kept) < fault(best))) best = kept;
    return best?.strips.get(name);
  }
}
