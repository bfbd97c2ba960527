import { createParser } from "eventsource-parser";
import { Emitter, Store } from "../ui/store";
import type { Api } from "./client";
import { Problem } from "./problem";
import type { Event } from "./schema";

// The server sends a comment every 15 s.
const silenceLimit = 40_000;
const longestPause = 10_000;
const answerLimit = 15_000;

/** Reads server-sent events until the stream ends, and fails if it falls silent. */
export async function readEvents(response: Response, onData: (data: string) => void): Promise<void> {
  const parser = createParser({ onEvent: (event) => onData(event.data) });
  const silence = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  function heard(text: string) {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), silenceLimit);
    parser.feed(text);
  }
  heard("");
  await response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: heard }), silence)
    .finally(() => clearTimeout(timer));
}

type Admit = (listen: () => Promise<void>, signal: AbortSignal) => Promise<unknown>;

/**
 * Over HTTP/1.1 a browser keeps six connections to a server for all its tabs, and a stream takes one for good.
 * So of the tabs that are out of sight only one listens. The others catch up when they are shown.
 */
export const oneHiddenTab: Admit = (listen, signal) =>
  document.hidden && "locks" in navigator ? navigator.locks.request("events", { signal }, listen) : listen();

/** A workspace's event stream, which reconnects and goes on from its cursor. */
export class Events extends Emitter<Event> {
  /** Why there is no connection, once an attempt to make one has failed. */
  readonly failure = new Store<Error | undefined>(undefined);
  #cursor: number | undefined;
  #attempt = new AbortController();

  constructor(
    private readonly api: Pick<Api, "raw">,
    /** Decides when a connection may be made, and calls listen then. */
    private readonly admit: Admit = (listen) => listen(),
  ) {
    super();
  }

  /** Drops the connection, or the pause before the next, and connects at once. */
  readonly reconnect = () => this.#attempt.abort();

  async follow(stop: AbortSignal): Promise<void> {
    stop.addEventListener("abort", this.reconnect);
    for (let failures = 0; !stop.aborted;) {
      const { signal } = (this.#attempt = new AbortController());
      try {
        await this.admit(() => this.#listen(signal), signal);
        failures = 0;
      } catch (error) {
        failures++;
        if (!signal.aborted) this.failure.set(error as Error);
        // A server that was restored from a backup has not come as far as our cursor.
        if (error instanceof Problem && error.status === 400) this.#cursor = undefined;
      }
      await pause(Math.min(250 * 2 ** failures, longestPause) * (0.5 + Math.random() / 2), signal);
    }
  }

  async #listen(signal: AbortSignal) {
    const after = this.#cursor === undefined ? "" : `?after=${this.#cursor}`;
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(Problem.unanswered()), answerLimit);
    const response = await this.api
      .raw(`/events${after}`, {
        signal: AbortSignal.any([signal, late.signal]),
        cache: "no-store",
        headers: { "AgentTeam-Origin": "background" },
      })
      .finally(() => clearTimeout(timer));
    this.failure.set(undefined);
    await readEvents(response, (data) => this.#take(JSON.parse(data) as Event)).catch(() => {});
  }

  #take(event: Event) {
    this.#cursor = event.cursor ?? (event.type === "ready" ? 0 : this.#cursor);
    this.emit(event);
  }
}

function pause(milliseconds: number, signal: AbortSignal): Promise<unknown> {
  return new Promise((resolve) => {
    setTimeout(resolve, signal.aborted ? 0 : milliseconds);
    signal.addEventListener("abort", resolve);
  });
}
