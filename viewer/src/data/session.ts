// The open reports.

export interface ReportFacts {
  name: string;
  /** The number of rows of each SQL table that has any. */
  rows: Record<string, number | undefined>;
}

export const session = { version: '', reports: [] as ReportFacts[] };
