// The pages, in the order of their tabs. Each has a folder, whose index.tsx exports it.
import { checkPage } from './check';
import { comparePage } from './compare';
import { flamePage } from './flame';
import { kernelPage } from './kernel';
import { overviewPage } from './overview';
import { ranksPage } from './ranks';
import type { Page } from './shell/page';
import { sourcePage } from './source';
import { sqlPage } from './sql';
import { timelinePage } from './timeline';

// prettier-ignore
export const pages: Page[] = [
  overviewPage,
  checkPage,
  timelinePage,
  kernelPage,
  sourcePage,
  flamePage,
  ranksPage,
  comparePage,
  sqlPage,
];
