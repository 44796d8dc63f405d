// Values as people read them, with the same digits as the command line's.
import type { Cell, Unit } from './data/table';

function scaled(value: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  const size = Math.abs(value);
  const decimals = unit === 0 || size >= 99.95 ? 0 : size < 9.995 ? 2 : 1;
  return `${value.toFixed(decimals)} ${units[unit]}`.trimEnd();
}

const grouped = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

export const duration = (ns: number): string => scaled(ns, ['ns', 'µs', 'ms', 's']);
export const bytes = (size: number): string => scaled(size, ['B', 'kB', 'MB', 'GB', 'TB']);
export const rate = (bytesPerSecond: number): string => `${bytes(bytesPerSecond)}/s`;
export const prefixed = (value: number, unit: string): string =>
  scaled(
    value,
    ['', 'k', 'M', 'G', 'T', 'P'].map((prefix) => prefix + unit),
  );
export const flops = (perSecond: number): string => prefixed(perSecond, 'FLOP/s');
export const count = (value: number): string => grouped.format(value);
export const share = (part: number): string => (part > 0 && part < 0.0005 ? '<0.1%' : `${(part * 100).toFixed(1)}%`);
export const counted = (value: number, one: string, many = `${one}s`): string =>
  `${count(value)} ${value === 1 ? one : many}`;

/** With + or − before it. */
export const signed = (value: number, text: (size: number) => string): string =>
  (value < 0 ? '−' : '+') + text(Math.abs(value));

/** Three digits of a number of any size. */
export function number(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e6) return prefixed(value, '');
  return size >= 99.95 || Number.isInteger(value) ? count(value) : value.toPrecision(3);
}

/** A time from the run's start, with enough digits to tell apart times `step` nanoseconds from each other. */
export function instant(ns: number, step = 1000): string {
  return `${(ns / 1e9).toFixed(Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step)))))} s`;
}

const byUnit: Partial<Record<Unit, (value: number) => string>> = {
  count,
  duration,
  instant,
  bytes,
  flops,
  number,
  share,
  bytes_per_second: rate,
  flag: (value) => (value ? 'yes' : 'no'),
};

/** A value that was not measured is a dash, never a zero. */
export function cell(value: Cell | undefined, unit: Unit): string {
  if (value == null) return '–';
  return typeof value === 'string' ? value : (byUnit[unit] ?? String)(value);
}

export { shortName } from './names';
