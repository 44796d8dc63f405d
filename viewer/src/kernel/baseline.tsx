// The address names a baseline by `baseline`, a report, and `baseline_index`, a class in it. Without the second, each
// kernel is set against its counterpart in that report.
import { useAnswer } from '../data/answer';
import { session } from '../data/session';
import { source } from '../data/source';
import type { Warning } from '../data/warning';
import * as format from '../format';
import { changed, go, useAddress, useReport } from '../shell/address';
import { useKeys } from '../shell/keys';
import { tip } from '../widgets';
import type { Durations, Kernel, Kernels } from './answers';
import { shapeOf } from './list';

const MOST_CHOICES = 1000;

/** Asks only if there is an answer to be had: an export holds the heaviest classes only. */
function useIfThere<T>(route: string, parameters: Record<string, string | number | undefined>) {
  const wanted = Object.values(parameters).every((value) => value !== undefined) && source.has(route, parameters);
  const answer = useAnswer<T>(wanted ? route : null, parameters);
  return { ...answer, waiting: wanted && answer.value === undefined && answer.error === undefined };
}

export function useBaseline(index: number) {
  const report = useReport();
  const { baseline: other, baseline_index: named } = useAddress().parameters;
  const list = useIfThere<Kernels>('kernels', { report: other });
  const counterparts = useIfThere<(number | null)[]>('kernel_counterparts', {
    report,
    baseline_report: named === undefined ? other : undefined,
  });
  const at = named === undefined ? (counterparts.value?.[index] ?? undefined) : Number(named);
  const kernel = useIfThere<Kernel>('kernel', { report: other, index: at });
  const durations = useIfThere<Durations | null>('kernel_durations', { report: other, index: at });
  const caveats = useIfThere<Warning[]>('kernel_caveats', {
    report,
    index,
    baseline_report: other,
    baseline_index: at,
  });
  const answers = [list, counterparts, kernel, durations, caveats];
  const waiting = answers.some((answer) => answer.waiting);
  const absent = other !== undefined && !waiting && !kernel.value;
  return {
    waiting,
    trouble: absent
      ? (answers.find(({ error }) => error)?.error ?? 'The baseline has no kernel to set against this one.')
      : undefined,
    classes: list.value?.classes,
    launchClass: at === undefined ? undefined : list.value?.classes[at],
    kernel: kernel.value,
    durations: durations.value ?? undefined,
    caveats: caveats.value,
  };
}

export type Baseline = ReturnType<typeof useBaseline>;

export function BaselineChoice({ baseline, index }: { baseline: Baseline; index: number }) {
  const report = useReport();
  const { baseline: other, baseline_index: named } = useAddress().parameters;
  const hasCounterparts = (number: number) =>
    number !== report && source.has('kernel_counterparts', { report, baseline_report: number });
  const pinned = other === String(report) && named === String(index);
  const pin = () =>
    go(
      changed(
        pinned ? { baseline: undefined, baseline_index: undefined } : { baseline: report, baseline_index: index },
      ),
    );
  const chooseReport = (value: string) =>
    go(
      changed({
        baseline: value || undefined,
        baseline_index: !value || hasCounterparts(Number(value)) ? undefined : 0,
      }),
    );
  useKeys({ b: pin });
  return (
    <div class="toolbar baseline-choice">
      <span class="muted">Baseline</span>
      <select
        aria-label="Baseline's report"
        value={other ?? ''}
        onChange={(event) => chooseReport(event.currentTarget.value)}
      >
        <option value="">None</option>
        {session.reports.map(({ name }, i) => (
          <option value={i}>{i === report ? 'This report' : name}</option>
        ))}
      </select>
      {baseline.classes && (
        <select
          aria-label="Baseline's kernel"
          value={named ?? ''}
          onChange={(event) => go(changed({ baseline_index: event.currentTarget.value || undefined }))}
        >
          {hasCounterparts(Number(other)) && <option value="">The same kernel</option>}
          {baseline.classes.map(
            (one, i) =>
              (i < MOST_CHOICES || i === Number(named)) && (
                <option value={i}>
                  {format.shortName(one.name)} · {shapeOf(one)}
                </option>
              ),
          )}
        </select>
      )}
      <button
        class="button"
        aria-pressed={pinned}
        onClick={pin}
        {...tip('Then choose another kernel: every figure shows its change from this one.')}
      >
        Use as baseline
      </button>
    </div>
  );
}
