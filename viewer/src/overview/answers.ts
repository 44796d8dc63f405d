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
  steady_start_ns: number;
  steady_ns: number;
  steps: number | null;
  step_ns: number | null;
}
