import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Cli, Identity, Running } from "./cli";

interface Receipt extends Identity {
  capability: string;
}

export interface Lease {
  session: string;
  bearer: string;
}

const requestLimit = 10_000;
/** Well above the time that a daemon gives its agents' turns. */
const stopLimit = 30_000;

/** A daemon whose process and identity have been verified. The control capability never leaves this class. */
export class Daemon {
  #receipt: Receipt;

  private constructor(
    receipt: Receipt,
    /** As it was at the verification. */
    readonly status: Running,
  ) {
    this.#receipt = receipt;
  }

  /** Gives the home's daemon, if there is one, and what is wrong with the profile. It fails if it cannot tell. */
  static async find(cli: Cli): Promise<{ daemon?: Daemon; problem?: string }> {
    const status = await cli.status();
    const none = { problem: status.profile_problem };
    if (!status.running) return none;
    // A parser's error would quote the capability.
    const receipt = await readFile(join(cli.home, "daemon.json"), "utf8")
      .then((text) => JSON.parse(text) as Receipt)
      .catch(() => undefined);
    // The status may be that of "agentteam up", which has a home of its own.
    if (receipt?.instance !== status.instance) return none;
    if (receipt.url !== status.url || !isDeepStrictEqual(receipt.owner, status.owner))
      throw new Error("The daemon changed hands just now.");
    return { daemon: new Daemon(receipt, status) };
  }

  get owned(): boolean {
    const { owner } = this.#receipt;
    const adopted = !isDeepStrictEqual(owner, this.status.owner);
    // An orphan's owner may have had the PID that this process has now.
    return owner.kind === "electron" && owner.process.pid === process.pid && (adopted || !this.status.orphaned);
  }

  /** Only "no" is proof, since a PID can be used again. Signal 0 is never delivered. */
  get #mayBeAlive(): boolean {
    try {
      return process.kill(this.status.process.pid, 0);
    } catch {
      return false;
    }
  }

  async #post<T>(route: string, more: object): Promise<T> {
    // The port of a daemon that has ended may be someone else's by now.
    if (!this.#mayBeAlive) throw new Error("The daemon has ended.");
    const { url, capability, instance, owner } = this.#receipt;
    const response = await fetch(`${url}/api/internal/control/v2/${route}`, {
      method: "POST",
      headers: { "AgentTeam-Control": capability, "AgentTeam-Instance": instance },
      body: JSON.stringify({ process: this.#receipt.process, owner, ...more }),
      redirect: "error",
      signal: AbortSignal.timeout(requestLimit),
    }).catch(() => {
      throw new Error("The daemon does not answer.");
    });
    const answer: unknown = await response.json();
    if (!response.ok) throw new Error(`The daemon refused: ${(answer as { detail: string }).detail}.`);
    return answer as T;
  }

  /** A session that is empty or has ended gets a new one. */
  reconcile(session: string | undefined): Promise<Lease> {
    return this.#post("ui-sessions/reconcile", { session });
  }

  async revoke(session: string): Promise<void> {
    await this.#post("ui-sessions/revoke", { session });
  }

  async adopt(): Promise<void> {
    this.#receipt = await this.#post("adopt", { caller: { kind: "electron", pid: process.pid } });
  }

  /** Asks the daemon to stop, and waits for its process to end. */
  async stop(): Promise<void> {
    const deadline = performance.now() + stopLimit;
    await this.#post("shutdown", { caller: { kind: "electron", pid: process.pid } });
    while (this.#mayBeAlive) {
      if (performance.now() > deadline)
        throw new Error(`The daemon was asked to stop, but process ${this.status.process.pid} is still running.`);
      await sleep(25);
    }
  }
}
