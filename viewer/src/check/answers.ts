// What src/serve/routes/check.cpp answers. The rows are those of the tables of the same names.
import type { Tables } from '../data/table';
import type { Warning } from '../data/warning';

export interface Run {
  recording: string;
  verdict: string;
  tools: string;
  findings: number;
  suppressed: number;
  complete: number;
  precise_kernels: number;
  guarded_kernels: number;
  unchecked_kernels: number;
  cuda_processes: number;
}

export type Indexed = 'thread' | 'block' | 'other_thread';

export interface Finding extends Record<`${Indexed}_${'x' | 'y' | 'z'}`, number | null> {
  recording: string;
  finding: number;
  kind: string;
  tool: string;
  message: string;
  detail: string | null;
  count: number;
  processes: number;
  pid: number;
  kernel: string | null;
  launch: number | null;
  file: string | null;
  line: number | null;
  action: string | null;
  other_file: string | null;
  other_line: number | null;
  other_action: string | null;
  address: string | null;
  whereabouts: string | null;
}

export interface Note {
  kind: 'unfollowed' | 'gap' | 'remark';
  message: string;
  kernel: string | null;
  file: string | null;
  line: number | null;
}

export interface Frame {
  recording: string;
  finding: number;
  role: 'launched' | 'called' | 'allocated' | 'freed';
  depth: number;
  function: string | null;
  file: string | null;
  line: number | null;
  binary: string | null;
  /** Whether it is a line of the user's code, and not a library's. */
  own: boolean;
}

export interface Check {
  tables: Tables;
  warnings: Warning[];
  frames: Frame[];
  source: [file: string, line: number, text: string][];
}

export const fileName = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

export const placeOf = ({ file, line }: { file: string | null; line: number | null }): string =>
  file && line ? `${fileName(file)}:${line}` : '';
