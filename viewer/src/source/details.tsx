// Below the listings: the stalls and counts of what is selected, and the stalls of the whole kernel.
import { rowsOf } from '../data/table';
import * as format from '../format';
import { tip } from '../widgets';
import type { Code, Row, Waste } from './answers';
import { addressOf, fileName } from './pane';
import type { Selection } from './selection';
import { Breakdown, type Coloured, ranked } from './stalls';

const times = (ratio: number) => `${ratio.toFixed(1)}× the ideal`;

const COUNTS: [key: keyof Row, label: string, text: (value: number) => string, meaning: string][] = [
  [
    'total_share',
    'With inlined code',
    format.share,
    "Its share of the kernel's samples, with those of the functions inlined here.",
  ],
  ['executed', 'Executed', format.count, 'Warp instructions, in the launches that were counted.'],
  [
    'threads_per_warp',
    'Threads a warp',
    (threads) => threads.toFixed(1),
    'Of 32; fewer means that threads took different branches.',
  ],
  ['global_ratio', 'Global sectors', times, 'Against perfectly coalesced accesses.'],
  ['shared_ratio', 'Shared-memory passes', times, 'Against accesses without bank conflicts.'],
  ['spills', 'Spills', format.count, 'Instructions executed to move registers to and from local memory.'],
  ['live_registers', 'Live registers', format.count, 'The most registers that hold a value here.'],
];

function titleOf({ language, row }: Selection): string {
  if (language === 'source') return `${fileName(row)}:${row.line}`;
  return language === 'ptx' ? `PTX line ${row.ptx_line}` : `Instruction at 0x${addressOf(row.pc!)}`;
}

function Selected({ code, reasons, selection }: { code: Code; reasons: Coloured[]; selection: Selection }) {
  const { language, index, row } = selection;
  const stalls = code[language].stalls[index];
  const [top] = ranked(reasons, stalls);
  const waste = rowsOf<Waste>(code.waste).filter((one) =>
    one.line === null ? one.pc === row.pc : one.line === row.line && one.file === row.file,
  );
  const counts = COUNTS.filter(([key]) => row[key] && !(key === 'total_share' && row[key] === row.kernel_share));
  return (
    <>
      <section aria-label="Selection">
        <h2>
          {titleOf(selection)}{' '}
          <span class="muted">
            {row.samples
              ? `${format.cell(row.kernel_share, 'share')} of the kernel, ${format.counted(row.samples, 'sample')}`
              : 'no samples'}
          </span>
        </h2>
        {waste.map(({ detail }) => (
          <p class="worse">▲ {detail}</p>
        ))}
        {top && <p class="muted">{top.meaning}.</p>}
        <dl class="facts">
          {counts.map(([key, label, text, meaning]) => (
            <>
              <dt {...tip(meaning)}>{label}</dt>
              <dd class="number">{text(row[key] as number)}</dd>
            </>
          ))}
          {row.inlined_at && (
            <>
              <dt>Inlined at</dt>
              <dd>{row.inlined_at}</dd>
            </>
          )}
        </dl>
      </section>
      <section aria-label="Stalls of the selection">
        <h2>Why warps wait here</h2>
        <Breakdown reasons={reasons} stalls={stalls} full={row.samples ?? 0} />
      </section>
    </>
  );
}

export function Details({
  code,
  reasons,
  selection,
  samples,
}: {
  code: Code;
  reasons: Coloured[];
  selection: Selection | undefined;
  samples: number;
}) {
  return (
    <footer class="source-details">
      {selection && <Selected code={code} reasons={reasons} selection={selection} />}
      <section aria-label="Stalls of the kernel">
        <h2>
          In the whole kernel <span class="muted">{format.counted(samples, 'sample')}</span>
        </h2>
        <Breakdown
          reasons={reasons}
          stalls={Object.fromEntries(reasons.map((reason) => [reason.name, reason.samples]))}
          full={samples}
        />
      </section>
    </footer>
  );
}
