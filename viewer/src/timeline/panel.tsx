// Under the tracks: the chosen event, or the statistics of a selection.
import type { ComponentChildren } from 'preact';
import * as format from '../format';
import { link } from '../shell/address';
import { DataTable, Prose, tip } from '../widgets';
import type { Details, Selection } from './data/answers';
import type { Model, Region } from './model';
import { captionOf, css, type Palette } from './paint/palette';
import { kindText } from './pointing';
import { IconButton } from './toolbar';

type Fact = [label: string, text: string, meaning?: string];

/** Shown in another way, or of use only for joining tables. */
const LEFT_OUT = new Set(
  'id parent start_ns end_ns name kind class range stack process mangled_name capture_range color depth style context device stream thread'.split(
    ' ',
  ),
);
const FLAGS = new Set(['cooperative', 'nested', 'unfinished', 'measured', 'blocking']);
const MOST_LISTED = 12;

function factsOf({ facts, start, end }: Details): Fact[] {
  const valueOf = (name: string) => facts.find((fact) => fact.name === name)?.value;
  const shown: Fact[] = [['Start', format.instant(start, 1)]];
  if (end > start) shown.push(['Duration', format.duration(end - start), `${format.count(end - start)} ns`]);
  if (valueOf('measured') === 2)
    shown[1] = ['Duration', `~${shown[1]?.[1]}`, 'An estimate: its counters were measured'];
  for (const { name, meaning, value } of facts) {
    if (LEFT_OUT.has(name) || /_[yz]$/.test(name) || value === '' || value === null) continue;
    if (value === 0 && (FLAGS.has(name) || /^(cluster_x|local_bytes|dynamic_shared_bytes)$/.test(name))) continue;
    const stem = name.replace(/_(x|ns|bytes)$/, '');
    let text = String(value);
    if (typeof value === 'number') {
      if (name.endsWith('_x')) text = ['x', 'y', 'z'].map((axis) => valueOf(`${stem}_${axis}`) ?? '–').join(' × ');
      if (name.endsWith('_ns')) text = format.duration(value);
      if (name.endsWith('bytes')) text = format.bytes(value);
      if (name === 'address') text = `0x${value.toString(16)}`;
      if (FLAGS.has(name)) text = 'yes';
    }
    shown.push([
      stem
        .replace(/^api$/, 'API')
        .replaceAll('_', ' ')
        .replace(/^./, (letter) => letter.toUpperCase()),
      text,
      meaning,
    ]);
  }
  return shown;
}

function Frame(props: { model: Model; label: string; head: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="tl-panel" aria-label={props.label}>
      <header aria-live="polite">
        {props.head}
        <button class="button" onClick={() => props.model.frameChosen()}>
          Zoom to it
        </button>
        <IconButton icon="close" label="Close" onClick={() => props.model.clear()} />
      </header>
      <div class="tl-panel-body">{props.children}</div>
    </section>
  );
}

function Relatives({ model, event }: { model: Model; event: Details }) {
  const more = event.relatives.length + event.relatives_left_out - MOST_LISTED;
  return (
    <dl class="tl-relatives">
      {event.relatives.slice(0, MOST_LISTED).map((other, i, all) => (
        <div>
          <dt>{other.relation !== all[i - 1]?.relation && other.relation.replace(/^./, (one) => one.toUpperCase())}</dt>
          <dd>
            <button class="cut" onClick={() => model.goTo(model.events.byId(other.id))}>
              {captionOf({ text: other.name, kind: other.kind })}
            </button>
            <span class="muted number">{format.duration(other.end - other.start)}</span>
          </dd>
        </div>
      ))}
      {more > 0 && <div class="muted">and {format.count(more)} more</div>}
    </dl>
  );
}

export function EventPanel({ model, event, palette }: { model: Model; event: Details; palette: Palette }) {
  const valueOf = (name: string) => event.facts.find((fact) => fact.name === name)?.value ?? undefined;
  const label = { text: event.name, kind: event.kind };
  const caption = captionOf(label);
  const node = model.tree.byId.get(event.track);
  const place = node ? model.tree.path(node).map(({ title }) => title) : [];
  const head = (
    <>
      <i class="swatch" style={{ background: css(palette.ink(label).strong) }} />
      <h2 class="cut">{caption}</h2>
      <span class="badge">{kindText(event.kind)}</span>
      <span class="muted cut">{place.join(' › ')}</span>
      <span class="spacer" />
      {(event.kind === 'kernel' || event.kind === 'collective') && (
        <a class="button" href={link('kernel', { name: event.name, class: valueOf('class') })}>
          Open kernel
        </a>
      )}
      {!model.events.coarse && event.name && (
        <button class="button" onClick={() => model.setSearch(event.name)}>
          Find all
        </button>
      )}
    </>
  );
  return (
    <Frame model={model} label="Event" head={head}>
      <div class="tl-details">
        <div>
          <dl class="tl-facts">
            {factsOf(event).map(([name, text, meaning]) => (
              <div class={text.length > 24 ? 'wide' : ''} {...tip(meaning && <Prose text={meaning} />)}>
                <dt>{name}</dt>
                <dd>{text}</dd>
              </div>
            ))}
          </dl>
          {caption !== event.name && <code class="tl-symbol">{event.name}</code>}
        </div>
        {event.relatives.length > 0 && <Relatives model={model} event={event} />}
        {!!event.stack?.length && (
          <ol class="tl-stack" aria-label="Call stack">
            {event.stack.map((frame) => (
              <li class={frame.own ? 'cut own' : 'cut'} {...tip(frame.file)}>
                {format.shortName(frame.function)}{' '}
                {frame.file && (
                  <span class="muted">
                    {frame.file.split('/').at(-1)}:{frame.line}
                  </span>
                )}
              </li>
            ))}
          </ol>
        )}
      </div>
    </Frame>
  );
}

export function RegionPanel({ model, region, selection }: { model: Model; region: Region; selection?: Selection }) {
  const tracks = region.tracks.length ? format.counted(region.tracks.length, 'track') : 'all tracks';
  const head = (
    <>
      <h2>{format.duration(region.to - region.from)} selected</h2>
      <span class="muted cut">
        {selection && `${format.counted(selection.events, 'event')} on `}
        {tracks}, from {format.instant(region.from, 1)}
      </span>
      <span class="spacer" />
    </>
  );
  const name = ({ name, kind }: { name: string; kind: string }) => (
    <button class="tl-link" onClick={() => model.setSearch(name)} {...tip(name)}>
      {captionOf({ text: name, kind })}
    </button>
  );
  return (
    <Frame model={model} label="Selection" head={head}>
      {selection && (
        <DataTable table={selection.table} cells={{ name, kind: ({ kind }) => kindText(kind) }} limit={30} />
      )}
    </Frame>
  );
}
