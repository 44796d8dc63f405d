// The lines that the tree of tracks takes on the screen, given what is folded, pinned and filtered.
import { type Node, stripOf } from './data/answers';

export const ROW = 19;
export const THIN_LINE = 5;

export interface Line {
  node: Node;
  top: number;
  height: number;
  /** The height of its boxes. */
  box: number;
  folded: boolean;
  foldable: boolean;
  pinned: boolean;
  /** What it draws, from top to bottom. */
  strips: string[];
}

export interface Choices {
  /** Nodes that are folded though they usually are not, or the other way round. */
  toggled: Set<string>;
  pinned: Set<string>;
  filter: string;
  critical: boolean;
  launches: boolean;
  messages: boolean;
  /** Folded processes are thin. */
  compact: boolean;
}

const MOST_OPEN_PROCESSES = 4;
const MOST_OPEN_THREADS = 4;
const MOST_OPEN_ROWS = 24;

export class Tree {
  readonly byId = new Map<string, Node>();
  readonly parents = new Map<Node, Node>();
  /** The profiler's track of each process. */
  readonly profilers = new Map<Node, Node>();
  readonly processes: number;
  private usuallyFolded = new Set<Node>();

  constructor(readonly nodes: Node[]) {
    this.processes = nodes.filter(({ level, id }) => level === 0 && id !== 'p').length;
    const path: Node[] = [];
    let threads = 0;
    for (const node of nodes) {
      this.byId.set(node.id, node);
      path[node.level] = node;
      if (node.level > 0) this.parents.set(node, path[node.level - 1]);
      if (node.kind === 'profiler') this.profilers.set(path[0], node);
      threads = node.level === 0 ? 0 : threads + Number(node.kind === 'thread');
      if (
        (node.level === 0 && this.processes > MOST_OPEN_PROCESSES) ||
        (node.kind === 'thread' && threads > MOST_OPEN_THREADS) ||
        (node.kind === 'profiler' && node.rows > 1) ||
        node.rows > MOST_OPEN_ROWS
      ) {
        this.usuallyFolded.add(node);
      }
    }
  }

  /** From its process down to itself. */
  path(node: Node): Node[] {
    const parent = this.parents.get(node);
    return parent ? [...this.path(parent), node] : [node];
  }

  isFolded(node: Node, { toggled }: Choices): boolean {
    return node.rows !== 1 && this.usuallyFolded.has(node) !== toggled.has(node.id);
  }

  /** Those whose names hold any of the filter's parts, with all that is above and below them. */
  private passing(filter: string): Set<Node> | undefined {
    const parts = filter
      .toLowerCase()
      .split(',')
      .map((part) => part.trim())
      .filter(Boolean);
    if (!parts.length) return undefined;
    const passing = new Set<Node>();
    const holds = (text: string, part: string) =>
      /\d$/.test(part) ? `${text} `.includes(`${part} `) : text.includes(part);
    const named = new Set(
      this.nodes.filter(({ title, detail }) =>
        parts.some((part) => holds(`${title} ${detail ?? ''}`.toLowerCase(), part)),
      ),
    );
    for (const node of this.nodes) {
      const path = this.path(node);
      if (path.some((each) => named.has(each))) for (const each of path) passing.add(each);
    }
    return passing;
  }

  lay(choices: Choices): Lines {
    const stack = (nodes: Node[], pinned: boolean) => {
      let top = 0;
      return nodes.map((node): Line => {
        const folded = this.isFolded(node, choices) || (pinned && node.rows === 0);
        const strips = folded ? [node.id] : Array.from({ length: node.rows }, (_, row) => stripOf(node.id, row));
        const isThin = choices.compact && folded && node.level === 0 && !pinned;
        const height = isThin
          ? THIN_LINE
          : node.unit !== undefined
            ? 34
            : node.level === 0 && !folded
              ? 28
              : Math.max(1, strips.length) * ROW + 5;
        top += height;
        const foldable = node.rows > 1 || (node.rows === 0 && !pinned);
        return { node, top: top - height, height, box: Math.min(ROW, height) - 1, folded, foldable, pinned, strips };
      });
    };
    const passing = this.passing(choices.filter);
    const isOn = (node: Node) => node.kind !== 'path' || choices.critical;
    let hiddenBelow = Infinity;
    const shown = this.nodes.filter((node) => {
      if (node.level > hiddenBelow || !isOn(node) || (passing && !passing.has(node))) return false;
      hiddenBelow = this.isFolded(node, choices) ? node.level : Infinity;
      return node.rows === 0 || !choices.pinned.has(node.id);
    });
    const pinned = [...choices.pinned].flatMap((id) => this.byId.get(id) ?? []).filter(isOn);
    return new Lines(this, stack(pinned, true), stack(shown, false));
  }
}

const heightOf = (lines: Line[]) => (lines.length ? lines.at(-1)!.top + lines.at(-1)!.height : 0);

export class Lines {
  readonly pinnedHeight: number;
  readonly height: number;
  private byNode: Map<Node, Line>;

  constructor(
    private tree: Tree,
    readonly pinned: Line[],
    readonly scrolling: Line[],
  ) {
    this.pinnedHeight = heightOf(pinned) + (pinned.length ? 3 : 0);
    this.height = this.pinnedHeight + heightOf(scrolling);
    this.byNode = new Map([...scrolling, ...pinned].map((line) => [line.node, line]));
  }

  /** The scrolling lines that touch that part of their own height. */
  between(top: number, bottom: number): Line[] {
    const { scrolling } = this;
    const first = firstIndex(scrolling.length, (i) => scrolling[i].top + scrolling[i].height > top);
    return scrolling.slice(
      first,
      firstIndex(scrolling.length, (i) => scrolling[i].top >= bottom),
    );
  }

  /** The line that shows a track: its own, or that of the folded group around it. */
  showing(id: string): Line | undefined {
    const node = this.tree.byId.get(id);
    for (let each = node; each; each = this.tree.parents.get(each)) {
      const line = this.byNode.get(each);
      if (line) return each === node || line.folded ? line : undefined;
    }
    return undefined;
  }
}

/** The least number below `count` from which `holds` is true, or else `count`. */
export function firstIndex(count: number, holds: (index: number) => boolean): number {
  let low = 0;
  for (let high = count; low < high;) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}
