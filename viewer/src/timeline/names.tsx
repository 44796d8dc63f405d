// The names of the lines on the screen, with their buttons.
import { counted } from '../format';
import { tip } from '../widgets';
import { Icon } from './icon';
import { type Line, THIN_LINE } from './lines';
import { type Model, toggle } from './model';
import { topOf, valueText } from './paint/counters';

function Name({ model, line }: { model: Model; line: Line }) {
  const { node } = line;
  const { choices } = model;
  const flip = (set: Set<string>) => () => {
    toggle(set, node.id);
    model.rearrange();
  };
  const isCounter = node.unit !== undefined;
  const owners = model.tree.path(node).slice(model.tree.processes > 1 ? 0 : 1, -1);
  const detail = isCounter
    ? `peak ${valueText(node.high!, node.unit)}`
    : line.pinned
      ? owners.map(({ title }) => title).join(' · ')
      : (node.detail ?? (line.folded && node.rows > 3 ? `${node.rows} rows` : undefined));
  const about = () => (
    <>
      <b>{node.title}</b>
      {node.detail && <p>{node.detail}</p>}
      {node.events > 0 && <p>{counted(node.events, isCounter ? 'sample' : 'event')}</p>}
      {isCounter && <p>The top of the track is {valueText(topOf(node), node.unit)}</p>}
    </>
  );
  const Title = line.foldable ? 'button' : 'span';
  // The name of a deep track stays in sight.
  const hidden = line.pinned ? 0 : model.lines.pinnedHeight - model.topOf(line);
  return (
    <div
      class={`tl-name ${node.rows ? 'track' : 'group'} ${line.strips.length ? '' : 'open'}`}
      data-node={node.id}
      data-level={line.pinned ? undefined : node.level}
      style={{
        top: `${model.topOf(line)}px`,
        height: `${line.height}px`,
        paddingTop: `${Math.max(0, Math.min(hidden, line.height - 34))}px`,
      }}
    >
      <Title
        class="tl-title"
        aria-expanded={line.foldable ? !line.folded : undefined}
        onClick={line.foldable ? flip(choices.toggled) : undefined}
        {...tip(about)}
      >
        <Icon name="fold" />
        <span class="cut">{node.title}</span>
        <small class="cut">{detail}</small>
      </Title>
      <button
        class="tl-pin"
        aria-label={`Pin ${node.title}`}
        aria-pressed={choices.pinned.has(node.id)}
        onClick={flip(choices.pinned)}
      >
        <Icon name="pin" />
      </button>
    </div>
  );
}

/** Thin lines have room for only every few names. */
function ThinName({ model, line }: { model: Model; line: Line }) {
  const open = () => {
    toggle(model.choices.toggled, line.node.id);
    model.rearrange();
  };
  return (
    <button
      class="tl-thin"
      aria-label={line.node.title}
      style={{ top: `${model.topOf(line)}px`, height: `${line.height}px` }}
      onClick={open}
      {...tip(line.node.title)}
    >
      {line.top % (4 * THIN_LINE) < THIN_LINE && <span>{line.node.title}</span>}
    </button>
  );
}

export function Names({ model }: { model: Model }) {
  const { pinned, pinnedHeight } = model.lines;
  const name = (line: Line) => {
    const Shown = line.height === THIN_LINE ? ThinName : Name;
    return <Shown key={line.node.id} model={model} line={line} />;
  };
  return (
    <div class="tl-names">
      {pinned.length > 0 && (
        <div class="tl-pinned" style={{ height: `${pinnedHeight}px` }}>
          {pinned.map(name)}
        </div>
      )}
      {model.visible().slice(pinned.length).map(name)}
    </div>
  );
}
