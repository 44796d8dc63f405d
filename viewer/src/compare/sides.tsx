// The address names each side, `before` and `after`, by a list of reports' numbers: repeated runs.
import { session } from '../data/session';
import { source } from '../data/source';
import { changed, go, useAddress } from '../shell/address';

interface Side {
  value: string;
  title: string;
}

/** Each folder of several reports; then each report. */
function choices(): Side[] {
  const folders = new Map<string, number[]>();
  session.reports.forEach(({ name }, i) => {
    const folder = name.slice(0, name.lastIndexOf('/') + 1);
    if (folder) folders.set(folder, [...(folders.get(folder) ?? []), i]);
  });
  const groups = [...folders].filter(([, runs]) => runs.length > 1 && source.live);
  return [
    ...groups.map(([folder, runs]) => ({ value: runs.join(), title: `${folder} (${runs.length} runs)` })),
    ...session.reports.map(({ name }, i) => ({ value: String(i), title: name })),
  ];
}

export function useSides() {
  const { parameters } = useAddress();
  const all = choices();
  const before = parameters.before ?? all[0].value;
  const isApart = ({ value }: Side) => !value.split(',').some((run) => before.split(',').includes(run));
  return { before, after: parameters.after ?? (all.find(isApart) ?? all[1]).value };
}

export function SideChoice() {
  const sides = useSides();
  const offered = (wanted: Partial<typeof sides>) => source.has('diff', { ...sides, ...wanted });
  const choice = (side: 'before' | 'after', label: string) => (
    <label>
      <span class="muted">{label}</span>
      <select value={sides[side]} onChange={(event) => go(changed({ ...sides, [side]: event.currentTarget.value }))}>
        {choices().map(({ value, title }) => offered({ [side]: value }) && <option value={value}>{title}</option>)}
      </select>
    </label>
  );
  const swapped = { before: sides.after, after: sides.before };
  return (
    <>
      {choice('before', 'Baseline')}
      {offered(swapped) && (
        <button class="button" aria-label="Swap the sides" onClick={() => go(changed(swapped))}>
          ⇄
        </button>
      )}
      {choice('after', 'New')}
    </>
  );
}
