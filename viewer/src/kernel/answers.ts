// See src/serve/routes/kernel.cpp.
import type { Warning } from '../data/warning';

export interface LaunchClass {
  name: string;
  class: number | null;
  launches: number;
  total_ns: number | null;
  mean_ns: number | null;
  share: number | null;
  verdict: string;
  grid: (number | null)[];
  block: (number | null)[];
}

export interface Kernels {
  has_counters: boolean;
  classes: LaunchClass[];
}

export interface Figure {
  id: string;
  label: string;
  unit: string;
  meaning: string;
  bound: string;
  /** Its place in a table; all empty if it stands alone. */
  table: string;
  row: string;
  row_meaning: string;
  column: string;
}

export interface Section {
  name: string;
  title: string;
  meaning: string;
  /** Of `record`, to collect it. */
  option: string;
  figures: Figure[];
}

export interface Reading {
  status: 'exact' | 'estimated' | 'undefined' | 'not_collected' | 'unavailable';
  value?: number;
  /** Half the width of its 95% interval. */
  error?: number;
}

export interface Kernel {
  verdict: string;
  explanation: string;
  gpu: string;
  measured: number;
  passes: number;
  caches: string[];
  caveats: Warning[];
  /** Names of sections. */
  collected: string[];
  readings: Record<string, Reading | undefined>;
  metrics: { name: string; unit: string; remark: string; reading: Reading }[];
  occupancy_limiter: string;
  occupancy_curves: Record<string, [value: number, occupancy: number, current: boolean][] | undefined>;
}

export type Stretch = [firstStart: number, lastStart: number, count: number, min: number, mean: number, max: number];

export interface Durations {
  min_ns: number;
  max_ns: number;
  stddev_ns: number;
  median_ns: number | null;
  median_approximate: boolean;
  slowest_start_ns: number;
  logarithmic: boolean;
  edges: number[];
  counts: number[];
  drift: Stretch[];
}
