import type { Ref } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { useAnswer } from '../data/answer';
import * as format from '../format';
import type { Kernels } from '../kernel/answers';
import { tip } from '../widgets';
import { Icon, type IconName } from './icon';
import type { Model, Switch } from './model';

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }) {
  return (
    <button class="icon" aria-label={label} onClick={onClick} {...tip(label)}>
      <Icon name={icon} />
    </button>
  );
}

function Search({ model, input }: { model: Model; input: Ref<HTMLInputElement> }) {
  const found = model.matchesInRun.value;
  const kernels = useAnswer<Kernels>(model.search.includes('…') ? 'kernels' : null).value;
  useLayoutEffect(() => {
    if (kernels) model.setSearch(model.search, [...new Set(kernels.classes.map(({ name }) => name))]);
  }, [kernels]);
  return (
    <>
      <input
        ref={input}
        type="search"
        class="tl-search"
        placeholder="Search kernels, calls and ranges"
        aria-label="Search events"
        spellcheck={false}
        value={model.search}
        onInput={(event) => model.setSearch(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === 'Enter') {
            model.nextMatch(event.shiftKey ? -1 : 1);
            document.querySelector<HTMLElement>('.tl-scroller')!.focus();
          }
          if (event.key === 'Escape') event.currentTarget.blur();
        }}
      />
      {found && (
        <>
          <IconButton icon="before" label="Previous match" onClick={() => model.nextMatch(-1)} />
          <IconButton icon="after" label="Next match" onClick={() => model.nextMatch(1)} />
          <output class="muted cut" aria-label="Matches">
            {format.counted(found.count, 'match', 'matches')}
            {model.sought !== model.search && ` of ${format.shortName(model.sought)}`}
            {!model.layout.whole && ' so far'}
            {!!found.total_ns && `, ${format.duration(found.total_ns)} in all`}
          </output>
        </>
      )}
    </>
  );
}

function messagesNote({ arrows }: Model): string {
  const { count = 0, shown = [], estimated } = arrows.value?.messages ?? {};
  if (count <= shown.length) return '';
  return `${format.count(shown.length)} of ${estimated ? 'about ' : ''}${format.count(count)} messages drawn`;
}

export function Toolbar({ model, search }: { model: Model; search: Ref<HTMLInputElement> }) {
  const { camera, layout } = model;
  const toggle = (name: Switch, title: string, about: string) => (
    <button class="button" aria-pressed={model.choices[name]} onClick={() => model.flip(name)} {...tip(about)}>
      {title}
    </button>
  );
  const zoom = (factor: number) => () => {
    camera.zoom(factor);
    model.changed();
  };
  const hasWork = layout.gpu.some(Boolean) && !model.events.coarse;
  return (
    <div class="toolbar tl-toolbar">
      {!model.events.coarse && <Search model={model} input={search} />}
      <span class="spacer" />
      <output class="muted cut">{messagesNote(model)}</output>
      {(model.tree.processes > 8 || model.choices.compact) &&
        toggle('compact', 'Compact', 'Thin lines for folded ranks, to see many at once')}
      {layout.has_messages && toggle('messages', 'Messages', 'Arrows from each send to its receive')}
      {hasWork && toggle('launches', 'Launches', 'Arrows from each call to its work, once 120 or fewer are in view')}
      {hasWork && toggle('critical', 'Critical path', 'The chain of work and calls that sets how long the run takes')}
      <span class="tl-zoom">
        <IconButton icon="out" label="Zoom out" onClick={zoom(2)} />
        <output class="number" aria-label="Time in view">
          {format.duration(camera.ns)}
        </output>
        <IconButton icon="in" label="Zoom in" onClick={zoom(0.5)} />
        <IconButton icon="whole" label="Whole run" onClick={() => model.jump(() => camera.show(camera.widest))} />
      </span>
    </div>
  );
}
