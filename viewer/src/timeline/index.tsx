import { useEffect, useLayoutEffect, useMemo, useReducer, useRef, useState } from 'preact/hooks';
import type { Answer } from '../data/answer';
import { source } from '../data/source';
import * as format from '../format';
import { useReport } from '../shell/address';
import type { Page } from '../shell/page';
import { useTheme } from '../shell/theme';
import { Empty, hideTip, Loaded, Notice, showTip, useSize, Warnings } from '../widgets';
import type { Layout } from './data/answers';
import { exportedEvents } from './data/exported';
import { servedEvents } from './data/served';
import { axisGestures, KEYS, plotGestures, useTimelineKeys } from './gestures';
import { useInAddress } from './in-address';
import { Model } from './model';
import { Names } from './names';
import { MINIMAP, paintAxis, RULER, ticksOf } from './paint/axis';
import { sceneOf } from './paint/canvas';
import { Palette } from './paint/palette';
import { paintPlot } from './paint/plot';
import { EventPanel, RegionPanel } from './panel';
import { hitAt, tipOf } from './pointing';
import { Toolbar } from './toolbar';
import './timeline.css';

const NAMES_WIDTH = 232;
/** How long the server may take over a large report before it shows what it has read. */
const PATIENCE_MS = 400;

function Notices({ model }: { model: Model }) {
  const { coarse } = model.events;
  const coarser =
    coarse &&
    `A coarser timeline: an export holds every event up to ${format.count(coarse.mostEvents)}, and this run has ` +
      `${format.count(model.layout.events)}. Events that start within the same ${format.duration(coarse.ns)} are ` +
      'merged. Open the report with `warpglass view` to see each one.';
  return (
    <div class="tl-notices">
      {model.error && <Notice role="alert" text={model.error} />}
      {coarser && <Notice text={coarser} />}
      <Warnings warnings={model.layout.warnings} />
    </div>
  );
}

function Timeline({ model }: { model: Model }) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const theme = useTheme();
  const palette = useMemo(() => new Palette(model.layout.has_messages), [theme]);
  const scroller = useSize();
  const root = useRef<HTMLDivElement>(null);
  const axis = useRef<HTMLCanvasElement>(null);
  const plot = useRef<HTMLCanvasElement>(null);
  const search = useRef<HTMLInputElement>(null);
  const tipShown = useRef(false);
  model.redraw = () => redraw(undefined);
  model.waiting = () => root.current?.setAttribute('aria-busy', 'true');
  useInAddress(model);
  useTimelineKeys(model, () => search.current?.select());

  const { camera, chosen, region, pointer, layout } = model;
  camera.width = Math.max(1, scroller.width - NAMES_WIDTH);
  model.height = scroller.height;
  useLayoutEffect(() => model.changed(), [camera.width, model.height]);

  const ticks = ticksOf(camera);
  const hit = pointer && !model.dragging ? hitAt(model, pointer) : undefined;
  useLayoutEffect(() => {
    root.current!.setAttribute('aria-busy', String(model.busy));
    if (model.height === 0) return;
    const element = scroller.ref.current!;
    if (Math.abs(element.scrollTop - model.scroll) >= 1) element.scrollTop = model.scroll;
    paintAxis(sceneOf(axis.current!, model, palette, MINIMAP + RULER), ticks);
    paintPlot(sceneOf(plot.current!, model, palette, model.height), ticks, hit);
    const content = hit && tipOf(hit);
    if (content) {
      const { left, top } = plot.current!.getBoundingClientRect();
      showTip(left + pointer!.x, top + pointer!.y, content);
    } else if (tipShown.current) hideTip();
    tipShown.current = Boolean(content);
  });

  // It would take the tracks from under a selection that is still being drawn.
  const hadPanel = useRef(false);
  const withRegion = region && model.events.select && (hadPanel.current || !model.dragging);
  hadPanel.current = Boolean(chosen || withRegion);
  const selection = model.selection.value;
  const panel = useMemo(() => {
    if (chosen) return <EventPanel model={model} event={chosen} palette={palette} />;
    return withRegion && <RegionPanel model={model} region={region} selection={selection} />;
  }, [chosen, region, withRegion, selection, palette]);

  return (
    <div class="timeline" ref={root} style={{ '--names': `${NAMES_WIDTH}px` }}>
      <Toolbar model={model} search={search} />
      <Notices model={model} />
      <div class="tl-axis" style={{ height: `${MINIMAP + RULER}px` }}>
        <div class="tl-corner">
          <input
            type="search"
            placeholder="Filter tracks"
            aria-label="Filter tracks"
            spellcheck={false}
            value={model.choices.filter}
            onInput={(event) => {
              model.choices.filter = event.currentTarget.value;
              model.rearrange();
            }}
          />
          <output aria-label="Events">
            {format.counted(layout.events, 'event')}
            {!layout.whole && ' so far'}
          </output>
          <span class="number">{ticks.base}</span>
        </div>
        <canvas
          ref={axis}
          role="img"
          aria-label="Minimap and ruler"
          style={{ width: `${camera.width}px` }}
          {...axisGestures(model)}
        />
      </div>
      <div
        class="tl-scroller"
        ref={scroller.ref}
        tabIndex={-1}
        onKeyDown={({ key, shiftKey, target, currentTarget }) =>
          key === 'Enter' && target === currentTarget && model.nextMatch(shiftKey ? -1 : 1)
        }
        onScroll={({ currentTarget }) =>
          Math.abs(currentTarget.scrollTop - model.scroll) >= 1 && model.scrollTo(currentTarget.scrollTop)
        }
      >
        <div style={{ height: `${Math.max(model.lines.height, model.height)}px` }}>
          <div class="tl-screen" style={{ height: `${model.height}px` }}>
            <Names model={model} />
            <canvas
              ref={plot}
              role="img"
              aria-label="Tracks: choose an event with the arrow keys"
              style={{ width: `${camera.width}px`, cursor: model.dragging ? 'grabbing' : hit?.mark ? 'pointer' : '' }}
              {...plotGestures(model)}
            />
          </div>
        </div>
      </div>
      {panel}
    </div>
  );
}

/** Gives the model as soon as there is something to show, and tells it of more until the report is read. */
function useModel(report: number): Answer<Model> {
  const [answer, setAnswer] = useState<Answer<Model>>({});
  useLayoutEffect(() => {
    const asking = new AbortController();
    let model: Model | undefined;
    const ask = () =>
      source.ask<Layout>('timeline', { report, wait_ms: source.live ? PATIENCE_MS : undefined }, asking.signal);
    (async () => {
      let layout = await ask();
      while (!layout.whole && !layout.nodes.length) layout = await ask();
      model = new Model(layout, source.live ? servedEvents(report) : await exportedEvents(report, layout));
      setAnswer({ value: model });
      while (!model.layout.whole) model.grow(await ask());
    })().catch((error: Error) => asking.signal.aborted || setAnswer({ error: error.message }));
    return () => {
      asking.abort();
      model?.stop();
    };
  }, [report]);
  useEffect(() => hideTip, []);
  return answer;
}

function View() {
  return (
    <Loaded answer={useModel(useReport())}>
      {(model) =>
        model.layout.nodes.length ? (
          <Timeline model={model} />
        ) : (
          <Empty title="This report has no timeline" command="warpglass record -- ./app">
            It holds no kernels, calls or ranges with their times.
          </Empty>
        )
      }
    </Loaded>
  );
}

export const timelinePage: Page = { id: 'timeline', title: 'Timeline', View, keys: KEYS };
