// The levels of memory as boxes, with the traffic between them on links whose width follows it.
import type { Of } from './figures';
import { errorText } from './readings';

interface Box {
  title: string;
  at: [x: number, y: number, width: number, height: number];
  /** Figures, and what to call each. */
  shows?: [id: string, label: string][];
  /** The figure that its gauge shows. */
  busy?: string;
}

interface Link {
  row: string;
  label: string;
  /** The arrow points at `to`. */
  from: number;
  to: number;
  y: number;
  both?: boolean;
}

const BOXES: Box[] = [
  { title: 'Kernel', at: [1, 1, 104, 342], shows: [['instructions', 'instructions']] },
  {
    title: 'L1 cache',
    at: [300, 1, 130, 236],
    shows: [
      ['l1_hit_rate', 'hits'],
      ['l1_busy', 'busy'],
    ],
    busy: 'l1_busy',
  },
  {
    title: 'Shared memory',
    at: [300, 249, 130, 94],
    shows: [
      ['shared_load_conflict_ways', '× load passes'],
      ['shared_store_conflict_ways', '× store passes'],
    ],
  },
  {
    title: 'L2 cache',
    at: [580, 1, 120, 342],
    shows: [
      ['l2_hit_rate', 'hits'],
      ['l2_busy', 'busy'],
    ],
    busy: 'l2_busy',
  },
  {
    title: 'Device memory',
    at: [850, 1, 129, 236],
    shows: [
      ['memory_throughput', ''],
      ['dram_busy', 'of peak'],
    ],
    busy: 'dram_busy',
  },
  { title: 'Host memory', at: [850, 249, 129, 41] },
  { title: 'Other GPUs', at: [850, 302, 129, 41] },
];

const KERNEL_TO_L1 = [
  'Global load',
  'Global store',
  'Local load',
  'Local store',
  'Global atomic',
  'Global reduction',
  'Texture',
  'Surface',
];
const rowOf = (label: string) => label.toLowerCase().replace(' ', '_');

function linksOf({ readings }: Of): Link[] {
  const fromKernel = (label: string, y: number): Link => {
    const [from, to] = /load|Texture/.test(label) ? [300, 105] : [105, 300];
    return { row: rowOf(label), label, from, to, y, both: label === 'Surface' };
  };
  const used = (label: string) => readings.matters(`${rowOf(label)}_bytes`);
  const toL1 = KERNEL_TO_L1.filter((label, i) => i < 4 || used(label));
  const toShared = ['Shared load', 'Shared store', 'Shared atomic'].filter((label, i) => i < 2 || used(label));
  return [
    ...toL1.map((label, i) => fromKernel(label, 8 + ((i + 0.5) * 236) / toL1.length)),
    ...toShared.map((label, i) => fromKernel(label, 256 + ((i + 0.5) * 94) / toShared.length)),
    { row: 'l2_to_l1', label: 'Read', from: 580, to: 430, y: 76 },
    { row: 'l1_to_l2', label: 'Written', from: 430, to: 580, y: 166 },
    { row: 'dram_to_l2', label: 'Read', from: 850, to: 700, y: 76 },
    { row: 'l2_to_dram', label: 'Written', from: 700, to: 850, y: 166 },
    { row: 'host_memory', label: '', from: 700, to: 850, y: 274, both: true },
    { row: 'peer_memory', label: '', from: 700, to: 850, y: 327, both: true },
  ];
}

function Amount({ readings, id }: Of & { id: string }) {
  const error = errorText(readings.own(id), readings.figure(id).unit);
  return (
    <>
      {readings.text(id)}
      {error && <tspan class="quiet error-bar"> {error}</tspan>}
    </>
  );
}

function Arrow({ readings, link, most }: Of & { link: Link; most: number }) {
  const { row, label, from, to, y, both } = link;
  const id = `${row}_bytes`;
  const bytes = readings.own(id).value ?? 0;
  const half = 0.6 + 5.4 * Math.sqrt(bytes / most);
  const way = Math.sign(to - from);
  const [tail, tip] = [from + 5 * way, to - 5 * way];
  const head = (at: number, pointing: number) =>
    `M${at} ${y}l${-pointing * (half + 6)} ${half + 3.5}v${-2 * half - 7}z`;
  const [start, end] = [both ? tail + way * (half + 5) : tail, tip - way * (half + 5)];
  const middle = (from + to) / 2;
  const change = readings.change(id).replace('=', '');
  return (
    <g class={bytes ? 'link' : 'link unused'} tabIndex={0} {...readings.explains(id)}>
      <rect class="room" x={Math.min(from, to)} y={y - 22} width={Math.abs(to - from)} height={32} />
      <path d={`M${start} ${y - half}H${end}v${2 * half}H${start}z`} />
      <path d={head(tip, way) + (both ? head(tail, -way) : '')} />
      <text x={middle} y={y - half - 6}>
        <tspan class="quiet">
          {label}
          {label && readings.own(id).value === undefined && ':'}{' '}
        </tspan>
        <Amount readings={readings} id={id} />
        {change && <tspan class="change"> {change}</tspan>}
      </text>
      {bytes > 0 && !both && from > 400 && (
        <text class="quiet" x={middle} y={y + half + 16}>
          <Amount readings={readings} id={`${row}_throughput`} />
        </text>
      )}
    </g>
  );
}

function Level({ readings, box }: Of & { box: Box }) {
  const [x, y, width, height] = box.at;
  const shown = (box.shows ?? []).filter(([id]) => readings.own(id).value !== undefined);
  const busy = box.busy ? readings.own(box.busy).value : undefined;
  const top = y + height / 2 + 4 - 9.5 * shown.length;
  return (
    <g class="level">
      <rect x={x} y={y} width={width} height={height} rx={8} />
      {busy !== undefined && (
        <g transform={`translate(${x + 16} ${top + 18 * shown.length + 14})`}>
          <rect class="gauge" width={width - 32} height={6} rx={3} />
          <rect class="busy" width={(width - 32) * Math.min(1, busy)} height={6} rx={3} />
        </g>
      )}
      <text class="title" x={x + width / 2} y={top}>
        {box.title}
      </text>
      {shown.map(([id, label], i) => (
        <text x={x + width / 2} y={top + 20 + 18 * i} {...readings.explains(id)}>
          <Amount readings={readings} id={id} />{' '}
          {box.title === 'Kernel' ? (
            <tspan class="quiet" x={x + width / 2} dy={16}>
              {label}
            </tspan>
          ) : (
            <tspan class="quiet">{label}</tspan>
          )}
        </text>
      ))}
    </g>
  );
}

export function MemoryChart({ readings }: Of) {
  const links = linksOf({ readings });
  const most = Math.max(1, ...links.map(({ row }) => readings.own(`${row}_bytes`).value ?? 0));
  return (
    <svg
      class="memory-chart"
      viewBox="0 0 980 344"
      role="group"
      aria-label="Traffic between the levels of memory, in one launch"
    >
      {BOXES.map((box) => (
        <Level readings={readings} box={box} />
      ))}
      {links.map((link) => (
        <Arrow readings={readings} link={link} most={most} />
      ))}
    </svg>
  );
}
