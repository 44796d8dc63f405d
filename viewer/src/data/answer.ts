// Asking a route from a component.
import { useEffect, useState } from 'preact/hooks';
import { useReport } from '../shell/address';
import { type Parameters, queryOf, source } from './source';

/** Neither, while it is on its way. */
export interface Answer<T> {
  value?: T;
  error?: string;
}

const REMEMBERED = 200;
const arrived = new Map<string, unknown>();

/** Asks about the shown report, unless `parameters` name another. Asks nothing while `route` is null. */
export function useAnswer<T>(route: string | null, parameters: Parameters = {}): Answer<T> {
  const all = { report: useReport(), ...parameters };
  const key = route === null ? '' : `${route}?${queryOf(all)}`;
  const [last, setLast] = useState<Answer<T> & { key?: string }>({});
  useEffect(() => {
    if (route === null || arrived.has(key)) return;
    const asking = new AbortController();
    source.ask<T>(route, all, asking.signal).then(
      (value) => {
        if (arrived.size >= REMEMBERED) arrived.delete(arrived.keys().next().value!);
        arrived.set(key, value);
        setLast({ key, value });
      },
      (error: Error) => asking.signal.aborted || setLast({ key, error: error.message }),
    );
    return () => asking.abort();
  }, [key]);
  if (arrived.has(key)) return { value: arrived.get(key) as T };
  return last.key === key ? last : {};
}
