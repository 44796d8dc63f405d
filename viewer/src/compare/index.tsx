import { useAnswer } from '../data/answer';
import { session } from '../data/session';
import { source } from '../data/source';
import { rowsOf, type Tables } from '../data/table';
import type { Warning } from '../data/warning';
import * as format from '../format';
import { quantity } from '../kernel/readings';
import { changed, go, link, useAddress } from '../shell/address';
import type { Page } from '../shell/page';
import { Card, Empty, Loaded, Segmented, Tiles, Warnings } from '../widgets';
import { type Change, Changes, noiseText, relative, toneOf } from './changes';
import { SideChoice, useSides } from './sides';
import './compare.css';

/** See src/serve/routes/compare.cpp, and docs/compare.md for the tables. */
interface Diff {
  tables: Tables;
  warnings: Warning[];
  titles: Record<string, string>;
  kinds: { table: string; title: string; rows: number }[];
}

type Row = Record<
  | `${'baseline' | 'total' | 'change' | 'noise'}_ns`
  | 'baseline'
  | 'value'
  | 'change'
  | 'noise'
  | 'change_share'
  | 'noise_assumed'
  | 'baseline_count'
  | 'count',
  number | null
> &
  Record<
    'name' | 'verdict' | 'mean_verdict' | 'unit' | 'label' | 'shape_change' | 'baseline_status' | 'status',
    string
  >;

const changeOf = (row: Row, title: string): Change => ({
  title,
  unit: row.unit ?? 'ns',
  verdict: row.verdict,
  before: row.baseline ?? row.baseline_ns ?? null,
  after: row.value ?? row.total_ns ?? null,
  difference: row.change ?? row.change_ns ?? null,
  share: row.change_share,
  noise: row.noise ?? row.noise_ns ?? null,
  noiseAssumed: row.noise_assumed === 1,
  marks: [row.baseline_status === 'estimated' ? '~' : '', row.status === 'estimated' ? '~' : ''],
});

const isSignificant = (row: Row) => row.verdict !== 'same' || (row.mean_verdict ?? 'same') !== 'same';

function remarkOn({ baseline_count: before, count, shape_change: shape, verdict, mean_verdict: each }: Row): string {
  const counts = before !== count && `${format.number(before ?? 0)} → ${format.number(count ?? 0)} times`;
  return [counts, shape, each && each !== 'same' && each !== verdict && `each is ${each}`].filter(Boolean).join(', ');
}

function Differences({ diff }: { diff: Diff }) {
  const sides = useSides();
  const all = useAddress().parameters.all === '1';
  const rows = (table: string) => rowsOf<Row>(diff.tables[table]);
  const wanted = (table: string) => rows(table).filter((row) => all || isSignificant(row));
  const [before, after] = [sides.before, sides.after].map((side) => side.split(',')[0]);
  const hrefOf = (table: string, { name, count }: Row) => {
    const report = count === 0 ? before : after;
    if (table === 'kernels' || table === 'counters')
      return link('kernel', { report, name, baseline: count === 0 ? undefined : before });
    return table.endsWith('ranges') || table === 'api_calls' ? link('timeline', { report, search: name }) : undefined;
  };
  const tiles = rows('overview').map((row) => {
    const change = changeOf(row, diff.titles[row.name]);
    const [from, to] = [change.before ?? 0, change.after ?? 0].map((value) => quantity(value, change.unit));
    return {
      label: change.title,
      value: (
        <span class={toneOf(row.verdict)}>
          {change.difference ? relative(change) : 'No change'}{' '}
          {!!change.difference && (
            <span class={`badge ${toneOf(row.verdict)}`}>{row.verdict === 'same' ? 'within noise' : row.verdict}</span>
          )}
        </span>
      ),
      detail: `${from} → ${to}`,
      about: `The noise is ${noiseText(change)}.`,
    };
  });
  const causes = rows('causes')
    .map((row) => changeOf(row, diff.titles[row.name]))
    .filter((cause) => cause.before || cause.after);
  const counters = wanted('counters');
  const quiet = diff.kinds.filter(({ table, rows: count }) => count > 0 && wanted(table).length === 0);
  return (
    <>
      <Warnings warnings={diff.warnings} />
      <Tiles tiles={tiles} />
      <Card title="Why the wall time changed" about="These causes add up to the wall time.">
        <Changes changes={causes} bars />
      </Card>
      {diff.kinds.map(
        ({ table, title, rows: count }) =>
          wanted(table).length > 0 && (
            <Card
              key={table}
              title={title}
              aside={
                <span class="muted">
                  {format.count(wanted(table).length)} of {format.count(count)}
                </span>
              }
            >
              <Changes
                bars
                changes={wanted(table).map((row) => ({
                  ...changeOf(row, format.shortName(row.name)),
                  about: row.name,
                  remark: remarkOn(row),
                  href: hrefOf(table, row),
                }))}
              />
            </Card>
          ),
      )}
      {counters.length > 0 && (
        <Card title="Counters" about="For a mean launch of each kernel.">
          <Changes
            changes={counters.map((row) => ({
              ...changeOf(row, row.label),
              about: row.name,
              remark: format.shortName(row.name),
              href: hrefOf('counters', row),
            }))}
          />
        </Card>
      )}
      <div class="notes">
        {quiet.length > 0 && <p>Nothing changed beyond its noise in: {quiet.map(({ title }) => title).join(', ')}.</p>}
        {Object.keys(diff.tables).some((table) => rows(table).some((row) => row.noise_assumed)) && (
          <p>
            {' '}
            ~± marks noise that is assumed, not measured. Four runs a side measure all of it: give the viewer two
            folders of runs.
          </p>
        )}
      </div>
    </>
  );
}

function Comparison() {
  const diff = useAnswer<Diff>('diff', { report: 0, ...useSides() });
  const { all = '' } = useAddress().parameters;
  return (
    <div class="page comparison">
      <div class="toolbar sides">
        <SideChoice />
        <span class="spacer" />
        <Segmented
          label="Rows"
          options={[
            ['', 'Beyond noise'],
            ['1', 'Everything'],
          ]}
          value={all}
          onChange={(value) => go(changed({ all: value || undefined }), 'replace')}
        />
      </div>
      <Loaded answer={diff}>{(found) => <Differences diff={found} />}</Loaded>
    </div>
  );
}

function ComparePage() {
  if (session.reports.length > 1) return <Comparison />;
  return (
    <Empty title="Nothing to compare with" command="warpglass view before.wgr after.wgr">
      Open two reports, or two folders of repeated runs, to see what changed and what is only noise:
    </Empty>
  );
}

export const comparePage: Page = {
  id: 'compare',
  title: 'Compare',
  View: ComparePage,
  offered: () => source.live || session.reports.length > 1,
};
