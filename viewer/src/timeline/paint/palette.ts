// Each kind of event has its own family of colours, and a name, less any number at its end, always has the same one.
import { shortName } from '../../format';
import { seriesOf, token } from '../../shell/theme';
import type { Label } from '../data/answers';

export type Rgb = number[];

export interface Ink {
  /** For a box with text in it. */
  fill: string;
  /** For what is too thin for that. */
  strong: Rgb;
}

/** By kind: numbers of the theme's series. A pair is a blend, and -1 is grey. */
const FAMILIES: Record<string, (number | number[])[]> = {
  kernel: [0, 4, [0, 6], [0, 4], 0, [4, 2], [0, 0, 6], 4],
  graph: [[0, 6]],
  collective: [6],
  upload: [1],
  download: [5],
  copy: [7],
  memset: [3],
  migration: [1],
  fault: [5],
  call: [2],
  load: [7],
  sample: [6],
  mpi: [5, 3, [5, 1], [5, 3]],
  function: [0, 2, 4, 6, [2, 7], [0, 4], [4, 2], [0, 6]],
  operator: [6, 3, [6, 3], [6, 4]],
  wait: [-1],
  os: [-1],
  profiler: [-1],
  background: [-1],
  host: [-1],
  latency: [[1, -1]],
};

const rgbOf = (hex: string): Rgb => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const blend = (colors: Rgb[]): Rgb =>
  [0, 1, 2].map((i) => Math.round(colors.reduce((sum, color) => sum + color[i], 0) / colors.length));
export const css = ([r, g, b]: Rgb, alpha = 1): string => `rgb(${r} ${g} ${b} / ${alpha})`;

export class Palette {
  readonly font = token('font');
  private tokens = new Map<string, string>();
  private inks = new WeakMap<object, Ink>();

  /** Beside MPI's calls, which are warm, the program's own ranges keep to cool colours. */
  constructor(private besideMpi: boolean) {}

  color(name: string): string {
    if (!this.tokens.has(name)) this.tokens.set(name, cssToHex(token(name)));
    return this.tokens.get(name)!;
  }

  rgb(name: string): Rgb {
    return rgbOf(this.color(name));
  }

  ink(label: Label): Ink {
    let ink = this.inks.get(label);
    if (!ink) this.inks.set(label, (ink = this.mix(label)));
    return ink;
  }

  private mix({ text, kind, color }: Label): Ink {
    if (color !== undefined) {
      const own = [color >> 16, (color >> 8) & 255, color & 255];
      const [surface, grey] = [this.rgb('surface'), this.rgb('neutral')];
      return { fill: css(blend([own, own, grey, surface, surface])), strong: blend([own, own, grey]) };
    }
    // A range projected onto a GPU does not say that it is an operator.
    const own = /^(aten|autograd)::/.test(text)
      ? 'operator'
      : this.besideMpi && /^(nvtx|projected)$/.test(kind)
        ? 'function'
        : kind;
    const family = Object.hasOwn(FAMILIES, own) ? FAMILIES[own] : undefined;
    const number = seriesOf(text.replace(/[ #_]*\d+$/, ''));
    const series = [family?.[number % family.length] ?? number].flat();
    return {
      fill: css(blend(series.map((n) => this.rgb(n < 0 ? 'fill-neutral' : `fill-${n}`)))),
      strong: blend(series.map((n) => this.rgb(n < 0 ? 'neutral' : `series-${n}`))),
    };
  }
}

/** A minifier may have shortened it. */
function cssToHex(color: string): string {
  const context = new OffscreenCanvas(1, 1).getContext('2d')!;
  context.fillStyle = color;
  return context.fillStyle;
}

/** A kernel without its namespaces, and anything else as it is. */
export function captionOf({ text, kind }: Pick<Label, 'text' | 'kind'>): string {
  if (kind !== 'kernel' && kind !== 'collective') return text || '(no name)';
  return shortName(text).replace(/^(\w+::)+/, '') || '(no name)';
}
