// The tables that have rows, and their columns.
import { useAnswer } from '../data/answer';
import { session } from '../data/session';
import * as format from '../format';
import { useReport } from '../shell/address';
import { Loaded, tip } from '../widgets';

interface Described {
  name: string;
  meaning: string;
}

export function Schema({ insert }: { insert: (name: string) => void }) {
  const schema = useAnswer<(Described & { columns: Described[] })[]>('sql_schema', { report: 0 });
  const { rows } = session.reports[useReport()];
  return (
    <aside class="schema" aria-label="Tables">
      <h2>Tables</h2>
      <Loaded answer={schema}>
        {(tables) =>
          tables
            .filter(({ name }) => rows[name])
            .sort((a, b) => rows[b.name]! - rows[a.name]!)
            .map(({ name, meaning, columns }) => (
              <details>
                <summary {...tip(meaning.replaceAll('`', ''))}>
                  <code>{name}</code>
                  <span class="muted number">{format.count(rows[name]!)}</span>
                </summary>
                {columns.map((column) => (
                  <button onClick={() => insert(column.name)} {...tip(column.meaning.replaceAll('`', ''))}>
                    <code>{column.name}</code>
                  </button>
                ))}
              </details>
            ))
        }
      </Loaded>
    </aside>
  );
}
