import { useMemo } from 'preact/hooks';
import { useAnswer } from '../data/answer';
import * as format from '../format';
import { changed, go, useAddress } from '../shell/address';
import { useKeys } from '../shell/keys';
import type { Page } from '../shell/page';
import { Empty, Loaded, Notes, Segmented } from '../widgets';
import { Branches } from './branches';
import { FlameCanvas } from './canvas';
import { type Box, boxesOf, type FlameAnswer, timeIn } from './graph';
import './flame.css';

interface Kind {
  title: string;
  /** Of `record`. */
  option: string;
  counts: [string, string];
}

const KINDS: Record<string, Kind> = {
  gpu_stacks: { title: 'GPU time by call stack', option: '--stacks', counts: ['GPU operation', 'GPU operations'] },
  gpu_ranges: { title: 'Kernel time by range', option: '--trace cuda,nvtx', counts: ['launch', 'launches'] },
  cpu_stacks: { title: 'CPU samples', option: '--cpu', counts: ['sample', 'samples'] },
  wait_stacks: { title: 'Blocking calls', option: '--cpu', counts: ['call', 'calls'] },
};

const FRAMES: [string, string][] = [
  ['all', 'All frames'],
  ['no_native', 'No native libraries'],
  ['own', 'Your code'],
];

const zoomTo = (box?: Box) => go(changed({ zoom: box?.index || undefined }));

function useGraph(kind: string | undefined, frames: string) {
  const answer = useAnswer<FlameAnswer>(kind ? 'flame' : null, { of: kind, frames });
  const { zoom, search } = useAddress().parameters;
  const boxes = useMemo(() => answer.value && boxesOf(answer.value), [answer.value]);
  const matches = useMemo(() => {
    if (!search || !answer.value) return undefined;
    const found = new Set(
      answer.value.names.map(([, text]) => text).filter((name) => name.toLowerCase().includes(search.toLowerCase())),
    );
    return (box: Box) => box.depth > 0 && found.has(box.name);
  }, [search, answer.value]);
  const time = (ns: number) => (answer.value?.estimated ? '~' : '') + format.duration(ns);
  return { answer, whole: boxes?.[0], zoom: boxes?.[Number(zoom)] ?? boxes?.[0], matches, time };
}

function Graphs({ recorded }: { recorded: string[] }) {
  const { of, frames: wanted, search = '' } = useAddress().parameters;
  const kind = Object.keys(KINDS).find((one) => one === of) ?? recorded[0] ?? 'gpu_stacks';
  const hasFrames = kind !== 'gpu_ranges' && recorded.includes(kind);
  // Between a program and its kernels, native libraries only pass the launch on.
  const frames = !hasFrames ? 'all' : (wanted ?? (kind === 'gpu_stacks' ? 'no_native' : 'all'));
  const { answer, whole, zoom, matches, time } = useGraph(recorded.includes(kind) ? kind : undefined, frames);
  const matched = whole && matches && timeIn(whole, matches);
  useKeys({ Escape: zoomTo, '/': () => document.querySelector<HTMLElement>('.flame-page input')!.focus() });
  return (
    <div class="flame-page">
      <div class="toolbar">
        <Segmented
          label="Graph"
          options={Object.entries(KINDS).map(([one, { title }]) => [one, title])}
          value={kind}
          onChange={(one) => go(changed({ of: one, zoom: undefined }))}
        />
        {hasFrames && (
          <Segmented
            label="Frames"
            options={FRAMES}
            value={frames}
            onChange={(one) => go(changed({ frames: one, zoom: undefined }))}
          />
        )}
        {zoom !== whole && (
          <button class="button" onClick={() => zoomTo()}>
            Zoom out
          </button>
        )}
        <span class="spacer" />
        {matched !== undefined && (
          <span class="muted number matched">
            {time(matched)} match, {format.share(matched / (whole!.total || 1))}
          </span>
        )}
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          value={search}
          onInput={(event) => go(changed({ search: event.currentTarget.value || undefined }), 'replace')}
        />
      </div>
      {recorded.includes(kind) ? (
        <Loaded answer={answer}>
          {({ notes }) => (
            <>
              <Notes notes={notes} />
              <FlameCanvas
                key={kind + frames}
                whole={whole!}
                zoom={zoom!}
                onZoom={zoomTo}
                matches={matches}
                time={time}
                counts={KINDS[kind].counts}
              >
                <Branches whole={whole!} zoom={zoom!} time={time} />
              </FlameCanvas>
            </>
          )}
        </Loaded>
      ) : (
        <Empty
          title={`${KINDS[kind].title}: not recorded`}
          command={`warpglass record ${KINDS[kind].option} -- PROGRAM`}
        >
          This records it, with no rebuild:
        </Empty>
      )}
    </div>
  );
}

function FlamePage() {
  return <Loaded answer={useAnswer<string[]>('flame_kinds')}>{(recorded) => <Graphs recorded={recorded} />}</Loaded>;
}

export const flamePage: Page = {
  id: 'flame',
  title: 'Flame graph',
  View: FlamePage,
  keys: [
    ['← ↑ ↓ →', 'Move among the boxes'],
    ['Enter', 'Zoom to a box'],
    ['Esc', 'Zoom out'],
    ['/', 'Search'],
  ],
};
