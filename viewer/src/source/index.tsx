import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { useAnswer } from '../data/answer';
import { rowsOf } from '../data/table';
import type { Warning } from '../data/warning';
import * as format from '../format';
import { changed, go, link, useAddress } from '../shell/address';
import { useKeys } from '../shell/keys';
import type { Page } from '../shell/page';
import { Empty, Loaded, Notice, tip, Warnings } from '../widgets';
import type { Code, Functions, GpuFunction, Language, Row } from './answers';
import { Details } from './details';
import { Pane, TITLES } from './pane';
import { byHeat, parametersOf, rowsIn, selectionIn } from './selection';
import { coloured } from './stalls';
import './source.css';

const LANGUAGES: Language[] = ['source', 'ptx', 'sass'];

const DEBUG_BUILD = 'It was compiled with `-G`, which turns optimisation off, so its timings mislead. Use `-lineinfo`.';

interface ListingsProps {
  code: Code;
  chosen: GpuFunction;
  warnings: Warning[];
  /** The start of the toolbar. */
  children: ComponentChildren;
}

function Listings({ code, chosen, warnings, children }: ListingsProps) {
  const { parameters } = useAddress();
  const reasons = useMemo(() => coloured(code.reasons), [code]);
  const hot = useMemo(() => byHeat(code), [code]);
  const selection = selectionIn(code, parameters) ?? hot.at(0);
  const select = (language: Language, row: Row, how?: 'replace') => go(changed(parametersOf(language, row)), how);
  const rank = hot.findIndex(({ row }) => row === selection?.row);
  const goToRank = (wanted: number) => hot[wanted] && select(hot[wanted].language, hot[wanted].row);
  useKeys({ h: () => goToRank(0), n: () => goToRank(rank + 1), p: () => goToRank(rank - 1) });

  const debug = chosen.build === 'debug' ? [{ code: 'debug', message: DEBUG_BUILD, incomplete: false }] : [];
  const concerns = (warning: Warning) =>
    ({ no_lineinfo: chosen.build === 'plain', no_code: chosen.build === null, no_sass: code.no_sass !== '' })[
      warning.code
    ] ?? true;
  const there = LANGUAGES.filter((language) => rowsIn(code, language).length > 0);
  const hidden = parameters.hide?.split(',') ?? [];
  const wanted = there.filter((language) => !hidden.includes(language));
  const shown = wanted.length > 0 ? wanted : there;
  const toggle = (language: Language) => {
    const hide = there.filter((one) => shown.includes(one) === (one === language));
    go(changed({ hide: hide.join(',') || undefined }), 'replace');
  };
  return (
    <>
      <div class="toolbar">
        {children}
        <span class="spacer" />
        <button class="button" disabled={hot.length === 0} onClick={() => goToRank(0)} {...tip('Key: h')}>
          Hottest {hot[0]?.language === 'sass' ? 'instruction' : 'line'}
        </button>
        <button class="button" disabled={rank + 1 >= hot.length} onClick={() => goToRank(rank + 1)} {...tip('Key: n')}>
          Next hottest
        </button>
        <div class="segmented" role="group" aria-label="Listings">
          {there.map((language) => (
            <button aria-pressed={shown.includes(language)} onClick={() => toggle(language)}>
              {TITLES[language]}
            </button>
          ))}
        </div>
      </div>
      <Warnings warnings={[...warnings.filter(concerns), ...debug, ...code.warnings]} />
      <div class="panes">
        {shown.map((language) => (
          <Pane
            key={`${chosen.name} ${chosen.variant} ${language}`}
            code={code}
            language={language}
            reasons={reasons}
            selection={selection}
            select={select}
          />
        ))}
      </div>
      <Details code={code} reasons={reasons} selection={selection} samples={chosen.samples} />
    </>
  );
}

function ChosenFunction({ functions, warnings }: { functions: GpuFunction[]; warnings: Warning[] }) {
  const { name, variant, hide } = useAddress().parameters;
  const named = functions.findIndex(
    (one) => one.name === name && (variant === undefined || String(one.variant) === variant),
  );
  const index =
    named >= 0 || name === undefined ? Math.max(0, named) : functions.findIndex((one) => one.name.includes(name));
  const chosen = functions[index];
  const code = useAnswer<Code>(chosen ? 'source' : null, { index });
  const choose = (one: GpuFunction) => go(link('source', { name: one.name, variant: one.variant ?? undefined, hide }));
  const choice = (
    <>
      <select
        aria-label="Kernel"
        value={index}
        onChange={(event) => choose(functions[Number(event.currentTarget.value)])}
      >
        {functions.map((one, i) => (
          <option value={i}>
            {format.shortName(one.name)}
            {one.variant !== null && `, variant ${one.variant}`}
            {one.time_share !== null &&
              ` · ${one.variant === null ? '' : '~'}${format.share(one.time_share)} of GPU time`}
          </option>
        ))}
      </select>
      {chosen?.architecture && <span class="badge">{chosen.architecture}</span>}
      {chosen && <a href={link('kernel', { name: chosen.name })}>Kernel page</a>}
    </>
  );
  return (
    <div class="source-page">
      {code.value ? (
        <Listings code={code.value} chosen={chosen} warnings={warnings}>
          {choice}
        </Listings>
      ) : (
        <>
          <div class="toolbar">{choice}</div>
          {chosen ? (
            <Loaded answer={code}>{() => null}</Loaded>
          ) : (
            <Notice text="No samples fell in that kernel. Choose another." />
          )}
        </>
      )}
    </div>
  );
}

function SourcePage() {
  return (
    <Loaded answer={useAnswer<Functions>('source_functions')}>
      {({ tables, warnings }) => {
        const functions = rowsOf<GpuFunction>(tables.kernels);
        if (functions.length > 0) return <ChosenFunction functions={functions} warnings={warnings} />;
        return (
          <Empty title="No samples of GPU code" command="warpglass record --source -- PROGRAM">
            This page shows which lines and instructions kernels spend their time on, and why. Compile with -lineinfo,
            then:
          </Empty>
        );
      }}
    </Loaded>
  );
}

export const sourcePage: Page = {
  id: 'source',
  title: 'Source',
  View: SourcePage,
  keys: [
    ['h', 'The hottest line'],
    ['n  p', 'The next and previous by heat'],
    ['↑ ↓', 'Move in the listing that has the focus'],
  ],
};
