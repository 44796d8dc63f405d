// A list of any length, of which only the rows in sight are drawn.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { useSize } from './size';

interface Props {
  label: string;
  count: number;
  rowHeight: number;
  row: (index: number) => ComponentChildren;
  /** A row that is scrolled into sight whenever this changes; -1 for none. */
  reveal: number;
  /** For the arrow keys, Page Up and Page Down: how many rows to move by. */
  onStep: (rows: number) => void;
  /** The least width of the rows, as in CSS. */
  width?: string;
}

const SPARE_ROWS = 8;

export function LongList({ label, count, rowHeight, row, reveal, onStep, width }: Props) {
  const { ref, height } = useSize();
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const list = ref.current!;
    if (reveal < 0 || height === 0) return;
    const at = reveal * rowHeight;
    const beyond = Math.max(list.scrollTop - at, at + rowHeight - list.scrollTop - height);
    if (beyond > rowHeight) list.scrollTop = at - height / 3;
    else if (beyond > 0) list.scrollTop += at < list.scrollTop ? -beyond : beyond;
    setTop(list.scrollTop);
  }, [reveal, height === 0]);

  const pressed = (event: KeyboardEvent) => {
    const page = Math.floor(height / rowHeight);
    const rows = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -count, End: count }[event.key];
    if (rows === undefined) return;
    event.preventDefault();
    onStep(rows);
  };
  const first = Math.max(0, Math.min(count, Math.floor(top / rowHeight)) - SPARE_ROWS);
  const end = Math.min(count, Math.ceil((top + height) / rowHeight) + SPARE_ROWS);
  return (
    <div
      ref={ref}
      class="long-list"
      role="listbox"
      aria-label={label}
      tabIndex={0}
      onKeyDown={pressed}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
    >
      <div
        style={{
          height: `${count * rowHeight}px`,
          paddingTop: `${first * rowHeight}px`,
          minWidth: width,
          '--row': `${rowHeight}px`,
        }}
      >
        {Array.from({ length: Math.max(0, end - first) }, (_, i) => row(first + i))}
      </div>
    </div>
  );
}
