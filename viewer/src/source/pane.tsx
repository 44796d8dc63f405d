// One language's listing.
import { useMemo } from 'preact/hooks';
import { rowsOf } from '../data/table';
import * as format from '../format';
import { LongList, tip } from '../widgets';
import type { Code, Language, Row, Waste } from './answers';
import { Highlighted } from './highlight';
import { isLinked, rowsIn, type Selection } from './selection';
import { type Coloured, HeatBar, ranked } from './stalls';

export const TITLES: Record<Language, string> = { source: 'Source', ptx: 'PTX', sass: 'SASS' };
const ROW_HEIGHT = 21;
const GAP = '⋯';
const MOST_MARKS = 60;
const LONGEST_LINE = 400;

export const fileName = (row: Row) => row.file?.split('/').at(-1) ?? '';
export const addressOf = (pc: number) => pc.toString(16).padStart(4, '0');

/** A row's index, or a heading: the name of a file, a gap in it, or a label. */
function linesOf(language: Language, rows: Row[]): (number | string)[] {
  return rows.flatMap((row, i) => {
    const above: Row | undefined = rows[i - 1];
    if (language === 'sass') return row.label ? [`${row.label}:`, i] : [i];
    if (language === 'ptx' || !above) return [i];
    if (row.file !== above.file) return [fileName(row), i];
    return row.line === above.line! + 1 ? [i] : [GAP, i];
  });
}

interface Props {
  code: Code;
  language: Language;
  reasons: Coloured[];
  selection: Selection | undefined;
  select: (language: Language, row: Row, how?: 'replace') => void;
}

export function Pane({ code, language, reasons, selection, select }: Props) {
  const rows = rowsIn(code, language);
  const { lines, hot, longest, wasteful } = useMemo(() => {
    const all = linesOf(language, rows);
    const heat = (at: number) => rows[all[at] as number]?.samples ?? 0;
    const waste = rowsOf<Waste>(code.waste);
    return {
      lines: all,
      hot: [...all.keys()]
        .filter(heat)
        .sort((a, b) => heat(b) - heat(a))
        .slice(0, MOST_MARKS)
        .map((at) => ({ at, row: rows[all[at] as number] })),
      longest: rows.reduce((most, row) => Math.max(most, row[language]?.length ?? 0), 0),
      wasteful: (row: Row) =>
        waste.find((one) =>
          language === 'source'
            ? one.line === row.line && one.file === row.file
            : one.line === null && one.pc === row.pc,
        ),
    };
  }, [code, language]);
  const full = hot[0]?.row.samples ?? 1;

  // Of the rows that are linked to the selection, the hottest is brought into sight.
  const reveal = useMemo(() => {
    let best = -1;
    lines.forEach((index, at) => {
      if (typeof index === 'string' || !isLinked(selection, language, rows[index])) return;
      if (best < 0 || (rows[index].samples ?? 0) > (rows[lines[best] as number].samples ?? 0)) best = at;
    });
    return best;
  }, [lines, selection?.row]);
  const step = (by: number) => {
    const from = reveal < 0 ? -1 : (lines[reveal] as number);
    select(language, rows[Math.max(0, Math.min(rows.length - 1, from + by))], 'replace');
  };

  const line = (at: number) => {
    const index = lines[at];
    if (typeof index === 'string')
      return (
        <div key={at} class={language === 'source' && index !== GAP ? 'heading file' : 'heading'}>
          {index}
        </div>
      );
    const row = rows[index];
    const stalls = code[language].stalls[index];
    const waste = wasteful(row);
    const explanation = () => (
      <>
        <b>
          {format.counted(row.samples!, 'sample')}, {format.cell(row.kernel_share, 'share')} of the kernel
        </b>
        {ranked(reasons, stalls)
          .slice(0, 5)
          .map(({ name, label, colour }) => (
            <p>
              <i class="swatch" style={{ background: colour }} /> {format.share(stalls[name]! / row.samples!)} {label}
            </p>
          ))}
      </>
    );
    return (
      <div
        key={at}
        role="option"
        class={isLinked(selection, language, row) ? 'line linked' : 'line'}
        aria-selected={row === selection?.row}
        onClick={() => select(language, row)}
      >
        <span class="gutter" {...tip(!!row.samples && explanation)}>
          <span class="percent">{(row.kernel_share ?? 0) >= 0.0005 && format.share(row.kernel_share!)}</span>
          <HeatBar reasons={reasons} stalls={stalls} full={full} />
          <span class="place">
            {language === 'sass' ? addressOf(row.pc!) : language === 'ptx' ? row.ptx_line : row.line}
          </span>
          <span class="flag" {...tip(waste?.detail)}>
            {waste && '▲'}
          </span>
        </span>
        <code>
          {row[language] == null ? (
            <span class="comment">not in the report</span>
          ) : (
            <Highlighted language={language} text={row[language].slice(0, LONGEST_LINE)} />
          )}
        </code>
      </div>
    );
  };
  const size =
    language === 'source'
      ? fileName(rows[0])
      : format.counted(rows.length, language === 'ptx' ? 'line' : 'instruction');
  return (
    <section class={`pane ${language}`} aria-label={TITLES[language]}>
      <header>
        <h2>{TITLES[language]}</h2>
        <span class="muted cut">{size}</span>
      </header>
      <div>
        <LongList
          label={`${TITLES[language]} lines`}
          count={lines.length}
          rowHeight={ROW_HEIGHT}
          row={line}
          reveal={reveal}
          onStep={step}
          width={`calc(150px + ${Math.min(longest, LONGEST_LINE) + 1}ch)`}
        />
        <div class="heat-map" aria-hidden="true" style={{ maxHeight: `${lines.length * ROW_HEIGHT}px` }}>
          {hot.map(({ at, row }) => (
            <i
              style={{ top: `${(100 * (at + 0.5)) / lines.length}%`, opacity: Math.sqrt(row.samples! / full) }}
              onClick={() => select(language, row)}
            />
          ))}
        </div>
      </div>
    </section>
  );
}
