import { useAnswer } from '../data/answer';
import { session } from '../data/session';
import { rowsOf } from '../data/table';
import * as format from '../format';
import type { Kernels } from '../kernel/answers';
import { link, useReport } from '../shell/address';
import { Prose, tip } from '../widgets';
import { type Advice, firstSteps, type Steady } from './answers';

interface Finding {
  rank: number;
  finding: string;
  process: number | null;
  title: string;
  saving_ns: number | null;
  share: number | null;
  evidence: string;
  change: string;
  range: string | null;
  name: string | null;
  source: string | null;
}

/** These are about the gaps between launches, which show only from close by, and which no name finds. */
const OF_GAPS = ['launch_bound', 'starved'];

/** Links to where a finding shows. */
function Evidence({ finding, isKernel, steady }: { finding: Finding; isKernel: boolean; steady?: Steady }) {
  const { name, range, source } = finding;
  const hasGpuCode = session.reports[useReport()].rows.gpu_functions !== undefined;
  const [, file, line] = /^(.*):(\d+)$/s.exec(source ?? '') ?? [];
  const inGpuCode = hasGpuCode && isKernel && file;
  const close = steady && OF_GAPS.includes(finding.finding) ? firstSteps(steady) : undefined;
  return (
    <p class="toolbar evidence">
      {close && (
        <a href={link('timeline', { ...close, critical: 1 })}>
          <span>Critical path</span>
          {steady?.step_ns ? 'the first steps' : 'the steady time'}
        </a>
      )}
      {name && isKernel && (
        <a href={link('kernel', { name })} {...tip(name)}>
          <span>Kernel</span>
          {format.shortName(name)}
        </a>
      )}
      {name && !close && (
        <a href={link('timeline', { search: name })}>
          <span>Timeline</span>
          {isKernel ? 'its launches' : format.shortName(name)}
        </a>
      )}
      {range && (
        <a href={link('timeline', { ...close, search: range.split('/').at(-1) })}>
          <span>Range</span>
          {range}
        </a>
      )}
      {!name && !range && !close && (
        <a href={link('timeline')}>
          <span>Timeline</span>the whole run
        </a>
      )}
      {source && (
        <a
          href={
            inGpuCode
              ? link('source', { name: name!, file, line })
              : link('flame', { search: source.split('/').at(-1) })
          }
          {...tip(source)}
        >
          <span>Source</span>
          {source.split('/').at(-1)}
        </a>
      )}
    </p>
  );
}

export function Findings({ advice }: { advice: Advice }) {
  const findings = rowsOf<Finding>(advice.findings);
  const steadies = rowsOf<Steady>(advice.overview);
  // A finding names a kernel, a copy or a call.
  const kernels = useAnswer<Kernels>(findings.some(({ name }) => name) ? 'kernels' : null);
  return (
    <>
      {findings.length === 0 && <p class="muted">No rule found anything worth fixing in what was recorded.</p>}
      {findings.map((finding) => (
        <article class="finding">
          <span class="rank">{finding.rank}</span>
          <div>
            <h3>{finding.title}</h3>
            <p class="muted">
              <Prose text={finding.evidence} />
            </p>
            <p>
              <Prose text={finding.change} />
            </p>
            <Evidence
              finding={finding}
              steady={steadies.find(({ process }) => process === finding.process) ?? steadies[0]}
              isKernel={kernels.value?.classes.some(({ name }) => name === finding.name) ?? false}
            />
          </div>
          {finding.saving_ns !== null && (
            <div
              class="saving number"
              tabIndex={0}
              {...tip('An estimate of the time that this fix alone would save, and its share of the steady time.')}
            >
              <strong>~{format.duration(finding.saving_ns)} saved</strong>
              {finding.share !== null && <span class="muted">~{format.share(finding.share)} of the steady time</span>}
            </div>
          )}
        </article>
      ))}
      {rowsOf<{ what: string; command: string | null }>(advice.missing).map(({ what, command }) => (
        <p class="notes">
          <Prose text={what} />
          {command && <code class="command">{command}</code>}
        </p>
      ))}
    </>
  );
}
