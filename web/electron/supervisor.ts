import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cli, Ending } from "./cli";
import { Daemon } from "./daemon";

const startLimit = 30_000;
/** How long a daemon must keep answering before its end counts as a new failure. */
const stableAfter = 60_000;

/** Decides between attaching, adopting and starting. It emits "ended" when a daemon that it started has ended. */
export class Supervisor extends EventEmitter<{ ended: [] }> {
  /** Whether the daemon that was attached last is someone else's. */
  external = false;
  /** The breaker: at first the start and one restart, and from then on one restart. */
  #starts = 2;
  #attachedAt = 0;
  #lastEnding = "";

  constructor(private readonly cli: Cli) {
    super();
  }

  async attach(): Promise<Daemon> {
    const found = await Daemon.find(this.cli);
    const daemon = found.daemon ?? (await this.#start(found.problem));
    if (daemon.status.orphaned) await daemon.adopt();
    this.external = !daemon.owned;
    this.#starts = Math.min(this.#starts, 1);
    this.#attachedAt = performance.now();
    return daemon;
  }

  /** Notes that the attached daemon has answered. */
  answered(): void {
    if (performance.now() - this.#attachedAt >= stableAfter) this.#starts = 1;
  }

  /** Stops a daemon on purpose, which is no failure: it may be started again. */
  async stop(daemon: Daemon): Promise<void> {
    this.#starts = 2;
    await daemon.stop();
  }

  async #start(problem: string | undefined): Promise<Daemon> {
    if (this.external)
      throw new Error(
        "The daemon has stopped, and this app did not start it. Start it again, or quit and reopen the app.",
      );
    if (problem) throw new Error(problem);
    if (this.#starts === 0)
      throw new Error(
        `The daemon keeps failing (${this.#lastEnding}). Its log is in ${this.cli.home}. Quit and reopen the app to try again.`,
      );
    this.#starts--;
    const child: { ending?: Ending } = {};
    void this.cli.startDaemon().then((ending) => {
      child.ending = ending;
      if (ending.yielded) return;
      this.#lastEnding = ending.reason;
      this.emit("ended");
    });
    try {
      for (const deadline = performance.now() + startLimit; performance.now() < deadline;) {
        await sleep(25);
        const { daemon } = await Daemon.find(this.cli);
        if (daemon) return daemon;
        if (child.ending?.yielded === false) throw new Error(`The daemon did not start: ${child.ending.reason}`);
      }
      throw new Error(`The daemon is taking too long to start. Its log is in ${this.cli.home}.`);
    } finally {
      if (child.ending?.yielded) this.#starts++;
    }
  }
}
