// What is around every page: the tabs, the choice of report, the theme and the list of keys.
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { type ReportFacts, session } from '../data/session';
import { Empty, hideTip, Notice, tip } from '../widgets';
import { go, link, useAddress, useReport } from './address';
import { useKeys } from './keys';
import type { Page } from './page';
import { useScrolling } from './scrolling';
import { toggleTheme, useTheme } from './theme';
import './shell.css';

function Logo() {
  return (
    <svg width="22" height="22" viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" fill="#2f6bea" />
      <path d="M6 7.5h8M9 12h9M6 16.5h6" stroke="white" stroke-width="2.6" stroke-linecap="round" />
    </svg>
  );
}

function ThemeButton() {
  const label = `Switch to the ${useTheme() === 'dark' ? 'light' : 'dark'} theme`;
  return (
    <button class="icon" aria-label={label} onClick={toggleTheme} {...tip(label)}>
      <svg width="16" height="16" viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" stroke-width="1.4" />
        <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
      </svg>
    </button>
  );
}

function ReportChoice({ page }: { page: string }) {
  const report = useReport();
  if (session.reports.length === 1) return <span class="muted cut">{session.reports[0].name}</span>;
  return (
    <select
      aria-label="Report"
      value={report}
      onChange={(event) => go(link(page, { report: event.currentTarget.value }))}
    >
      {session.reports.map(({ name }, i) => (
        <option value={i}>{name}</option>
      ))}
    </select>
  );
}

/** On every page, as all of them are then short of something. */
function MissingData({ report }: { report: ReportFacts }) {
  const missing = report.warnings.filter(({ incomplete }) => incomplete);
  if (missing.length === 0) return null;
  return (
    <a class="badge missing" href={link('overview')} {...tip(missing.map(({ message }) => <p>{message}</p>))}>
      Data is missing
    </a>
  );
}

/** A fault in one page leaves the others usable. */
function Guarded({ page }: { page: Page }) {
  const [fault] = useErrorBoundary((error) => console.error(error));
  return fault ? <Notice role="alert" text={`This page could not be drawn: ${fault}`} /> : <page.View />;
}

export function Shell({ pages }: { pages: Page[] }) {
  const address = useAddress();
  const index = useReport();
  const report = session.reports[index];
  const tabs = pages.filter((one) => !report || (one.offered?.(report) ?? true) || one.id === address.page);
  const page = report && pages.find((one) => one.id === address.page);
  const help = useRef<HTMLDialogElement>(null);

  // A tab leads back to the view that its page was left in.
  const left = useRef(new Map<string, string>()).current;
  const view = `${index}/${address.page}`;
  left.set(view, link(address.page, address.parameters));
  useScrolling(view, left.get(view)!);
  const hrefOf = ({ id }: Page) => left.get(`${index}/${id}`) ?? link(id, report ? {} : { report: undefined });

  useKeys({
    ...Object.fromEntries(tabs.slice(0, 9).map((tab, i) => [i + 1, () => go(hrefOf(tab))])),
    t: toggleTheme,
    '?': () => help.current!.showModal(),
  });
  useEffect(() => {
    document.title = [page?.title, report?.name, 'Warpglass'].filter(Boolean).join(' · ');
    hideTip();
  }, [view]);

  const keys = [
    [`1 – ${Math.min(9, tabs.length)}`, 'Go to a page'],
    ['t', 'Light or dark'],
    ['?', 'This list'],
    ...(page?.keys ?? []),
  ];
  return (
    <div class="shell">
      <header class="bar">
        <a class="brand" href={link('overview')}>
          <Logo />
          Warpglass
        </a>
        <nav aria-label="Pages">
          {tabs.map((tab) => (
            <a href={hrefOf(tab)} aria-current={tab === page ? 'page' : undefined}>
              {tab.title}
            </a>
          ))}
        </nav>
        <span class="spacer" />
        {report && <MissingData report={report} />}
        <ReportChoice page={address.page} />
        <ThemeButton />
        <button class="icon" aria-label="Keys" onClick={() => help.current!.showModal()} {...tip('Keys')}>
          <kbd>?</kbd>
        </button>
      </header>
      <main key={view} tabIndex={-1}>
        {page ? (
          <Guarded page={page} />
        ) : (
          <Empty title={`There is no such ${report ? 'page' : 'report'}`}>Choose a page above.</Empty>
        )}
      </main>
      <dialog ref={help} class="keys" aria-label="Keys" onClick={() => help.current!.close()}>
        <h2>Keys</h2>
        <dl>
          {keys.map(([key, action]) => (
            <>
              <dt>
                <kbd>{key}</kbd>
              </dt>
              <dd>{action}</dd>
            </>
          ))}
        </dl>
        <p class="muted">Warpglass {session.version}</p>
      </dialog>
    </div>
  );
}
