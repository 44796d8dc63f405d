// Light and dark. The colours themselves are in theme.css.
import { useLayoutEffect, useState } from 'preact/hooks';

export type Theme = 'light' | 'dark';

const system = matchMedia('(prefers-color-scheme: dark)');
const listeners = new Set<(theme: Theme) => void>();
let chosen: string | null = null;
try {
  chosen = localStorage.getItem('warpglass-theme');
} catch {
  // A sandboxed frame has no storage.
}

const current = (): Theme => ((chosen ? chosen === 'dark' : system.matches) ? 'dark' : 'light');

function apply() {
  document.documentElement.dataset.theme = current();
  for (const listener of listeners) listener(current());
}
apply();
system.addEventListener('change', apply);

export function toggleTheme(): void {
  chosen = current() === 'dark' ? 'light' : 'dark';
  apply();
  try {
    localStorage.setItem('warpglass-theme', chosen);
  } catch {
    // The choice then lasts for this page only.
  }
}

/** A canvas must be drawn again when this changes. */
export function useTheme(): Theme {
  const [, redraw] = useState(current);
  useLayoutEffect(() => {
    listeners.add(redraw);
    return () => void listeners.delete(redraw);
  }, []);
  return current();
}

/** The value of a token of theme.css, for a canvas: token('text'). Slow, so keep it until the theme changes. */
export const token = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const SERIES = 8;

/** Which of the tokens series-0 to series-7, or fill-0 to fill-7, a name has on every page. */
export function seriesOf(name: string): number {
  let hash = 2166136261;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return (hash >>> 8) % SERIES;
}
