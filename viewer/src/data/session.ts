// The open reports.
import type { Warning } from './warning';

export interface ReportFacts {
  name: string;
  warnings: Warning[];
  /** The number of rows of each SQL table that has any. */
  rows: Record<string, number | undefined>;
}

export const session = { version: '', reports: [] as ReportFacts[] };

export const rowsIn = ({ rows }: ReportFacts): number =>
  Object.values(rows).reduce<number>((sum, count = 0) => sum + count, 0);
