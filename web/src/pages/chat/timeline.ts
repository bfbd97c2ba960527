import type { Event, History, Message, Output, Turn } from "../../api/schema";
import { Emitter } from "../../ui/store";
import { Steps, type Step } from "./steps";

export const isRunning = (turn: Turn) => turn.status === "running";
const isOpen = (turn: Turn) => ["waiting", "queued", "running"].includes(turn.status);

/** Keeps, of each resource, the version with the highest cursor: pages and events overtake each other. */
class Latest<T extends { id: string }> {
  readonly #versions = new Map<string, { cursor: number; value: T }>();

  put(value: T, cursor: number) {
    if (cursor >= (this.#versions.get(value.id)?.cursor ?? 0)) this.#versions.set(value.id, { cursor, value });
  }

  get = (id: string) => this.#versions.get(id)?.value;
  all = () => Array.from(this.#versions.values(), (version) => version.value);
}

export interface Entry {
  message: Message;
  /** The turns that are shown below it: under their last reply, or while they have none, under what asked for them. */
  turns: Turn[];
  replies: number;
}

/** What is offered for a turn that has not completed depends on other turns, so its entry is never the same. */
const isSame = (a: Entry, b: Entry) =>
  a.message === b.message &&
  a.replies === b.replies &&
  a.turns.length === b.turns.length &&
  a.turns.every((turn, i) => turn === b.turns[i] && turn.status === "completed");

/** Which page was asked for: with neither, the newest. */
export interface Span {
  before?: number;
  after?: number;
}

/** A turn's output, which may come twice and out of order. */
interface Progress {
  outputs: Map<number, Output>;
  last: number;
  /** Grows with output that comes in order, and is made again after any other. */
  steps?: Steps;
}

/** What is known of a conversation, or of one of its threads. */
export class Timeline {
  readonly #messages = new Latest<Message>();
  readonly #turns = new Latest<Turn>();
  readonly #progress = new Map<string, Progress>();
  /** Tells of each turn that has more output. Nothing else has changed by then. */
  readonly progressed = new Emitter<string>();
  /** The seqs between which no message is missing. One from beyond them would stand next to strangers. */
  #loaded: { first: number; last: number } | undefined;
  #entries: Entry[] | undefined;
  readonly #given = new Map<string, Entry>();

  constructor(
    readonly conversation: string,
    readonly thread?: string,
  ) {}

  get loaded(): boolean {
    return this.#loaded !== undefined;
  }

  /** The page before what is loaded, if there is one. */
  get older(): Span | undefined {
    return this.#loaded?.first ? { before: this.#loaded.first } : undefined;
  }

  get newer(): Span | undefined {
    return this.#loaded && this.#loaded.last < Infinity ? { after: this.#loaded.last } : undefined;
  }

  addPage({ before, after }: Span, page: History): void {
    const [first, last] = [page.messages[0], page.messages.at(-1)];
    const now = this.#loaded;
    if (after !== undefined) {
      const end = page.more && last ? last.seq : Infinity;
      this.#loaded = { first: now?.first ?? (after && after + 1), last: Math.max(now?.last ?? 0, end) };
    } else {
      const start = page.more && first ? first.seq : 0;
      const joins =
        now && (before ? before >= now.first : !first || (start <= now.last && this.#messages.get(first.id)));
      if (joins) this.#loaded = { first: Math.min(now.first, start), last: before ? now.last : Infinity };
      else if (!before) this.#loaded = { first: start, last: Infinity };
    }
    this.add(page);
  }

  add({ messages, cursor }: Pick<History, "messages" | "cursor">): void {
    this.#entries = undefined;
    for (const message of messages) {
      this.#messages.put(message, cursor);
      for (const turn of message.turns ?? []) this.#turns.put(turn, cursor);
    }
  }

  addOutput(output: Output): void {
    const progress: Progress = this.#progress.get(output.turn) ?? { outputs: new Map(), last: -1 };
    if (progress.outputs.has(output.cursor)) return;
    this.#progress.set(output.turn, progress);
    progress.outputs.set(output.cursor, output);
    if (output.cursor > progress.last) progress.steps?.add(output);
    else progress.steps = undefined;
    progress.last = Math.max(progress.last, output.cursor);
    this.progressed.emit(output.turn);
  }

  /** Returns whether the entries have changed. */
  apply({ message, turn, output, cursor = 0 }: Event): boolean {
    if ((message ?? turn ?? output)?.conversation !== this.conversation) return false;
    if (message) this.add({ messages: [message], cursor });
    if (output) this.addOutput(output);
    if (turn) {
      this.#entries = undefined;
      this.#turns.put(turn, cursor);
      if (!isOpen(turn)) this.#progress.delete(turn.id);
    }
    return !output;
  }

  /** The seq of the newest message that is known. */
  newest(): number {
    return this.#messages.all().reduce((most, { seq }) => Math.max(most, seq), 0);
  }

  /** An entry that has not changed is the same object as before, so that it need not be drawn again. */
  entries(): Entry[] {
    if (this.#entries) return this.#entries;
    const { first = Infinity, last = 0 } = this.#loaded ?? {};
    const shown = ({ id, thread, seq }: Message) =>
      id === this.thread || (thread === this.thread && seq >= first && seq <= last);
    const all = this.#messages.all();
    // A reply brings no event for the message that it answers.
    const replies = new Map<string | undefined, number>();
    for (const { thread } of all) replies.set(thread, (replies.get(thread) ?? 0) + 1);
    const entries = all
      .filter(shown)
      .sort((a, b) => a.seq - b.seq)
      .map((message): Entry => ({
        message,
        turns: [],
        replies: Math.max(message.replies ?? 0, replies.get(message.id) ?? 0),
      }));
    const byId = new Map(entries.map((entry) => [entry.message.id, entry]));
    const lastReply = new Map(entries.map((entry) => [entry.message.turn, entry]));
    // The turns of a thread's first message answer outside the thread.
    byId.delete(this.thread ?? "");
    lastReply.delete(all.find(({ id }) => id === this.thread)?.turn);
    for (const turn of this.#turns.all()) (lastReply.get(turn.id) ?? byId.get(turn.message))?.turns.push(turn);
    return (this.#entries = entries.map((entry) => {
      const given = this.#given.get(entry.message.id);
      if (given && isSame(given, entry)) return given;
      this.#given.set(entry.message.id, entry);
      return entry;
    }));
  }

  /** The newest reply of each thread that has one after a seq. */
  threadsAfter(seq: number): Message[] {
    const replies = this.#messages.all().filter((message) => message.thread && message.seq > seq);
    return Array.from(new Map(replies.sort((a, b) => a.seq - b.seq).map((reply) => [reply.thread, reply])).values());
  }

  running(): Turn[] {
    return this.entries()
      .flatMap((entry) => entry.turns)
      .filter(isRunning);
  }

  /** Whether its agent was asked for the same again since. */
  isRetried({ message, agent, created }: Turn): boolean {
    const later = (other: Turn) => Date.parse(other.created) > Date.parse(created);
    return this.#turns.all().some((other) => other.message === message && other.agent.id === agent.id && later(other));
  }

  /** Only its author may take a message back, and only before any agent has started on it. */
  mayWithdraw(message: string, person: string): boolean {
    const begun = ({ started, status }: Turn) => Boolean(started) || status === "completed" || status === "cut";
    return (
      this.#messages.get(message)?.author.id === person &&
      !this.#turns.all().some((turn) => turn.message === message && begun(turn))
    );
  }

  stepsOf(turn: string): readonly Step[] {
    const progress = this.#progress.get(turn);
    if (!progress) return [];
    progress.steps ??= new Steps(Array.from(progress.outputs.values()).sort((a, b) => a.cursor - b.cursor));
    return progress.steps.list;
  }

  repliesOf(turn: string): string[] {
    return this.entries()
      .filter((entry) => entry.message.turn === turn)
      .map((entry) => entry.message.text);
  }
}
