// See src/serve/routes/source.cpp.
import type { Table, Tables } from '../data/table';
import type { Warning } from '../data/warning';

export interface Functions {
  tables: Tables;
  warnings: Warning[];
}

export interface GpuFunction {
  name: string;
  variant: number | null;
  time_share: number | null;
  samples: number;
  build: string | null;
  architecture: string | null;
}

/** Samples, by the name of a reason. */
export type Stalls = Record<string, number | undefined>;

/** A line of source or PTX, or an instruction. */
export interface Row {
  file: string | null;
  line: number | null;
  samples: number | null;
  kernel_share: number | null;
  total_share?: number | null;
  source?: string | null;
  ptx_line?: number | null;
  ptx?: string | null;
  pc?: number;
  label?: string | null;
  sass?: string | null;
  inlined_at?: string | null;
  executed?: number | null;
  threads_per_warp?: number | null;
  global_ratio?: number | null;
  shared_ratio?: number | null;
  spills?: number | null;
  live_registers?: number | null;
}

export interface Reason {
  name: string;
  label: string;
  meaning: string;
  samples: number;
}

export interface Waste {
  location: string;
  file: string | null;
  line: number | null;
  pc: number | null;
  detail: string;
}

export type Language = 'source' | 'ptx' | 'sass';

export type Code = Record<Language, { table: Table; stalls: Stalls[] }> & {
  no_sass: string;
  waste: Table;
  reasons: Reason[];
  warnings: Warning[];
};
