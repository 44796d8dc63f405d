// A query in the address is only shown. It runs when the user says so, as a link may come from anyone.
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { session } from '../data/session';
import { source } from '../data/source';
import type { Cell, Table } from '../data/table';
import type { Warning } from '../data/warning';
import * as format from '../format';
import { changed, go, useAddress, useReport } from '../shell/address';
import type { Page } from '../shell/page';
import { DataTable, Empty, Notice, Warnings } from '../widgets';
import { EXAMPLES } from './examples';
import { Schema } from './schema';
import './sql.css';

/** See src/serve/routes/sql.cpp. */
interface Rows {
  columns: string[];
  rows: Cell[][];
  whole: boolean;
  warnings: Warning[];
}

interface Result extends Rows {
  sql: string;
  ms: number;
}

function save(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: 'text/csv' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** One question at a time, which can be cancelled, and is when the page is left. */
function useAsking() {
  const report = useReport();
  const [running, setRunning] = useState<AbortController>();
  const [error, setError] = useState<string>();
  useEffect(() => () => running?.abort(), [running]);
  async function ask<T>(route: string, sql: string, then: (answer: T) => void) {
    const asking = new AbortController();
    setRunning(asking);
    setError(undefined);
    try {
      then(await source.ask<T>(route, { report, sql }, asking.signal));
    } catch (failure) {
      if (!asking.signal.aborted) setError((failure as Error).message);
    }
    setRunning((latest) => (latest === asking ? undefined : latest));
  }
  return { ask, error, cancel: running && (() => running.abort()) };
}

function ResultTable({ result }: { result: Result }) {
  const table = useMemo<Table>(() => {
    const columns = result.columns.map((name) => ({
      name,
      heading: name,
      unit: 'plain' as const,
      shown: 'always' as const,
    }));
    return { title: '', sideways: false, columns, rows: result.rows, notes: [] };
  }, [result]);
  return <DataTable table={table} limit={200} />;
}

function Console() {
  const { rows } = session.reports[useReport()];
  const examples = EXAMPLES.filter(({ table }) => rows[table]);
  const linked = useAddress().parameters.sql ?? examples[0]?.sql ?? 'SELECT * FROM processes';
  const [sql, setSql] = useState(linked);
  useEffect(() => setSql(linked), [linked]);
  const [result, setResult] = useState<Result>();
  const { ask, error, cancel } = useAsking();
  const editor = useRef<HTMLTextAreaElement>(null);

  const run = (text: string) => {
    const start = performance.now();
    setSql(text);
    setResult(undefined);
    go(changed({ sql: text }));
    void ask<Rows>('sql', text, (answer) => setResult({ ...answer, sql: text, ms: performance.now() - start }));
  };
  const insert = (name: string) => {
    const area = editor.current!;
    area.setRangeText(name, area.selectionStart, area.selectionEnd, 'end');
    area.focus();
    setSql(area.value);
  };
  const pressed = (event: KeyboardEvent) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run(sql);
  return (
    <div class="sql-page">
      <Schema insert={insert} />
      <div class="console">
        <div class="toolbar">
          <span class="muted">Try</span>
          {examples.map((example) => (
            <button class="badge" onClick={() => run(example.sql)}>
              {example.title}
            </button>
          ))}
        </div>
        <textarea
          ref={editor}
          aria-label="SQL"
          spellcheck={false}
          value={sql}
          onInput={(event) => setSql(event.currentTarget.value)}
          onKeyDown={pressed}
        />
        <div class="toolbar" aria-busy={cancel !== undefined}>
          <button class="button primary" onClick={() => run(sql)}>
            Run
          </button>
          {cancel ? (
            <button class="button" onClick={cancel}>
              Cancel
            </button>
          ) : (
            <kbd>Ctrl + Enter</kbd>
          )}
          <span class="muted" role="status">
            {cancel
              ? 'Running…'
              : result &&
                `${result.whole ? '' : 'The first '}${format.counted(result.rows.length, 'row')}, in ${format.duration(result.ms * 1e6)}`}
          </span>
          <span class="spacer" />
          {result && (
            <button
              class="button"
              onClick={() => ask<string>('sql_csv', result.sql, (text) => save('query.csv', text))}
            >
              Download CSV
            </button>
          )}
        </div>
        {error !== undefined && <Notice role="alert" text={error} />}
        <Warnings warnings={result?.warnings.filter(({ incomplete }) => incomplete)} />
        {result && (
          <div class="card result">
            <ResultTable result={result} />
          </div>
        )}
      </div>
    </div>
  );
}

function SqlPage() {
  if (source.live) return <Console />;
  return (
    <Empty title="SQL needs the report itself" command="warpglass view FILE.wgr">
      This file holds only what its pages show.
    </Empty>
  );
}

export const sqlPage: Page = {
  id: 'sql',
  title: 'SQL',
  View: SqlPage,
  offered: () => source.live,
  keys: [['Ctrl + Enter', 'Run the query']],
};
