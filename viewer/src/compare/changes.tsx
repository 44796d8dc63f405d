// Rows of before, after and their difference, with a bar for it beside the noise.
import { useState } from 'preact/hooks';
import * as format from '../format';
import { quantity } from '../kernel/readings';
import { tip } from '../widgets';

export interface Change {
  title: string;
  /** Said on hover. */
  about?: string;
  remark?: string;
  href?: string;
  unit: string;
  verdict: string;
  before: number | null;
  after: number | null;
  difference: number | null;
  share: number | null;
  noise: number | null;
  noiseAssumed: boolean;
  /** For before and after: ~ if it is an estimate. */
  marks?: [string, string];
}

const FIRST_ROWS = 12;

export const toneOf = (verdict: string): string =>
  verdict === 'faster' ? 'better' : verdict === 'slower' ? 'worse' : verdict === 'same' ? 'muted' : '';

const amount = (size: number, unit: string) =>
  unit === 'share' ? `${(100 * size).toFixed(1)} pt` : quantity(size, unit);

export function relative({ share, unit }: Change): string {
  if (share === null || unit === 'share') return '';
  return share >= 1 ? `×${format.number(share + 1)}` : format.signed(share, format.share);
}

export const noiseText = ({ noise, noiseAssumed, unit }: Change): string =>
  noise === null ? '' : `${noiseAssumed ? '~' : ''}±${amount(noise, unit)}`;

/** Without `bars`, the rows have units of their own. */
export function Changes({ changes, bars }: { changes: Change[]; bars?: boolean }) {
  const [all, setAll] = useState(false);
  const widest = Math.max(1, ...changes.map(({ difference }) => Math.abs(difference ?? 0)));
  const half = (size: number) => `${50 * Math.min(1, Math.abs(size) / widest)}%`;
  const row = (change: Change) => {
    const { title, about, remark, href, unit, verdict, before, after, difference, noise, marks } = change;
    const value = (number: number | null, mark = '') => (number === null ? '–' : mark + quantity(number, unit));
    return (
      <tr>
        <td class="text name" {...tip(about)}>
          {href ? <a href={href}>{title}</a> : title} <span class="muted">{remark}</span>
        </td>
        <td class="number">{value(before, marks?.[0])}</td>
        <td class="number">{value(after, marks?.[1])}</td>
        <td class={`number ${toneOf(verdict)}`}>
          {difference === null ? '–' : difference === 0 ? '=' : format.signed(difference, (size) => amount(size, unit))}
        </td>
        <td class={`number ${toneOf(verdict)}`}>{difference !== 0 && relative(change)}</td>
        <td>
          {bars && (
            <span
              class="swing"
              {...tip(`The bar is the change; the band behind it is the noise, ${noiseText(change)}.`)}
            >
              <i class="noise" style={{ '--half': half(noise ?? 0) }} />
              <i
                class={toneOf(verdict)}
                style={{ [(difference ?? 0) < 0 ? 'right' : 'left']: '50%', width: half(difference ?? 0) }}
              />
            </span>
          )}
        </td>
        <td class="number muted">{noiseText(change)}</td>
        <td>{verdict !== 'same' && <span class={`badge ${toneOf(verdict)}`}>{verdict}</span>}</td>
      </tr>
    );
  };
  return (
    <>
      <div class="table-frame">
        <table class="data changes">
          <thead>
            <tr>
              <th />
              {['Baseline', 'New', 'Change', ''].map((heading) => (
                <th class="number">{heading}</th>
              ))}
              <th class="swings" />
              <th class="number">Noise</th>
              <th />
            </tr>
          </thead>
          <tbody>{(all ? changes : changes.slice(0, FIRST_ROWS)).map(row)}</tbody>
        </table>
      </div>
      {!all && changes.length > FIRST_ROWS && (
        <button class="more" onClick={() => setAll(true)}>
          Show {format.count(changes.length - FIRST_ROWS)} more
        </button>
      )}
    </>
  );
}
