import { useLayoutEffect, useRef, useState } from 'preact/hooks';

/** The size of the element that gets `ref`, which must be there from the first drawing on. */
export function useSize<Target extends HTMLElement = HTMLDivElement>() {
  const ref = useRef<Target>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = ref.current!;
    const measure = () => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return { ref, ...size };
}
