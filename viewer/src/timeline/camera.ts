// Which time is in view, and smooth moves to another.
import type { Span } from './data/answers';

const NARROWEST_NS = 20;
const MARGIN = 0.01;
const EASING_MS = 45;

const still = matchMedia('(prefers-reduced-motion: reduce)');

export class Camera implements Span {
  from: number;
  to: number;
  width = 1;
  /** Where it is going. */
  goal: Span;
  readonly widest: Span;

  constructor({ from, to }: Span) {
    const margin = Math.max((to - from) * MARGIN, NARROWEST_NS);
    this.goal = this.widest = { from: from - margin, to: to + margin };
    ({ from: this.from, to: this.to } = this.goal);
  }

  get ns(): number {
    return this.to - this.from;
  }
  get moving(): boolean {
    return this.from !== this.goal.from || this.to !== this.goal.to;
  }

  x(time: number): number {
    return ((time - this.from) / this.ns) * this.width;
  }
  time(x: number): number {
    return this.from + (x / this.width) * this.ns;
  }

  show({ from, to }: Span, how: 'smoothly' | 'at once' = 'smoothly'): void {
    const { widest } = this;
    const ns = Math.max(to - from, this.narrowest);
    const start = Math.max(widest.from, Math.min((from + to - ns) / 2, widest.to - ns));
    this.goal = ns >= widest.to - widest.from ? widest : { from: start, to: start + ns };
    if (how === 'at once' || still.matches) ({ from: this.from, to: this.to } = this.goal);
  }

  /** With `share` of the view taken by it. */
  frame({ from, to }: Span, share = 0.6): void {
    const margin = (Math.max(to - from, 100) * (1 / share - 1)) / 2;
    this.show({ from: from - margin, to: to + margin });
  }

  /** The time at `x` stays there. */
  zoom(factor: number, x = this.width / 2): void {
    const { from, to } = this.goal;
    const ns = Math.max((to - from) * factor, this.narrowest);
    const start = from + (x / this.width) * (to - from - ns);
    this.show({ from: start, to: start + ns });
  }

  pan(pixels: number, how?: 'at once'): void {
    const { from, to } = this.goal;
    const ns = (pixels / this.width) * (to - from);
    this.show({ from: from + ns, to: to + ns }, how);
  }

  advance(ms: number): void {
    const { from, to } = this.goal;
    const near = (to - from) / this.width / 2;
    // The width changes by a steady factor, so that a zoom of a millionfold looks as even as a short one.
    const eased = 1 - Math.exp(-ms / EASING_MS);
    const ratio = (to - from) / this.ns;
    const part = Math.abs(ratio - 1) < 1e-3 ? eased : (ratio ** eased - 1) / (ratio - 1);
    this.from += (from - this.from) * part;
    this.to += (to - this.to) * part;
    if (Math.abs(from - this.from) < near && Math.abs(to - this.to) < near) [this.from, this.to] = [from, to];
  }

  /** Far from 0 a number cannot tell nanoseconds apart. */
  private get narrowest(): number {
    return Math.max(NARROWEST_NS, Math.abs(this.widest.to) * 2 ** -40);
  }
}
