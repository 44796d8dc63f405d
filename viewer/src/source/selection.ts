// The address selects a source line by `file` and `line`, a line of PTX by `ptx`, or an instruction by `pc`.
import { rowsOf } from '../data/table';
import type { Address } from '../shell/address';
import type { Code, Language, Row } from './answers';

export interface Selection {
  language: Language;
  index: number;
  row: Row;
}

export const rowsIn = (code: Code, language: Language): Row[] => rowsOf<Row>(code[language].table);

export function parametersOf(language: Language, row: Row) {
  const only = <T>(wanted: Language, value: T) => (language === wanted ? (value ?? undefined) : undefined);
  return {
    file: only('source', row.file),
    line: only('source', row.line),
    ptx: only('ptx', row.ptx_line),
    pc: only('sass', row.pc),
  };
}

/** The rows with samples, the hottest first: lines where there are any, and else instructions. */
export function byHeat(code: Code): Selection[] {
  for (const language of ['source', 'sass'] as const) {
    const hot = rowsIn(code, language)
      .map((row, index) => ({ language, index, row }))
      .filter(({ row }) => row.samples);
    if (hot.length > 0) return hot.sort((a, b) => b.row.samples! - a.row.samples!);
  }
  return [];
}

export function selectionIn(code: Code, { file, line, ptx, pc }: Address['parameters']): Selection | undefined {
  const find = (language: Language, matches: (row: Row) => boolean) => {
    const index = rowsIn(code, language).findIndex(matches);
    return index < 0 ? undefined : { language, index, row: rowsIn(code, language)[index] };
  };
  if (pc !== undefined) return find('sass', (row) => row.pc === Number(pc));
  if (ptx !== undefined) return find('ptx', (row) => row.ptx_line === Number(ptx));
  return find('source', (row) => row.line === Number(line) && (file === undefined || row.file === file));
}

/** Whether a row is the selected one, was compiled from it, or is what it was compiled from. */
export function isLinked(selection: Selection | undefined, language: Language, row: Row): boolean {
  if (!selection) return false;
  const chosen = selection.row;
  if (language === selection.language) return row === chosen;
  if (language !== 'source' && selection.language !== 'source')
    return row.ptx_line !== null && row.ptx_line === chosen.ptx_line;
  return row.line !== null && row.line === chosen.line && row.file === chosen.file;
}
