import type { Event, History, Message, Output, Turn } from "../../api/schema";

export const isRunning = (turn: Turn) => turn.status === "running";
const isOpen = (turn: Turn) => ["waiting", "queued", "running"].includes(turn.status);

/** Keeps, of each resource, the version with the highest cursor: pages and events overtake each other. */
class Latest<T extends { id: string }> {
  readonly #versions = new Map<string, { cursor: number; value: T }>();

  put(value: T, cursor: number) {
    if (cursor >= (this.#versions.get(value.id)?.cursor ?? 0)) this.#versions.set(value.id, { cursor, value });
  }

  has = (id: string) => this.#versions.has(id);
  all = () => Array.from(this.#versions.values(), (version) => version.value);
}

export interface Entry {
  message: Message;
  /** The turns that are shown below it: under their last reply, or while they have none, under what asked for them. */
  turns: Turn[];
}

/** What is known of a conversation, or of one of its threads. */
export class Timeline {
  readonly #messages = new Latest<Message>();
  readonly #turns = new Latest<Turn>();
  readonly #output = new Map<string, Map<number, Output>>();
  /** Whether there are messages beyond either end of what has been loaded. */
  older = false;
  newer = false;
  #entries: Entry[] | undefined;

  constructor(
    readonly conversation: string,
    readonly thread?: string,
  ) {}

  add({ messages, cursor }: Pick<History, "messages" | "cursor">): void {
    this.#entries = undefined;
    for (const message of messages) {
      this.#messages.put(message, cursor);
      for (const turn of message.turns ?? []) this.#turns.put(turn, cursor);
    }
  }

  addOutput(output: Output): void {
    const known = this.#output.get(output.turn) ?? new Map<number, Output>();
    this.#output.set(output.turn, known.set(output.cursor, output));
  }

  /** Returns whether the event concerns this conversation. */
  apply({ message, turn, output, cursor = 0 }: Event): boolean {
    if ((message ?? turn ?? output)?.conversation !== this.conversation) return false;
    if (message && this.#joins(message)) this.add({ messages: [message], cursor });
    if (output) this.addOutput(output);
    if (turn) {
      this.#entries = undefined;
      this.#turns.put(turn, cursor);
      if (!isOpen(turn)) this.#output.delete(turn.id);
    }
    return true;
  }

  // One from beyond the loaded range would stand next to messages that are not its neighbours.
  #joins(message: Message): boolean {
    if (this.#messages.has(message.id) || message.id === this.thread) return true;
    const { first, last } = this.range();
    return !(this.older && message.seq < first) && !(this.newer && message.seq > last);
  }

  range(): { first: number; last: number } {
    const all = this.#messages
      .all()
      .filter(({ id }) => id !== this.thread)
      .map(({ seq }) => seq);
    return { first: all.reduce((a, b) => Math.min(a, b), Infinity), last: all.reduce((a, b) => Math.max(a, b), 0) };
  }

  entries(): Entry[] {
    if (this.#entries) return this.#entries;
    const shown = (message: Message) => message.thread === this.thread || message.id === this.thread;
    const all = this.#messages.all();
    // A reply brings no event for the message that it answers.
    const threads = Map.groupBy(all, (message) => message.thread);
    const counted = (message: Message) => ({
      ...message,
      replies: Math.max(message.replies ?? 0, threads.get(message.id)?.length ?? 0),
    });
    const entries = all
      .filter(shown)
      .sort((a, b) => a.seq - b.seq)
      .map((message): Entry => ({ message: counted(message), turns: [] }));
    const byId = new Map(entries.map((entry) => [entry.message.id, entry]));
    const lastReply = new Map(entries.map((entry) => [entry.message.turn, entry]));
    // The turns of a thread's first message answer outside the thread.
    byId.delete(this.thread ?? "");
    lastReply.delete(all.find(({ id }) => id === this.thread)?.turn);
    for (const turn of this.#turns.all()) (lastReply.get(turn.id) ?? byId.get(turn.message))?.turns.push(turn);
    return (this.#entries = entries);
  }

  running(): Turn[] {
    return this.entries()
      .flatMap((entry) => entry.turns)
      .filter(isRunning);
  }

  outputOf(turn: string): Output[] {
    return Array.from(this.#output.get(turn)?.values() ?? []).sort((a, b) => a.cursor - b.cursor);
  }

  repliesOf(turn: string): string[] {
    return this.entries()
      .filter((entry) => entry.message.turn === turn)
      .map((entry) => entry.message.text);
  }
}
