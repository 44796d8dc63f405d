import { useAnswer } from '../data/answer';
import { session } from '../data/session';
import { rowsOf } from '../data/table';
import * as format from '../format';
import { changed, go, useAddress, useReport } from '../shell/address';
import { useKeys } from '../shell/keys';
import type { Page } from '../shell/page';
import { Card, DataTable, Empty, Loaded, LongList, Notes, Notice, Segmented, Tiles, Warnings } from '../widgets';
import type { Tile } from '../widgets/blocks';
import { type Check, type Finding, type Note, placeOf, type Run } from './answers';
import { Details } from './details';
import './check.css';

const ROW_HEIGHT = 54;
const LEVELS: Record<string, string> = { precise: 'precisely', guards: 'by guards alone', unchecked: 'not at all' };

function Findings({ check, all }: { check: Check; all: Finding[] }) {
  const { parameters } = useAddress();
  const tools = [...new Set(all.map(({ tool }) => tool))];
  const tool = tools.find((one) => one === parameters.tool) ?? '';
  const shown = all.filter((one) => !tool || one.tool === tool);
  const at = Math.max(0, shown.indexOf(all[Number(parameters.finding) - 1]));
  const hrefOf = (finding: Finding) => changed({ finding: all.indexOf(finding) + 1 });
  const step = (rows: number) => go(hrefOf(shown[Math.min(shown.length - 1, Math.max(0, at + rows))]), 'replace');
  useKeys({ j: () => step(1), k: () => step(-1) });

  const row = (index: number) => {
    const finding = shown[index];
    return (
      <a href={hrefOf(finding)} role="option" aria-selected={index === at} tabIndex={-1}>
        <b class="cut">{finding.message}</b>
        <span class="muted number">{finding.count > 1 && `×${format.count(finding.count)}`}</span>
        <span class="muted cut">
          {[placeOf(finding), finding.kernel && format.shortName(finding.kernel)].filter(Boolean).join(' · ')}
        </span>
      </a>
    );
  };
  return (
    <div class="findings-of-check">
      <Card title="Findings" about="Repeats at one place are folded into the first.">
        {tools.length > 1 && (
          <Segmented
            label="Tool"
            options={[['', 'All'], ...tools.map((one): [string, string] => [one, one])]}
            value={tool}
            onChange={(value) => go(changed({ tool: value || undefined }))}
          />
        )}
        <div style={{ display: 'flex', height: `${Math.min(shown.length, 10) * ROW_HEIGHT}px` }}>
          <LongList label="Findings" count={shown.length} rowHeight={ROW_HEIGHT} row={row} reveal={at} onStep={step} />
        </div>
      </Card>
      <Details key={all.indexOf(shown[at])} check={check} finding={shown[at]} />
    </div>
  );
}

function tilesOf(runs: Run[], notes: Note[]): Tile[] {
  const sum = (column: keyof Run) => runs.reduce((total, run) => total + Number(run[column]), 0);
  const unfollowed = notes.filter(({ kind }) => kind === 'unfollowed').length;
  const kernels = (label: string, column: keyof Run, about: string): Tile => ({
    label,
    value: format.count(sum(column)),
    detail: sum(column) === 1 ? 'kernel' : 'kernels',
    about,
  });
  return [
    {
      label: 'Findings',
      value: <span class={sum('findings') ? 'worse' : undefined}>{format.count(sum('findings'))}</span>,
      detail: sum('suppressed') > 0 && `and ${format.count(sum('suppressed'))} suppressed`,
    },
    kernels('Checked precisely', 'precise_kernels', 'Checks were added to their PTX.'),
    kernels('By guards alone', 'guarded_kernels', 'Guards find only stray writes and GPU faults.'),
    kernels('Not checked', 'unchecked_kernels', 'Nothing is known of these.'),
    {
      label: 'Not followed',
      value: format.count(unfollowed),
      detail: unfollowed === 1 ? 'instruction' : 'instructions',
      about: 'Instructions whose accesses the checks cannot see.',
    },
  ];
}

function Results({ check }: { check: Check }) {
  const runs = rowsOf<Run>(check.tables.check);
  const findings = rowsOf<Finding>(check.tables.check_findings);
  const notes = rowsOf<Note>(check.tables.check_notes);
  const messagesOf = (kind: Note['kind']) => notes.filter((note) => note.kind === kind).map(({ message }) => message);
  const unfollowed = notes.filter(({ kind }) => kind === 'unfollowed');
  const kernels = check.tables.check_kernels!;
  const commands = new Set(rowsOf<{ command: string }>(check.tables.run).map(({ command }) => command));
  return (
    <div class="page check">
      <header>
        <h1 class="cut">{[...commands].join('; ')}</h1>
        {runs.map(({ complete, verdict }) => (complete ? <p class="muted">{verdict}</p> : <Notice text={verdict} />))}
        <Notes notes={messagesOf('remark')} />
      </header>
      <Warnings warnings={check.warnings} />
      <Tiles tiles={tilesOf(runs, notes)} />
      {findings.length > 0 && <Findings check={check} all={findings} />}
      {notes.some(({ kind }) => kind !== 'remark') && (
        <Card title="What the check passed over">
          <ul>
            {messagesOf('gap').map((gap) => (
              <li>{gap}</li>
            ))}
            {unfollowed.map((note) => (
              <li>
                <code class="inline">{note.message}</code> in {format.shortName(note.kernel ?? '')}
                {note.line && ` at ${placeOf(note)}`} was not followed.
              </li>
            ))}
          </ul>
        </Card>
      )}
      {kernels.rows.length > 0 && (
        <Card title={kernels.title}>
          <DataTable<{ level: string; reason: string | null }>
            table={kernels}
            limit={25}
            cells={{
              level: ({ level }) => <span class={`badge ${level}`}>{LEVELS[level] ?? level}</span>,
              reason: ({ reason }) => <p class="reason">{reason}</p>,
            }}
          />
        </Card>
      )}
    </div>
  );
}

function CheckView() {
  const isChecked = Boolean(session.reports[useReport()].rows.checks);
  const answer = useAnswer<Check>(isChecked ? 'check' : null);
  if (isChecked) return <Loaded answer={answer}>{(check) => <Results check={check} />}</Loaded>;
  return (
    <Empty title="This run was not checked" command="warpglass check --tool all -o check.wgr -- ./app">
      A check finds bad accesses, races, reads of unwritten memory and divergent barriers.
    </Empty>
  );
}

export const checkPage: Page = {
  id: 'check',
  title: 'Check',
  View: CheckView,
  offered: ({ rows }) => Boolean(rows.checks),
  keys: [['j k', 'The next or the previous finding']],
};
