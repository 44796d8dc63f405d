import './shell/theme.css';
import './shell/base.css';
import { render } from 'preact';
import { type ReportFacts, rowsIn, session } from './data/session';
import { openSource, source } from './data/source';
import { pages } from './pages';
import { go, link } from './shell/address';
import { Shell } from './shell/shell';
import { Notice } from './widgets';

const root = document.getElementById('viewer')!;

/** The overview of more takes seconds to sum up, where the timeline shows at once what it has read. */
const MOST_ROWS_TO_WAIT_FOR = 20e6;

function firstPage(report: ReportFacts): string {
  // A checked run has no timeline to give an overview of.
  if (report.rows.checks) return 'check';
  return source.live && rowsIn(report) > MOST_ROWS_TO_WAIT_FOR ? 'timeline' : 'overview';
}

async function start() {
  await openSource();
  Object.assign(session, await source.ask('session'));
  if (!location.hash) go(link(firstPage(session.reports[0])), 'replace');
  render(<Shell pages={pages} />, root);
}

start().catch((error: Error) =>
  render(
    <main>
      <Notice role="alert" text={error.message} />
    </main>,
    root,
  ),
);
