// The pages, in the order of their tabs. Each has a folder, whose index.tsx exports it.
import type { Page } from './shell/page';

export const pages: Page[] = [];
