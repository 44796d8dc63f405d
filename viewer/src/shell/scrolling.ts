// The window never scrolls, so the browser neither sends it the keys nor restores its place.
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import { isShortcut } from './keys';

const SCROLL_KEYS = ['PageUp', 'PageDown', 'Home', 'End', ' ', 'ArrowUp', 'ArrowDown'];
const USER_EVENTS = ['wheel', 'keydown', 'pointerdown'];

/** A page that scrolls a part of <main> marks that part with data-scrolls. */
const pane = () => document.querySelector<HTMLElement>('[data-scrolls]') ?? document.querySelector('main');

function giveKeysToPane(event: KeyboardEvent): void {
  const idle = (event.target as Element).matches('body, main, .bar a');
  if (idle && isShortcut(event) && SCROLL_KEYS.includes(event.key)) pane()?.focus({ preventScroll: true });
}

/** Holds the place while the page fills, unless the user moves first. Gives a function that stops it. */
function restore(top: number): () => void {
  const holding = new AbortController();
  const stop = () => holding.abort();
  for (const name of USER_EVENTS) addEventListener(name, stop, { signal: holding.signal });
  const hold = () => {
    if (holding.signal.aborted) return;
    pane()!.scrollTop = top;
    if (document.querySelector('[aria-busy=true]')) requestAnimationFrame(hold);
    else stop();
  };
  requestAnimationFrame(hold);
  return stop;
}

/** <main> is made afresh for each `view`; `href` is the whole address. */
export function useScrolling(view: string, href: string): void {
  const places = useRef(new Map<string, number>()).current;
  const drawn = useRef({ view, href });
  // The page that is being left is still in the document.
  if (drawn.current.view !== view) places.set(drawn.current.href, pane()?.scrollTop ?? 0);
  drawn.current = { view, href };

  useLayoutEffect(() => {
    const top = places.get(href);
    return top ? restore(top) : undefined;
  }, [view]);
  useEffect(() => {
    addEventListener('keydown', giveKeysToPane);
    return () => removeEventListener('keydown', giveKeysToPane);
  }, []);
}
