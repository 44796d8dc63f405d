import type { ComponentType } from 'preact';
import type { ReportFacts } from '../data/session';

export interface Page {
  /** Its name in the address. */
  id: string;
  title: string;
  /** Fills <main>, and is made afresh for each report. */
  View: ComponentType;
  /** Whether it has a tab. Without this, always. */
  offered?: (report: ReportFacts) => boolean;
  /** Keys and what they do, for the list that `?` shows. */
  keys?: [string, string][];
}
