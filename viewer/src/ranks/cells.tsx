// A grid of coloured cells, and its legend.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { token, useTheme } from '../shell/theme';
import { hideTip, showTip, useSize } from '../widgets';

interface Props {
  label: string;
  /** By row, then column: from 0 to 1, or null for no data. */
  values: (number | null)[][];
  colour: string;
  describe: (row: number, column: number) => ComponentChildren;
  /** For a click, or a drag from one column to another. */
  onChoose?: (first: number, last: number, row: number) => void;
}

const FAINTEST = 0.12;
const GAP_FROM_PIXELS = 6;

export function Cells({ label, values, colour, describe, onChoose }: Props) {
  const { ref, width, height } = useSize<HTMLCanvasElement>();
  const chosen = useRef<HTMLDivElement>(null);
  const pressed = useRef<number | null>(null);
  const theme = useTheme();
  const columns = values[0].length;

  useLayoutEffect(() => {
    const canvas = ref.current!;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const pen = canvas.getContext('2d')!;
    const edges = (count: number, size: number) => ({
      at: (index: number) => Math.round((index * size) / count),
      gap: size / count >= GAP_FROM_PIXELS * devicePixelRatio && count <= 64 ? 1 : 0,
    });
    const x = edges(columns, canvas.width);
    const y = edges(values.length, canvas.height);
    const [full, empty] = [token(colour), token('sunken')];
    values.forEach((cells, row) =>
      cells.forEach((value, column) => {
        pen.fillStyle = value === null ? empty : full;
        pen.globalAlpha = value === null ? 1 : FAINTEST + (1 - FAINTEST) * value;
        pen.fillRect(
          x.at(column),
          y.at(row),
          x.at(column + 1) - x.at(column) - x.gap,
          y.at(row + 1) - y.at(row) - y.gap,
        );
      }),
    );
  }, [values, colour, width, height, theme]);

  const within = (part: number, count: number) => Math.max(0, Math.min(count - 1, Math.floor(part * count)));
  const columnAt = (event: PointerEvent) => within(event.offsetX / width, columns);
  const spanTo = (column: number) => [Math.min(pressed.current!, column), Math.max(pressed.current!, column)] as const;
  const release = () => {
    pressed.current = null;
    chosen.current!.hidden = true;
  };

  return (
    <div class="ranks-cells">
      <canvas
        ref={ref}
        role="img"
        aria-label={label}
        style={{ cursor: onChoose && 'crosshair' }}
        onPointerDown={(event) => {
          if (!onChoose || event.button !== 0) return;
          pressed.current = columnAt(event);
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => {
          showTip(
            event.clientX,
            event.clientY,
            describe(within(event.offsetY / height, values.length), columnAt(event)),
          );
          if (pressed.current === null) return;
          const [first, last] = spanTo(columnAt(event));
          chosen.current!.hidden = false;
          chosen.current!.style.inset = `0 ${100 - (100 * (last + 1)) / columns}% 0 ${(100 * first) / columns}%`;
        }}
        onPointerUp={(event) => {
          if (pressed.current === null) return;
          const span = spanTo(columnAt(event));
          release();
          hideTip();
          onChoose!(...span, within(event.offsetY / height, values.length));
        }}
        onPointerCancel={release}
        onPointerLeave={hideTip}
      />
      <div ref={chosen} class="ranks-chosen" hidden />
    </div>
  );
}

/** Labels along a side of the grid, no more than `most` of them. */
export function Axis({ labels, most, vertical }: { labels: string[]; most: number; vertical?: boolean }) {
  const step = Math.ceil(labels.length / most);
  return (
    <div class={vertical ? 'ranks-axis vertical' : 'ranks-axis'}>
      {labels.map(
        (label, i) =>
          i % step === 0 && (
            <span style={{ [vertical ? 'top' : 'left']: `${(100 * (i + 0.5)) / labels.length}%` }}>{label}</span>
          ),
      )}
    </div>
  );
}

export function Legend({ colour, least, most }: { colour: string; least: string; most: string }) {
  return (
    <span class="ranks-legend">
      {least}
      <i style={{ '--colour': `var(--${colour})` }} />
      {most}
    </span>
  );
}

export const rankTitle = (first: number, last: number): string =>
  first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
