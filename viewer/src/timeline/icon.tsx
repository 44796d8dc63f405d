const PATHS = {
  fold: 'M6 4l4 4-4 4',
  pin: 'M6 2.5h4M6.5 2.5v4L4.5 9.5h7l-2-3v-4M8 9.5v4',
  before: 'M4 10l4-4 4 4',
  after: 'M4 6l4 4 4-4',
  close: 'M4 4l8 8M12 4l-8 8',
  in: 'M3.5 8h9M8 3.5v9',
  out: 'M3.5 8h9',
  whole: 'M2.5 4v8M13.5 4v8M5 8h6M6.5 6.2L4.7 8l1.8 1.8M9.5 6.2L11.3 8l-1.8 1.8',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="tl-icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
