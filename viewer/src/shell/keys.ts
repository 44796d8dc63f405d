// Keys that work wherever the focus is, unless the user is typing.
import { useLayoutEffect, useRef } from 'preact/hooks';

export function isShortcut(event: KeyboardEvent): boolean {
  const typing = (event.target as Element).closest?.('input, textarea, select');
  return !typing && !event.ctrlKey && !event.metaKey && !event.altKey && !event.defaultPrevented;
}

/** By KeyboardEvent.key. The shell has the digits, `t` and `?`. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const pressed = (event: KeyboardEvent) => {
      const action = latest.current[event.key];
      if (!action || !isShortcut(event)) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', pressed);
    return () => removeEventListener('keydown', pressed);
  }, []);
}
