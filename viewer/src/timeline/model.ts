// The timeline's state, and what can be done to it. Everything is drawn from it, at most once a frame.
import { searchFor } from '../names';
import { Camera } from './camera';
import type { Arrows, Details, Event, Events, Label, Layout, Matches, Selection, Span, Strip } from './data/answers';
import { matcher, stripOf } from './data/answers';
import { Latest, type Listener, Pictures } from './data/loaders';
import { type Choices, type Line, type Lines, ROW, Tree } from './lines';

export interface Region extends Span {
  /** None for all. */
  tracks: string[];
}

export type Switch = 'critical' | 'launches' | 'messages' | 'compact';

export interface Point {
  x: number;
  y: number;
}

/** With more strips than this, bins grow wider than a pixel. */
const MOST_FINE_STRIPS = 30;
const LOOK_AHEAD_PIXELS = 60;

const shiftFor = (nsInAPixel: number) => Math.max(0, Math.round(Math.log2(nsInAPixel)));

export function toggle<T>(set: Set<T>, item: T): void {
  if (!set.delete(item)) set.add(item);
}

export class Model implements Listener {
  readonly camera: Camera;
  tree: Tree;
  lines: Lines;
  choices: Choices = {
    toggled: new Set(),
    pinned: new Set(),
    filter: '',
    critical: false,
    launches: true,
    messages: true,
    compact: false,
  };
  height = 1;
  scroll = 0;

  search = '';
  /** What is searched for: `search`, unless that is a shortened name. */
  sought = '';
  private names: string[] = [];
  isMatch?: (label: Label) => boolean;
  chosen?: Details;
  region?: Region;
  dragging = false;
  pointer?: Point;
  error = '';

  readonly arrows = new Latest<Arrows>(this);
  readonly matchesInRun = new Latest<Matches>(this);
  readonly matchesInView = new Latest<Matches>(this);
  readonly selection = new Latest<Selection>(this);
  private pictures: Pictures;
  /** Apart, because they take longer. */
  private paths: Pictures;
  private shift = 0;
  /** Questions about an event that are on their way. */
  choosing = 0;
  private turn = 0;
  private awaitingWhole: (() => void)[] = [];

  /** Called before each drawing, with the milliseconds since the last. True while it wants to be called again. */
  animate?: (ms: number) => boolean;
  redraw = () => {};
  /** Called when it turns busy. */
  waiting = () => {};
  /** Called before a move that the back button should undo. */
  beforeJump = () => {};
  private frame = 0;
  private lastFrameMs?: number;

  constructor(
    public layout: Layout,
    readonly events: Events,
  ) {
    this.camera = new Camera(layout);
    this.tree = new Tree(layout.nodes);
    this.lines = this.tree.lay(this.choices);
    this.pictures = new Pictures(events, this);
    this.paths = new Pictures(events, this);
  }

  get busy(): boolean {
    const loaders = [this.pictures, this.paths, this.arrows, this.matchesInRun, this.matchesInView, this.selection];
    return this.frame !== 0 || this.choosing > 0 || !this.layout.whole || loaders.some((loader) => loader.busy);
  }

  changed(): void {
    if (this.frame) return;
    this.frame = requestAnimationFrame((now) => {
      const ms = Math.min(100, now - (this.lastFrameMs ?? now - 16));
      const held = this.animate?.(ms);
      this.camera.advance(ms);
      this.frame = 0;
      if (held || this.camera.moving) this.changed();
      this.lastFrameMs = this.frame ? now : undefined;
      this.load();
      this.redraw();
    });
    if (this.lastFrameMs === undefined) this.waiting();
  }

  failed(error: Error): void {
    this.error = error.message;
  }

  stop(): void {
    cancelAnimationFrame(this.frame);
    this.frame = -1;
  }

  grow(layout: Layout): void {
    this.layout = layout;
    this.tree = new Tree(layout.nodes);
    this.pictures.outdate();
    this.error = '';
    this.rearrange();
    if (layout.whole) for (const go of this.awaitingWhole.splice(0)) go();
  }

  /** Once all of the report is read. */
  async whole(): Promise<void> {
    if (!this.layout.whole) await new Promise<void>((go) => this.awaitingWhole.push(go));
  }

  /** After a change of `choices`. */
  rearrange(): void {
    this.lines = this.tree.lay(this.choices);
    this.scrollTo(this.scroll);
  }

  flip(name: Switch): void {
    this.choices[name] = !this.choices[name];
    this.rearrange();
  }

  scrollTo(top: number): void {
    this.scroll = Math.round(Math.max(0, Math.min(top, this.lines.height - this.height)));
    this.changed();
  }

  /** The pinned lines, then the others that are on the screen or within `margin` of it. */
  visible(margin = 0): Line[] {
    const { lines, scroll } = this;
    return [...lines.pinned, ...lines.between(scroll - margin, scroll + this.height - lines.pinnedHeight + margin)];
  }

  topOf(line: Line): number {
    return line.pinned ? line.top : line.top + this.lines.pinnedHeight - this.scroll;
  }

  /** Of a row's boxes. */
  rowTop(line: Line, row: number): number {
    return this.topOf(line) + (line.height < ROW ? 0 : 3) + (row < line.strips.length ? row * ROW : 0);
  }

  lineAt(y: number): Line | undefined {
    return this.visible().find((line) => y >= this.topOf(line) && y < this.topOf(line) + line.height);
  }

  strip(name: string): Strip | undefined {
    return this.pictures.strip(name, this.camera, this.shift) ?? this.paths.strip(name, this.camera, this.shift);
  }

