// Keeps the view in the address, and follows the address when a link or the back button changes it.
import { useLayoutEffect, useMemo } from 'preact/hooks';
import type { Parameters } from '../data/source';
import { address, type Address, go, link, useAddress } from '../shell/address';
import type { Model } from './model';

const QUIET_MS = 150;

function parametersOf({ camera, choices, chosen, region, scroll, search }: Model): Parameters {
  const zoomed = camera.goal !== camera.widest;
  return {
    from: zoomed ? Math.round(camera.goal.from) : undefined,
    to: zoomed ? Math.round(camera.goal.to) : undefined,
    top: scroll || undefined,
    search: search || undefined,
    tracks: choices.filter || undefined,
    critical: choices.critical ? 1 : undefined,
    launches: choices.launches ? undefined : 0,
    messages: choices.messages ? undefined : 0,
    compact: choices.compact ? 1 : undefined,
    pin: [...choices.pinned].join('_') || undefined,
    toggle: [...choices.toggled].join('_') || undefined,
    event: chosen?.id,
    select: region && [Math.round(region.from), Math.round(region.to), ...region.tracks].join('_'),
  };
}

function follow(model: Model, given: Address['parameters'], how: 'smoothly' | 'at once'): void {
  const list = (text?: string) => text?.split('_').filter(Boolean) ?? [];
  const number = (text: string | undefined, usual: number) => (text && isFinite(Number(text)) ? Number(text) : usual);
  const { camera, events } = model;
  camera.show({ from: number(given.from, camera.widest.from), to: number(given.to, camera.widest.to) }, how);
  model.choices = {
    toggled: new Set(list(given.toggle)),
    pinned: new Set(list(given.pin)),
    filter: given.tracks ?? '',
    critical: given.critical === '1',
    compact: given.compact === '1',
    launches: given.launches !== '0',
    messages: given.messages !== '0',
  };
  model.setSearch(given.search ?? '');
  model.rearrange();
  model.scroll = number(given.top, 0);

  model.clear();
  const [from, to, ...tracks] = list(given.select);
  if (number(from, NaN) <= number(to, NaN)) model.region = { from: Number(from), to: Number(to), tracks };
  const { event = '' } = given;
  if (/^\d+\.\d+$/.test(event)) void model.choose(model.whole().then(() => events.byId(event)));
}

export function useInAddress(model: Model): void {
  const current = useAddress();
  const state = useMemo(
    () => ({ known: undefined as Address | undefined, how: 'replace' as 'replace' | 'push' }),
    [model],
  );
  const write = () => {
    if (address() !== state.known) return;
    const href = link('timeline', parametersOf(model));
    if (href === location.hash) return;
    go(href, state.how);
    state.known = address();
    state.how = 'replace';
  };

  useLayoutEffect(() => {
    if (current === state.known || current.page !== 'timeline') return;
    follow(model, current.parameters, state.known ? 'smoothly' : 'at once');
    state.known = current;
    state.how = 'replace';
  }, [model, current]);

  model.beforeJump = () => {
    write();
    state.how = 'push';
  };

  const wanted = model.choosing > 0 ? undefined : link('timeline', parametersOf(model));
  useLayoutEffect(() => {
    const timer = wanted === undefined ? 0 : setTimeout(write, QUIET_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
}
