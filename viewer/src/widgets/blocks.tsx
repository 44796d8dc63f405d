import type { ComponentChildren } from 'preact';
import type { Answer } from '../data/answer';
import { tip } from './tip';

interface CardProps {
  title: string;
  /** Shown on hover. */
  about?: string;
  /** At the right of the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, about, aside, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {about && (
          <span class="about" role="note" tabIndex={0} aria-label={about} {...tip(about)}>
            ?
          </span>
        )}
        <span class="spacer" />
        {aside}
      </header>
      {children}
    </section>
  );
}

/** A sentence of an analysis, with `this` as code. */
export function Prose({ text }: { text: string }) {
  return (
    <>
      {text
        .split(/`([^`]+)`/)
        .map((part, i) => (i % 2 ? <code class="inline">{part}</code> : part.replace(/(?<=\d) us\b/g, '\u00a0µs')))}
    </>
  );
}

export function Notes({ notes }: { notes: string[] | undefined }) {
  if (!notes?.length) return null;
  return (
    <div class="notes">
      {notes.map((note) => (
        <p>
          <Prose text={note} />
        </p>
      ))}
    </div>
  );
}

export function Notice({ text, role = 'status' }: { text: string; role?: 'status' | 'alert' }) {
  return (
    <p class="notice" role={role}>
      <Prose text={text} />
    </p>
  );
}

/** For a page without data: what is missing, and the command that records it. */
export function Empty({ title, command, children }: { title: string; command?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h1>{title}</h1>
      {children && <p>{children}</p>}
      {command && <pre tabIndex={0}>{command}</pre>}
    </div>
  );
}

interface LoadedProps<T> {
  answer: Answer<T>;
  /** Said during a long wait. */
  doing?: string;
  children: (value: T) => ComponentChildren;
}

/** Draws an answer once it is there, and until then a sign of waiting, or its error. */
export function Loaded<T>({ answer, doing, children }: LoadedProps<T>) {
  if (answer.error !== undefined) return <Notice role="alert" text={answer.error} />;
  if (answer.value === undefined)
    return (
      <div class="waiting" aria-busy="true" aria-label="Loading">
        {doing}
      </div>
    );
  return <>{children(answer.value)}</>;
}

export interface Tile {
  label: string;
  value: ComponentChildren;
  detail?: ComponentChildren;
  about?: string;
  href?: string;
}

/** A row of headline figures. */
export function Tiles({ tiles }: { tiles: Tile[] }) {
  return (
    <div class="tiles">
      {tiles.map(({ label, value, detail, about, href }) => (
        <a class="tile" href={href} tabIndex={0} data-label={label} {...tip(about)}>
          <span class="muted cut">{label}</span>
          <strong class="cut">{value}</strong>
          <small class="muted cut">{detail}</small>
        </a>
      ))}
    </div>
  );
}

interface SegmentedProps {
  label: string;
  /** Pairs of a value and its title. */
  options: [string, string][];
  value: string;
  onChange: (value: string) => void;
}

export function Segmented({ label, options, value, onChange }: SegmentedProps) {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {options.map(([option, title]) => (
        <button aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </div>
  );
}
