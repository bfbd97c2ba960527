import { useLayoutEffect, useReducer, useState } from "preact/hooks";

/** Calls its listeners with each value that it is given. */
export class Emitter<T = void> {
  readonly #listeners = new Set<(value: T) => void>();

  readonly subscribe = (listener: (value: T) => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  emit(value: T): void {
    for (const listener of Array.from(this.#listeners)) listener(value);
  }
}

/** A value outside any component. */
export class Store<T> extends Emitter<T> {
  constructor(public value: T) {
    super();
  }

  set(value: T): void {
    if (value !== this.value) this.emit((this.value = value));
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, redraw] = useReducer<number, unknown>((n) => n + 1, 0);
  useLayoutEffect(() => store.subscribe(redraw), [store]);
  return store.value;
}

type Update<T> = (now: T | undefined) => T | undefined;

/** State that outlasts a reload; undefined forgets it. The key must not change while it is mounted. */
export function useSaved<T>(key: string): [T | undefined, (update: Update<T>) => void] {
  const [value, setValue] = useState(() => saved<T>(key));
  function change(update: Update<T>) {
    const next = update(saved<T>(key));
    setValue(next);
    save(key, next);
  }
  return [value, change];
}

export function saved<T>(key: string): T | undefined {
  return (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? undefined;
}

export function save(key: string, value: unknown): void {
  if (value === undefined) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
}
