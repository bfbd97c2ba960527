import {
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { classes } from "./Button";
import "./long-list.css";

interface LongListProps<T> {
  label: string;
  items: readonly T[];
  /** A guess at an item's height, in pixels. Those in view are measured. */
  height: (item: T) => number;
  keyOf?: (item: T) => string | number;
  class?: string;
  /** Scrolls to an item whenever it is a new object. */
  target?: { index: number; align?: "start" | "center" | "auto" };
  /** Called when the last items come into view. */
  onEnd?: () => unknown;
  /** Told of the first item in view. */
  onTop?: (index: number) => void;
  children: (item: T, index: number) => ComponentChildren;
}

/** A scrolling list that has in the document only the items near its view. */
export function LongList<T>({
  label,
  items,
  height,
  keyOf,
  target,
  onEnd,
  onTop,
  children,
  class: more,
}: LongListProps<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const [, redraw] = useReducer<number, unknown>((n) => n + 1, 0);
  // The virtualizer lays every item out again whenever this function is a new one.
  const keys = useRef({ items, of: (i: number) => keyOf?.(items[i] as T) ?? i });
  if (keys.current.items !== items) keys.current = { items, of: (i) => keyOf?.(items[i] as T) ?? i };
  const options: VirtualizerOptions<HTMLDivElement, HTMLDivElement> = {
    count: items.length,
    overscan: 20,
    getScrollElement: () => scroller.current,
    getItemKey: keys.current.of,
    estimateSize: (i) => height(items[i] as T),
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
    onChange: redraw,
  };
  const [list] = useState(() => new Virtualizer(options));
  list.setOptions(options);
  useLayoutEffect(() => list._didMount(), [list]);
  useLayoutEffect(() => list._willUpdate());
  useEffect(() => {
    if (target) list.scrollToIndex(target.index, { align: target.align ?? "start" });
  }, [list, target]);

  const shown = list.getVirtualItems();
  const atEnd = shown.at(-1)?.index === items.length - 1;
  const top = list.range?.startIndex ?? 0;
  const latest = useRef({ onEnd, onTop });
  latest.current = { onEnd, onTop };
  useEffect(() => {
    if (atEnd) latest.current.onEnd?.();
  }, [atEnd, items.length]);
  useEffect(() => latest.current.onTop?.(top), [top]);

  return (
    <div ref={scroller} class={classes("long-list", more)} role="region" aria-label={label} tabIndex={0}>
      <div style={{ height: `${list.getTotalSize()}px`, paddingTop: `${shown[0]?.start ?? 0}px` }}>
        {shown.map(({ key, index }) => (
          <div key={String(key)} data-index={index} ref={list.measureElement}>
            {children(items[index] as T, index)}
          </div>
        ))}
      </div>
    </div>
  );
}
