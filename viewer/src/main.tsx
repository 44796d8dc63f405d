import './shell/theme.css';
import './shell/base.css';
import { render } from 'preact';
import { session } from './data/session';
import { openSource, source } from './data/source';
import { pages } from './pages';
import { go, link } from './shell/address';
import { Shell } from './shell/shell';
import { Notice } from './widgets';

const root = document.getElementById('viewer')!;

async function start() {
  await openSource();
  Object.assign(session, await source.ask('session'));
  // A checked run has no timeline to give an overview of.
  if (!location.hash && session.reports[0].rows.checks) go(link('check'), 'replace');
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
