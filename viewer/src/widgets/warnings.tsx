import type { Warning } from '../data/warning';
import { Notice } from './blocks';

const SHOWN_AT_ONCE = 3;

const sentence = ({ message, incomplete }: Warning) =>
  incomplete
    ? 'Data is missing: ' + message
    : message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

/** Those about missing data come first. */
export function Warnings({ warnings }: { warnings: Warning[] | undefined }) {
  if (!warnings?.length) return null;
  const notices = warnings
    .toSorted((a, b) => Number(b.incomplete) - Number(a.incomplete))
    .map((warning) => <Notice text={sentence(warning)} />);
  return (
    <div class="warnings">
      {notices.splice(0, SHOWN_AT_ONCE)}
      {notices.length > 0 && (
        <details>
          <summary>{notices.length} more</summary>
          <div class="warnings">{notices}</div>
        </details>
      )}
    </div>
  );
}
