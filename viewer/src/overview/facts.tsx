// What was run, where and when.
import { session } from '../data/session';
import { rowsOf } from '../data/table';
import * as format from '../format';
import { useReport } from '../shell/address';
import { Card, tip } from '../widgets';
import type { Summary } from './answers';

interface Recording {
  command: string | null;
  host: string | null;
  origin_unix_ns: number | null;
  exit_code: number | null;
  signal: number | null;
  sources: string | null;
  version: string | null;
}

interface Device {
  name: string | null;
  sm_count: number | null;
  memory_bytes: number | null;
  peak_memory_bytes_per_s: number | null;
  driver: string | null;
}

const MOST_LISTED = 4;

/** The different values, without blanks. */
function listed(values: unknown[], separator = ', '): string {
  const all = [...new Set(values.filter(Boolean))];
  return all.slice(0, MOST_LISTED).join(separator) + (all.length > MOST_LISTED ? ' and more' : '');
}

function gpusOf(summary: Summary): string {
  const names = rowsOf<Device>(summary.tables.devices).map(({ name }) => name);
  const counted = (name: string | null) => names.filter((other) => other === name).length;
  return listed(names.map((name) => (name && counted(name) > 1 ? `${counted(name)} × ${name}` : name)));
}

export function Heading({ summary }: { summary: Summary }) {
  const [run] = rowsOf<Recording>(summary.tables.run);
  const { name } = session.reports[useReport()];
  const date = run?.origin_unix_ns && new Date(run.origin_unix_ns / 1e6);
  const when = date && date.toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return (
    <header>
      <h1 class="cut" {...tip((run?.command?.length ?? 0) > 80 && run.command)}>
        {run?.command || name}
      </h1>
      <p class="toolbar muted">
        {listed([gpusOf(summary), run?.host, when], ' · ')}
        {rowsOf(summary.tables.tags).map(({ key, value }) => (
          <span class="badge cut">
            {key} = {value}
          </span>
        ))}
      </p>
    </header>
  );
}

export function Facts({ summary }: { summary: Summary }) {
  const runs = rowsOf<Recording>(summary.tables.run);
  const devices = rowsOf<Device>(summary.tables.devices);
  const processes = rowsOf(summary.tables.processes);
  const [totals] = rowsOf<Record<string, number | null>>(summary.tables.overview);
  const ending = ({ signal, exit_code }: Recording) =>
    signal ? `signal ${signal}` : exit_code !== null && `exit status ${exit_code}`;
  const memory = ({ memory_bytes: size, peak_memory_bytes_per_s: speed }: Device) =>
    size && format.bytes(size) + (speed ? ` at ${format.rate(speed)}` : '');
  const facts = Object.entries({
    GPU: gpusOf(summary),
    SMs: listed(devices.map((device) => device.sm_count)),
    Memory: listed(devices.map(memory)),
    Driver: listed(devices.map((device) => device.driver)),
    CUDA: listed(processes.map((process) => process.driver_version)),
    Hosts: listed([...runs, ...processes].map(({ host }) => host)),
    'Ended with': listed(runs.map(ending)),
    Traced: listed(
      runs.map((run) => run.sources?.replaceAll(',', ', ')),
      '; ',
    ),
    'Lost records': totals?.lost_records ? format.count(totals.lost_records) : '',
    'Recorded by':
      listed(summary.imported_from) || listed(runs.map((run) => run.version && `Warpglass ${run.version}`)),
  }).filter(([, value]) => value);
  return (
    <Card title="The run">
      <dl class="facts">
        {facts.map(([name, value]) => (
          <>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </>
        ))}
      </dl>
    </Card>
  );
}