  /** The rows of the profiler's track that shade a line. */
  profilerStrips({ node, height }: Line): string[] {
    if (height < ROW) return [];
    const track = this.tree.profilers.get(this.tree.path(node)[0]);
    return Array.from({ length: track?.rows ?? 0 }, (_, row) => stripOf(track!.id, row));
  }

  /** The critical paths that run through the lines on the screen. */
  pathStrips(): string[] {
    if (!this.choices.critical) return [];
    const open = this.visible().filter(({ node }) => node.level > 0);
    const tracks = new Set(open.map(({ node }) => `${this.tree.path(node)[0].id}.path`));
    return [...tracks].filter((id) => this.tree.byId.has(id)).map((id) => stripOf(id, 0));
  }

  /** `names` are those that a shortened name may stand for. */
  setSearch(text: string, names = this.names): void {
    this.names = names;
    this.search = this.events.coarse ? '' : text;
    this.sought = searchFor(this.search, names);
    this.isMatch = this.sought ? matcher(this.sought) : undefined;
    this.changed();
  }

  /** Only the last of several counts. */
  async choose(asking: Promise<Details | null>, then?: (event: Details) => void): Promise<void> {
    const turn = ++this.turn;
    this.choosing++;
    this.changed();
    const event = await asking.catch((error: Error) => this.failed(error));
    this.choosing--;
    this.changed();
    if (turn !== this.turn) return;
    this.chosen = event ?? undefined;
    if (!event) return;
    this.region = undefined;
    then?.(event);
  }

  clear(): void {
    this.turn++;
    this.error = '';
    this.chosen = this.region = undefined;
    this.changed();
  }

  /** Moves no more than is needed to see the event well. */
  reveal({ track, row, start, end }: Event, mayZoom = true): void {
    const { camera, tree, choices } = this;
    const { from, to } = camera.goal;
    const pixels = ((end - start) / (to - from)) * camera.width;
    if (mayZoom && ((pixels < 3 && end > start) || pixels > camera.width)) {
      camera.frame({ from: start, to: end }, pixels < 3 ? 0.08 : 0.6);
    } else if (mayZoom ? start < from || end > to : end < from || start > to) {
      camera.pan((((start + end - from - to) / 2) * camera.width) / (to - from));
    }
    const node = tree.byId.get(track);
    if (!node) return;
    if (!this.lines.showing(track)) choices.filter = '';
    if (!choices.pinned.has(track)) {
      for (const each of tree.path(node)) if (tree.isFolded(each, choices)) toggle(choices.toggled, each.id);
    }
    this.rearrange();
    const line = this.lines.showing(track)!;
    const y = this.rowTop(line, row);
    // The panel of details may be about to take the lower part.
    if (!line.pinned && (y < this.lines.pinnedHeight || y > this.height * 0.6)) {
      this.scroll = Math.max(0, Math.round(this.scroll + y - this.height * 0.4));
    }
  }

  goTo(asking: Promise<Details | null>): void {
    this.beforeJump();
    void this.choose(asking, (event) => this.reveal(event));
  }

  nextMatch(step: 1 | -1): void {
    const { chosen, camera, sought: search } = this;
    if (!search) return;
    const goesOn = chosen && this.isMatch!({ text: chosen.name, kind: chosen.kind });
    const edge = step > 0 ? camera.from : camera.to;
    this.goTo(goesOn ? this.events.next(search, step, chosen.start, chosen.id) : this.events.next(search, step, edge));
  }

  jump(move: (camera: Camera) => void): void {
    this.beforeJump();
    move(this.camera);
    this.changed();
  }

  frameChosen(): void {
    const span = this.region ?? (this.chosen && { from: this.chosen.start, to: this.chosen.end });
    if (span) this.jump((camera) => camera.frame(span, this.region ? 0.9 : 0.6));
  }

  private load(): void {
    const { camera, events, layout, sought: search, region } = this;
    this.scroll = Math.max(0, Math.min(this.scroll, this.lines.height - this.height));
    const near = this.visible(LOOK_AHEAD_PIXELS).filter(({ node }) => node.kind !== 'path');
    const strips = [...new Set(near.flatMap((line) => [...this.stripsNear(line), ...this.profilerStrips(line)]))];
    this.shift =
      shiftFor(camera.ns / camera.width) + Math.ceil(Math.max(0, Math.log2(strips.length / MOST_FINE_STRIPS) / 1.5));
    const view = { from: camera.from, to: camera.to };
    this.pictures.want(strips, view, this.shift);
    if (!camera.moving) this.paths.want(this.pathStrips(), view, this.shift);

    const key = (...parts: unknown[]) => JSON.stringify([layout.read_until, ...parts]);
    const tracks = near.filter((line) => line.strips.length).map(({ node }) => node.id);
    const messages = this.choices.messages && layout.has_messages;
    this.arrows.want(
      key(tracks, view, this.choices.launches, messages),
      this.choices.launches || messages
        ? () => events.arrows(tracks, view, this.choices.launches, messages)
        : undefined,
    );
    const matchesIn = (loader: Latest<Matches>, span: Span) => {
      const shift = shiftFor((span.to - span.from) / camera.width);
      loader.want(key(search, span), search ? () => events.matches(search, span, shift) : undefined);
    };
    matchesIn(this.matchesInRun, camera.widest);
    matchesIn(this.matchesInView, camera.goal);
    this.selection.want(key(region), region && events.select ? () => events.select!(region.tracks, region) : undefined);
  }

  /** A track may be a thousand rows deep. */
  private stripsNear(line: Line): string[] {
    const top = this.topOf(line);
    const first = Math.max(0, Math.floor((-top - LOOK_AHEAD_PIXELS) / ROW));
    return line.strips.slice(first, Math.max(first, Math.ceil((this.height + LOOK_AHEAD_PIXELS - top) / ROW)));
  }
}
