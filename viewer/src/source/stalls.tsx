// Samples by the reason for which warps were not running.
import * as format from '../format';
import { tip } from '../widgets';
import type { Reason, Stalls } from './answers';

const COLOURS = ['series-5', 'series-0', 'series-1', 'series-2', 'series-3', 'series-4'];

export type Coloured = Reason & { colour: string };

/** The kernel's commonest first, and only those have a colour. */
export const coloured = (reasons: Reason[]): Coloured[] =>
  reasons
    .toSorted((a, b) => b.samples - a.samples)
    .map((reason, i) => ({ ...reason, colour: `var(--${COLOURS[i] ?? 'neutral'})` }));

interface Props {
  reasons: Coloured[];
  stalls: Stalls;
  /** The samples of a full bar. */
  full: number;
}

export function HeatBar({ reasons, stalls, full }: Props) {
  return (
    <span class="heat">
      {reasons.map(
        ({ name, colour }) =>
          !!stalls[name] && <i style={{ width: `${(100 * stalls[name]) / full}%`, background: colour }} />,
      )}
    </span>
  );
}

export const ranked = (reasons: Coloured[], stalls: Stalls): Coloured[] =>
  reasons.filter(({ name }) => stalls[name]).sort((a, b) => stalls[b.name]! - stalls[a.name]!);

export function Breakdown({ reasons, stalls, full }: Props) {
  return (
    <div class="breakdown">
      {ranked(reasons, stalls).map(({ name, label, meaning, colour }) => (
        <div
          tabIndex={0}
          {...tip(
            <>
              <b>
                {name}: {format.counted(stalls[name]!, 'sample')}
              </b>
              <p>{meaning}.</p>
            </>,
          )}
        >
          <span class="cut">{label}</span>
          <span class="heat">
            <i style={{ width: `${(100 * stalls[name]!) / full}%`, background: colour }} />
          </span>
          <span class="number">{format.share(stalls[name]! / full)}</span>
        </div>
      ))}
    </div>
  );
}
