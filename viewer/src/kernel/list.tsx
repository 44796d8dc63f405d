// The launch classes, to filter, sort and choose from.
import { useMemo } from 'preact/hooks';
import * as format from '../format';
import { changed, go, useAddress } from '../shell/address';
import { useKeys } from '../shell/keys';
import { LongList, tip } from '../widgets';
import { compareCells } from '../widgets/data-table';
import type { LaunchClass } from './answers';

const ORDERS = { total_ns: 'Total', mean_ns: 'Mean', launches: 'Count', name: 'Name' };
type Order = keyof typeof ORDERS;

const dimensions = (sizes: (number | null)[]) => sizes.join('×').replace(/(×1)+$/, '');

export function shapeOf({ grid, block }: LaunchClass): string {
  return grid[0] === null || block[0] === null ? '' : `grid ${dimensions(grid)}, block ${dimensions(block)}`;
}

/** A class's id is the same in every report, and shorter than its name. */
const hrefOf = (one: LaunchClass) =>
  changed({ class: one.class ?? undefined, name: one.class === null ? one.name : undefined });

export function KernelList({ classes, chosen }: { classes: LaunchClass[]; chosen: number }) {
  const { filter = '', sort = '' } = useAddress().parameters;
  const reversed = sort.startsWith('-');
  const order = (Object.keys(ORDERS).find((key) => sort.endsWith(key)) ?? 'total_ns') as Order;
  const names = useMemo(() => classes.map(({ name }) => format.shortName(name)), [classes]);
  const shown = useMemo(() => {
    const key = (i: number) => (order === 'name' ? names[i] : classes[i][order]);
    return [...classes.keys()]
      .filter((i) => classes[i].name.toLowerCase().includes(filter.toLowerCase()))
      .sort((a, b) => compareCells(key(a), key(b), reversed));
  }, [classes, filter, sort]);
  const at = shown.indexOf(chosen);
  const step = (rows: number) => {
    const next = classes[shown[Math.max(0, Math.min(shown.length - 1, at + rows))]];
    if (next) go(hrefOf(next), 'replace');
  };
  useKeys({
    j: () => step(1),
    k: () => step(-1),
    '/': () => document.querySelector<HTMLElement>('.kernel-list input')!.focus(),
  });

  const row = (position: number) => {
    const index = shown[position];
    const one = classes[index];
    const figure =
      order === 'launches'
        ? format.count(one.launches)
        : format.cell(one[order === 'name' ? 'total_ns' : order], 'duration');
    return (
      <a
        key={index}
        href={hrefOf(one)}
        role="option"
        aria-selected={index === chosen}
        tabIndex={-1}
        {...tip(() => (
          <>
            <b>{one.name}</b>
            <p>{shapeOf(one)}</p>
          </>
        ))}
      >
        <span class="cut">{names[index]}</span>
        <span class="number">{figure}</span>
        <small class="cut muted">{one.verdict || shapeOf(one)}</small>
        <small class="number muted">
          {one.share !== null && (
            <span class="share">
              {format.share(one.share)}
              <i style={{ '--share': one.share / (classes[0].share || 1) }} />
            </span>
          )}
        </small>
      </a>
    );
  };
  return (
    <aside class="kernel-list">
      <input
        type="search"
        aria-label="Filter kernels"
        placeholder={`Filter ${format.counted(classes.length, 'launch class', 'launch classes')}`}
        value={filter}
        onInput={(event) => go(changed({ filter: event.currentTarget.value || undefined }), 'replace')}
      />
      <div class="segmented" role="group" aria-label="Sort by">
        {Object.entries(ORDERS).map(([key, title]) => (
          <button
            aria-pressed={key === order}
            onClick={() => go(changed({ sort: key === order && !reversed ? `-${key}` : key }), 'replace')}
          >
            {title}
            {key === order && (reversed === (key === 'name') ? ' ↓' : ' ↑')}
          </button>
        ))}
      </div>
      <LongList label="Kernels" count={shown.length} rowHeight={50} row={row} reveal={at} onStep={step} />
    </aside>
  );
}
