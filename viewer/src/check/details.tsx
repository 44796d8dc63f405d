// One finding: its lines, its memory and its stacks.
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import * as format from '../format';
import { Highlighted } from '../source/highlight';
import { Prose, tip } from '../widgets';
import { type Check, fileName, type Finding, type Frame, type Indexed, placeOf } from './answers';

const LINES_AROUND = 3;
const FIRST_FRAMES = 5;
const ROLES = { launched: 'Launched from', called: 'Called from', allocated: 'Allocated by', freed: 'Freed by' };

function indexOf(finding: Finding, what: Indexed): string | undefined {
  if (finding[`${what}_x`] === null) return undefined;
  return `(${finding[`${what}_x`]}, ${finding[`${what}_y`]}, ${finding[`${what}_z`]})`;
}

interface ExcerptProps {
  check: Check;
  title: string;
  file: string | null;
  line: number | null;
  isOther?: boolean;
}

function Excerpt({ check, title, file, line, isOther }: ExcerptProps) {
  const lines = check.source
    .filter(([of, at]) => of === file && line !== null && Math.abs(at - line) <= LINES_AROUND)
    .sort((a, b) => a[1] - b[1]);
  return (
    <figure class={isOther ? 'excerpt other' : 'excerpt'}>
      <figcaption>
        <h3>{title}</h3>
        <span class="muted cut" {...tip(file ?? undefined)}>
          {placeOf({ file, line }) || 'line unknown: compile with -lineinfo'}
        </span>
      </figcaption>
      {lines.length > 0 && (
        <pre tabIndex={0}>
          {lines.map(([, at, text]) => (
            <code aria-current={at === line}>
              <i>{at}</i>
              <Highlighted language="source" text={text} />
            </code>
          ))}
        </pre>
      )}
    </figure>
  );
}

/** At first, the innermost frame and the user's own. */
function Stack({ check, title, frames }: { check: Check; title: string; frames: Frame[] }) {
  const [whole, setWhole] = useState(false);
  const hasOwn = frames.some(({ own }) => own);
  const shown = whole
    ? frames
    : frames.filter(({ depth, own }) => depth === 0 || own || !hasOwn).slice(0, FIRST_FRAMES);
  return (
    <section class="stack" aria-label={title}>
      <h3>{title}</h3>
      <ol>
        {shown.map((frame) => (
          <li class={frame.own ? undefined : 'muted'}>
            <span class="cut" {...tip(frame.function ?? undefined)}>
              {format.shortName(frame.function ?? 'unknown code')}
            </span>
            <span class="muted cut" {...tip(frame.file ?? frame.binary ?? undefined)}>
              {placeOf(frame) || fileName(frame.binary ?? '')}
            </span>
            <code class="cut">
              {check.source.find(([file, line]) => file === frame.file && line === frame.line)?.[2].trim()}
            </code>
          </li>
        ))}
      </ol>
      {shown.length < frames.length && (
        <button class="more" onClick={() => setWhole(true)}>
          Show all {frames.length} frames
        </button>
      )}
    </section>
  );
}

function Facts({ finding }: { finding: Finding }) {
  const { kernel, launch, count, processes, pid, whereabouts } = finding;
  const times = format.counted(count, finding.kind === 'leak' ? 'allocation' : 'time');
  const facts: [string, ComponentChildren][] = [
    ['Cause', finding.detail],
    ['Kernel', kernel && <code>{kernel}</code>],
    ['Launch', launch !== null && `number ${format.count(launch)} of process ${pid}`],
    [finding.address ? 'Address' : 'Memory', whereabouts && <Prose text={whereabouts} />],
    ['Seen', count > 1 && `${times}${processes > 1 ? ` in ${processes} processes` : ''}; this is the first`],
  ];
  return (
    <dl class="facts">
      {facts.map(
        ([label, value]) =>
          value && (
            <>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </>
          ),
      )}
    </dl>
  );
}

function deed(action: string, thread: string | undefined, block?: string): string {
  const verb = { read: 'Read', write: 'Write', atomic: 'Atomic' }[action] ?? action;
  return verb + (thread ? ` by thread ${thread}` : '') + (block ? ` in block ${block}` : '');
}

export function Details({ check, finding }: { check: Check; finding: Finding }) {
  const frames = check.frames
    .filter((frame) => frame.recording === finding.recording && frame.finding === finding.finding)
    .sort((a, b) => a.depth - b.depth);
  const { action, other_action, file, line } = finding;
  const other = other_action && deed(other_action, indexOf(finding, 'other_thread'));
  return (
    <section class="card fault" aria-label="Finding">
      <header>
        <h2>{finding.message}</h2>
        <span class="spacer" />
        <span class="badge">{finding.kind}</span>
      </header>
      <Facts finding={finding} />
      {(action || line) && (
        <Excerpt
          {...{ check, file, line }}
          title={action ? deed(action, indexOf(finding, 'thread'), indexOf(finding, 'block')) : 'In host code'}
        />
      )}
      {other && (
        <Excerpt
          check={check}
          title={`${finding.tool === 'race' ? 'Earlier' : 'Meanwhile'}: ${other}`}
          file={finding.other_file}
          line={finding.other_line}
          isOther
        />
      )}
      {Object.entries(ROLES).map(([role, title]) => {
        const own = frames.filter((frame) => frame.role === role);
        return own.length > 0 && <Stack key={role} check={check} title={title} frames={own} />;
      })}
    </section>
  );
}
