// The address holds the view, as in #/kernel?report=1&class=3, so that links and the back button work.
import { useLayoutEffect, useState } from 'preact/hooks';
import { type Parameters, queryOf } from '../data/source';

export interface Address {
  page: string;
  parameters: Record<string, string | undefined>;
}

function parse(): Address {
  const [, page, query] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash)!;
  return { page: page || 'overview', parameters: Object.fromEntries(new URLSearchParams(query)) };
}

let current = parse();
const listeners = new Set<(address: Address) => void>();

function announce() {
  current = parse();
  for (const listener of listeners) listener(current);
}
addEventListener('hashchange', announce);

export const address = (): Address => current;

export function useAddress(): Address {
  const [, redraw] = useState(current);
  useLayoutEffect(() => {
    listeners.add(redraw);
    return () => void listeners.delete(redraw);
  }, []);
  return current;
}

/** The number of the shown report. */
export const useReport = (): number => Number(useAddress().parameters.report ?? 0);

/**
 * An `href` to a page, of the shown report unless `parameters` name another. Links between pages use:
 *   timeline: from, to (nanoseconds), search (a name), critical=1
 *   kernel: name, class        source: name, file, line
 */
export function link(page: string, parameters: Parameters = {}): string {
  const query = queryOf({ report: current.parameters.report, ...parameters });
  return `#/${page}${query && '?'}${query}`;
}

/** An `href` to this view with some parameters changed; undefined removes one. */
export const changed = (parameters: Parameters): string => link(current.page, { ...current.parameters, ...parameters });

/** `replace` is for changes too small for the back button. Browsers allow only a few of those a second. */
export function go(href: string, how: 'push' | 'replace' = 'push'): void {
  // A late change to this view must not undo a move to another page, whose event is still to come.
  if (href === location.hash || parse().page !== current.page) return;
  history[`${how}State`](null, '', href);
  announce();
}
