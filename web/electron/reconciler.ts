import { EventEmitter } from "node:events";
import type { Bootstrap, HostEvent } from "../src/desktop/host";
import type { Daemon, Lease } from "./daemon";
import type { Supervisor } from "./supervisor";

/** Far less than the last part of a lease, in which the daemon replaces it. Also the longest wait after a failure. */
const interval = 30_000;
const firstRetry = 1000;

/**
 * The one owner of the window's UI session. It emits "epoch" when the session is on another daemon than before, and
 * "news" for what a page can take in as it runs.
 */
export class Reconciler extends EventEmitter<{ epoch: []; news: [HostEvent] }> {
  #current?: { daemon: Daemon; lease: Lease };
  #running?: Promise<Bootstrap>;
  #timer?: ReturnType<typeof setTimeout>;
  #failures = 0;
  #closed = false;

  constructor(private readonly supervisor: Supervisor) {
    super();
    supervisor.on("ended", this.trigger);
  }

  /** What the page's policy and its downloads are bound to. */
  get daemonUrl(): string | undefined {
    return this.#current?.daemon.status.url;
  }

  get epoch(): string | undefined {
    return this.#current && `${this.#current.daemon.status.instance} ${this.daemonUrl}`;
  }

  /** Joins the reconciliation that is under way, or begins one. */
  reconcile(): Promise<Bootstrap> {
    if (this.#closed) return Promise.reject(new Error("AgentTeam is quitting."));
    return (this.#running ??= this.#run().finally(() => (this.#running = undefined)));
  }

  /** For those who need no answer. The page hears of a failure as news. */
  readonly trigger = (): void => void this.reconcile().catch(() => {});

  async #run(): Promise<Bootstrap> {
    clearTimeout(this.#timer);
    const [epoch, bearer] = [this.epoch, this.#current?.lease.bearer];
    try {
      const { daemon, lease } = (this.#current = await this.#lease());
      const bootstrap = { baseUrl: daemon.status.url, bearer: lease.bearer };
      if (this.epoch !== epoch) this.emit("epoch");
      else if (lease.bearer !== bearer || this.#failures > 0) this.emit("news", { type: "session", bootstrap });
      this.#failures = 0;
      return bootstrap;
    } catch (error) {
      this.#failures++;
      this.emit("news", { type: "unavailable", detail: (error as Error).message });
      throw error;
    } finally {
      const wait = this.#failures ? Math.min(firstRetry * 2 ** (this.#failures - 1), interval) : interval;
      this.#timer = setTimeout(this.trigger, wait);
    }
  }

  async #lease(): Promise<{ daemon: Daemon; lease: Lease }> {
    const before = this.#current;
    // After a failure, the daemon is verified again first.
    if (before && this.#failures === 0) {
      const lease = await before.daemon.reconcile(before.lease.session).catch(() => undefined);
      if (lease) {
        this.supervisor.answered();
        return { daemon: before.daemon, lease };
      }
    }
    const daemon = await this.supervisor.attach();
    return { daemon, lease: await daemon.reconcile(before?.lease.session) };
  }

  /** Admits no more, waits for what is under way, and revokes the session. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#running?.catch(() => {});
    clearTimeout(this.#timer);
    // A session that cannot be revoked has ended with its daemon, or runs out.
    await this.#current?.daemon.revoke(this.#current.lease.session).catch(() => {});
  }

  reopen(): void {
    this.#closed = false;
    this.trigger();
  }
}
