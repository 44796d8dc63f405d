// The one tooltip.
import { type ComponentChildren, render } from 'preact';

const box = document.body.appendChild(document.createElement('div'));
box.className = 'tip';
box.role = 'tooltip';
box.hidden = true;

/** Beside a point of the window. In `content`, <b> is a heading and <p> a line. */
export function showTip(x: number, y: number, content: ComponentChildren): void {
  render(<>{content}</>, box);
  box.hidden = false;
  const left = Math.max(8, Math.min(x + 14, innerWidth - box.offsetWidth - 8));
  const top = y + 18 + box.offsetHeight > innerHeight ? Math.max(8, y - box.offsetHeight - 10) : y + 18;
  box.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
}

export function hideTip(): void {
  box.hidden = true;
}
for (const event of ['scroll', 'hashchange', 'pointerdown', 'keydown']) addEventListener(event, hideTip, true);

/** Properties that make an element explain itself on hover and on focus: <b {...tip('why')}>. */
export function tip(content: ComponentChildren | (() => ComponentChildren)) {
  if (!content) return {};
  const made = () => (typeof content === 'function' ? content() : content);
  return {
    onPointerMove(event: PointerEvent) {
      event.stopPropagation();
      showTip(event.clientX, event.clientY, made());
    },
    onPointerLeave: hideTip,
    onFocus(event: FocusEvent) {
      const target = event.currentTarget as Element;
      const { left, bottom } = target.getBoundingClientRect();
      if (target.matches(':focus-visible')) showTip(left, bottom - 12, made());
    },
    onBlur: hideTip,
  };
}
