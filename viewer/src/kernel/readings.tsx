// A kernel's figures beside those of its baseline, and their words.
import * as format from '../format';
import { tip } from '../widgets';
import type { Figure, Kernel, Reading, Section } from './answers';

const NOT_COLLECTED: Reading = { status: 'not_collected' };

export function quantity(value: number, unit: string): string {
  if (unit === 'ns') return format.duration(value);
  if (unit === 'byte') return format.bytes(value);
  if (unit === 'byte/s') return format.rate(value);
  if (unit === 'share' || unit === '%') return format.share(unit === '%' ? value / 100 : value);
  if (unit === 'cycle/s') return format.prefixed(value, 'Hz');
  if (unit === 'op/s') return format.prefixed(value, 'OP/s');
  return format.number(value) + (unit === 'op/byte' ? ' OP/B' : '');
}

export function readingText({ status, value }: Reading, unit: string): string {
  if (value !== undefined) return (status === 'estimated' ? '~' : '') + quantity(value, unit);
  return status === 'undefined' ? '–' : status.replace('_', ' ');
}

const pointsIn = (unit: string) => (unit === 'share' ? 100 : unit === '%' ? 1 : 0);

/** Empty below 1%. */
export function errorText({ value, error }: Reading, unit: string): string {
  if (value === undefined || error === undefined) return '';
  const size = error * (pointsIn(unit) || 100 / Math.abs(value));
  return size >= 1 && Number.isFinite(size) ? `±${size.toFixed(0)}${pointsIn(unit) ? ' pt' : '%'}` : '';
}

export function changeText(now: number | null | undefined, before: number | null | undefined, unit: string): string {
  if (now == null || before == null) return '';
  if (now === before) return '=';
  if (pointsIn(unit)) return `${format.signed((now - before) * pointsIn(unit), (points) => points.toFixed(1))} pt`;
  if (before === 0) return 'from 0';
  return now / before >= 2 ? `×${format.number(now / before)}` : format.signed(now / before - 1, format.share);
}

export class Readings {
  private readonly figures = new Map<string, Figure>();

  constructor(
    readonly sections: Section[],
    readonly kernel: Kernel,
    readonly baseline: Kernel | undefined,
  ) {
    for (const figure of sections.flatMap((section) => section.figures)) this.figures.set(figure.id, figure);
  }

  section = (name: string): Section => this.sections.find((section) => section.name === name)!;
  has = (section: string): boolean => this.kernel.collected.includes(section);
  figure = (id: string): Figure => this.figures.get(id)!;
  own = (id: string): Reading => this.kernel.readings[id] ?? NOT_COLLECTED;
  before = (id: string): Reading => this.baseline?.readings[id] ?? NOT_COLLECTED;
  text = (id: string): string => readingText(this.own(id), this.figure(id).unit);
  change = (id: string): string => changeText(this.own(id).value, this.before(id).value, this.figure(id).unit);
  /** Whether the kernel or its baseline has any of it. */
  matters = (id: string): boolean => Boolean(this.own(id).value || this.before(id).value);

  explanation(figure: Figure) {
    const { id, unit, label, meaning, row, row_meaning, column } = figure;
    const whole = (reading: Reading) => `${readingText(reading, unit)} ${errorText(reading, unit)}`;
    return (
      <>
        <b>{row ? `${row}: ${column.toLowerCase()}` : label}</b>
        {row_meaning && <p>{row_meaning}.</p>}
        <p>{meaning}.</p>
        <b>{whole(this.own(id))}</b>
        {this.baseline && <p>Baseline: {whole(this.before(id))}</p>}
        {this.own(id).status === 'estimated' && <p>~ marks an estimate from the launches that were measured.</p>}
      </>
    );
  }

  /** Properties that make an element explain a figure. */
  explains(figure: Figure | string) {
    const found = typeof figure === 'string' ? this.figure(figure) : figure;
    return { 'data-figure': found.id, ...tip(() => this.explanation(found)) };
  }
}

/** A figure's value, its error bar, and its change from the baseline. */
export function Value({ readings, id }: { readings: Readings; id: string }) {
  const reading = readings.own(id);
  const error = errorText(reading, readings.figure(id).unit);
  const change = readings.change(id);
  return (
    <span class="value number">
      {error && <small class="muted">{error}</small>}
      <span class={reading.value === undefined ? 'muted' : ''}>{readings.text(id)}</span>
      {readings.baseline && <small class={change === '=' ? 'change muted' : 'change'}>{change}</small>}
    </span>
  );
}
