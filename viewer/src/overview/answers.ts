// See src/serve/routes/overview.cpp.
import type { Table, Tables } from '../data/table';
import type { Warning } from '../data/warning';

export interface Summary {
  tables: Tables;
  warnings: Warning[];
  imported_from: string[];
}

export interface Advice {
  findings: Table;

  missing: Table;
  overview: Table;
  time: Table;
  outliers: Table;
  critical_path: Table;
  warnings: Warning[];
}

export interface Steady {
  process: number;
  steady_start_ns: number;
  steady_ns: number;
  steps: number | null;
  step_ns: number | null;
}

/** Three steps after the warm-up, or all the steady time of a run without steps. */
export const firstSteps = ({ steady_start_ns: from, steady_ns, step_ns }: Steady) => ({
  from,
  to: from + (step_ns ? 3 * step_ns : steady_ns),
});
