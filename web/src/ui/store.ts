import { useLayoutEffect, useMemo, useReducer } from "preact/hooks";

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

/** Tells of each key that is saved in this tab. The browser tells only the others. */
const savings = new Emitter<string>();

/** State that outlasts a reload, and is the same in all tabs; undefined forgets it. */
export function useSaved<T>(key: string): [T | undefined, (update: Update<T>) => void] {
  const store = useMemo(() => new Store(saved<T>(key)), [key]);
  useLayoutEffect(() => {
    const read = (changed: string | null) => (changed ?? key) === key && store.set(saved<T>(key));
    const life = new AbortController();
    addEventListener("storage", (event) => read(event.key), life);
    life.signal.addEventListener("abort", savings.subscribe(read));
    return () => life.abort();
  }, [key, store]);
  return [useStore(store), (update) => save(key, update(saved<T>(key)))];
}

export function saved<T>(key: string): T | undefined {
  return (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? undefined;
}

export function save(key: string, value: unknown): void {
  if (value === undefined) localStorage.removeItem(key);
  else localStorage.setItem(key, JSON.stringify(value));
  savings.emit(key);
}

/** Returns a function that does the work at once, and once more in the next frame for all calls until then. */
export function perFrame(work: () => void): () => void {
  let calls = 0;
  return function call() {
    if (calls++ > 0) return;
    work();
    requestAnimationFrame(() => {
      const missed = calls > 1;
      calls = 0;
      if (missed) call();
    });
  };
}
