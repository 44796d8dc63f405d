import { useEffect } from 'preact/hooks';
import { useAnswer } from '../data/answer';
import { type ReportFacts, rowsIn, session } from '../data/session';
import { rowsOf } from '../data/table';
import * as format from '../format';
import { go, link, useReport } from '../shell/address';
import type { Page } from '../shell/page';
import { Card, DataTable, Loaded, Tiles, Warnings } from '../widgets';
import type { Tile } from '../widgets/blocks';
import { type Advice, firstSteps, type Steady, type Summary } from './answers';
import { Events } from './events';
import { Facts, Heading } from './facts';
import { Findings } from './findings';
import { WallTime } from './wall-time';
import './overview.css';

/** Some profilers' files have only durations, which are then laid end to end. */
const hasWallTime = ({ warnings }: Summary) => !warnings.some(({ code }) => code === 'no_start_times');

function tilesOf(summary: Summary, advice: Advice | undefined): Tile[] {
  const [run] = rowsOf<Record<string, number | null>>(summary.tables.overview);
  const timed = hasWallTime(summary) ? run : undefined;
  const [steady] = rowsOf<Steady>(timed && advice?.overview);
  const tiles: Tile[] = [];
  const add = (value: number | null | undefined, text: (value: number) => string, tile: Omit<Tile, 'value'>) => {
    if (value) tiles.push({ ...tile, value: text(value) });
  };
  add(timed?.wall_ns, format.duration, {
    label: 'Wall time',
    detail:
      run?.recorded_ns !== run?.wall_ns
        ? `${format.cell(run.recorded_ns, 'duration')} recorded`
        : format.counted(run?.processes ?? 0, 'process', 'processes'),
    about: 'From the start of the run to its end.',
    href: link('timeline'),
  });
  add(timed?.gpu_busy_ns && run.gpu_busy_share, format.share, {
    label: 'GPU busy',
    detail: format.cell(run?.gpu_busy_ns, 'duration'),
    about: 'The share of the recorded time in which a GPU ran a kernel, a copy or a memset.',
    href: link('timeline'),
  });
  add(run?.kernel_ns, format.duration, {
    label: 'Kernel time',
    detail: format.counted(run?.kernels ?? 0, 'launch', 'launches'),
    about: 'The durations of all kernels, summed; kernels that overlap count twice.',
    href: link('kernel'),
  });
  add(run?.copy_ns, format.duration, {
    label: 'Copy time',
    detail: format.counted(run?.copies ?? 0, 'copy', 'copies'),
    about: 'The durations of all copies, summed.',
    href: link('overview', { table: 'copies' }),
  });
  add(steady?.step_ns, format.duration, {
    label: 'Median step',
    detail: format.counted(steady?.steps ?? 0, 'step'),
    about: 'A step is the pattern of GPU work that repeats.',
    href: steady && link('timeline', firstSteps(steady)),
  });
  add(run?.peak_memory_bytes, format.bytes, {
    label: 'Peak device memory',
    about: 'The most device memory that was allocated at one time.',
  });
  add(run?.profiler_ns, format.duration, {
    label: "Profiler's cost",
    detail: run?.profiler_estimate_ns ? `and ~${format.duration(run.profiler_estimate_ns)} in calls` : 'measured',
    about: 'Delays that recording caused. The first figure is measured; the one marked ~ is an estimate.',
  });
  return tiles;
}

function Outliers({ advice }: { advice: Advice }) {
  if (advice.outliers.rows.length === 0) return null;
  return (
    <Card title="Outlier steps" about="Steps that took much longer than the median.">
      <DataTable<{ start_ns: number; duration_ns: number; of_median: number }>
        table={advice.outliers}
        limit={5}
        cells={{ of_median: (step) => `×${format.number(step.of_median)}` }}
        href={(step) => link('timeline', { from: step.start_ns, to: step.start_ns + step.duration_ns })}
      />
    </Card>
  );
}

function CriticalPath({ advice }: { advice: Advice }) {
  if (advice.critical_path.rows.length === 0) return null;
  return (
    <Card
      title="Critical path"
      about="The chain of work that sets the run's length. Making anything else faster saves nothing."
      aside={<a href={link('timeline', { critical: 1 })}>In the timeline</a>}
    >
      <DataTable<{ kind: string; name: string }>
        table={advice.critical_path}
        columns={['name', 'on_path_ns', 'share']}
        limit={5}
        href={({ kind, name }) =>
          kind === 'kernel'
            ? link('kernel', { name })
            : kind === 'call'
              ? link('timeline', { search: name })
              : undefined
        }
      />
    </Card>
  );
}

function Overview() {
  const report = session.reports[useReport()];
  const summary = useAnswer<Summary>('overview');
  const advice = useAnswer<Advice>('advice');
  return (
    <Loaded answer={summary} doing={`Summing up ${format.counted(rowsIn(report), 'event')}`}>
      {(run) => {
        const tiles = tilesOf(run, advice.value);
        return (
          <div class="page">
            <Heading summary={run} />
            <Warnings warnings={[...run.warnings, ...(advice.value?.warnings ?? [])]} />
            {tiles.length > 0 && <Tiles tiles={tiles} />}
            <div class="overview">
              <div>
                <Card
                  title="What to fix first"
                  about="Each saving is an estimate, from replaying the run's dependencies with that one change."
                >
                  <Loaded answer={advice} doing="Trying each fix">
                    {(found) => <Findings advice={found} />}
                  </Loaded>
                </Card>
                <Events tables={run.tables} />
              </div>
              <div>
                {advice.value && hasWallTime(run) && (
                  <>
                    <WallTime advice={advice.value} />
                    <CriticalPath advice={advice.value} />
                    <Outliers advice={advice.value} />
                  </>
                )}
                <Facts summary={run} />
              </div>
            </div>
          </div>
        );
      }}
    </Loaded>
  );
}

/** A checked run was not timed. */
const isTimed = ({ rows }: ReportFacts) => !rows.checks || rows.kernels !== undefined;

/** The logo and the choice of a report lead here though there is no tab. */
function ToFaults() {
  useEffect(() => go(link('check'), 'replace'), []);
  return <div aria-busy="true" />;
}

function View() {
  return isTimed(session.reports[useReport()]) ? <Overview /> : <ToFaults />;
}

export const overviewPage: Page = {
  id: 'overview',
  title: 'Overview',
  View,
  offered: isTimed,
};
