import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import * as format from '../format';
import { useTheme } from '../shell/theme';
import { hideTip, showTip, useSize } from '../widgets';
import { type Box, draw, LEGEND, place, ROW_HEIGHT } from './graph';

interface Props {
  whole: Box;
  zoom: Box;
  onZoom: (box: Box) => void;
  matches: ((box: Box) => boolean) | undefined;
  /** Marks estimates. */
  time: (ns: number) => string;
  /** What a box counts: "sample" and "samples". */
  counts: [string, string];
  /** Goes below the graph. */
  children: ComponentChildren;
}

function neighbour(box: Box, key: string): Box | undefined {
  const siblings = box.parent?.children ?? [];
  const at = siblings.indexOf(box);
  return { ArrowUp: box.parent, ArrowDown: box.children[0], ArrowLeft: siblings[at - 1], ArrowRight: siblings[at + 1] }[
    key
  ];
}

export function FlameCanvas({ whole, zoom, onZoom, matches, time, counts, children }: Props) {
  const { ref, width, height } = useSize();
  const canvas = useRef<HTMLCanvasElement>(null);
  const [top, setTop] = useState(0);
  const [focus, setFocus] = useState<Box>();
  const theme = useTheme();
  const placed = useMemo(() => place(zoom, width), [zoom, width]);
  const fullHeight = ROW_HEIGHT * (1 + placed.reduce((deepest, { box }) => Math.max(deepest, box.depth), 0));

  useLayoutEffect(() => {
    Object.assign(canvas.current!, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = canvas.current!.getContext('2d')!;
    context.scale(devicePixelRatio, devicePixelRatio);
    draw(context, placed, { zoom, focus, matches, top, height });
  }, [placed, focus, matches, top, height, theme]);

  const boxAt = ({ offsetX, offsetY }: MouseEvent) =>
    placed.find(
      ({ box, x, width }) =>
        box.depth === Math.floor((offsetY + top) / ROW_HEIGHT) && offsetX >= x && offsetX < x + width,
    )?.box;
  const figures = (box: Box) =>
    `${time(box.total)}, ${format.share(box.total / (whole.total || 1))} of all · ${box.self > 0 && box.self < box.total ? `${time(box.self)} in itself · ` : ''}${format.counted(box.count, ...counts)}`;
  const moved = (event: PointerEvent) => {
    const box = boxAt(event);
    setFocus(box);
    if (box)
      showTip(
        event.clientX,
        event.clientY,
        <>
          <b>{box.name}</b>
          <p>{figures(box)}</p>
        </>,
      );
    else hideTip();
  };
  const clicked = (event: MouseEvent) => {
    const box = boxAt(event);
    if (box) onZoom(box);
  };
  const pressed = (event: KeyboardEvent) => {
    if (event.key === 'Enter' && focus) return onZoom(focus);
    if (!event.key.startsWith('Arrow')) return;
    event.preventDefault();
    const next = neighbour(focus ?? zoom, event.key) ?? focus ?? zoom;
    setFocus(next);
    const y = next.depth * ROW_HEIGHT;
    ref.current!.scrollTop = Math.min(y, Math.max(top, y + ROW_HEIGHT - height));
  };
  const told = focus ?? zoom;
  return (
    <>
      <div
        ref={ref}
        class="flame"
        data-scrolls
        style={{ height: `${fullHeight}px` }}
        tabIndex={0}
        role="application"
        aria-label="Flame graph"
        onKeyDown={pressed}
        onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      >
        <div style={{ height: `${fullHeight}px` }}>
          <canvas
            ref={canvas}
            style={{ width: `${width}px`, height: `${height}px`, cursor: focus && 'pointer' }}
            onPointerMove={moved}
            onPointerLeave={hideTip}
            onClick={clicked}
          />
        </div>
      </div>
      {children}
      <footer>
        <b class="cut" aria-live="polite">
          {told.label}
        </b>
        <span class="muted number">{figures(told)}</span>
        <span class="spacer" />
        {Object.entries(LEGEND).map(
          ([kind, look]) =>
            placed.some(({ box }) => box.depth > 0 && box.kind === kind) && (
              <span class="muted number">
                <i class="swatch" style={{ background: `var(--${look![1]})` }} /> {look![0]}
              </span>
            ),
        )}
      </footer>
    </>
  );
}
