// The two ways in which the app ends on purpose: quitting, and being replaced by a newer version.
import { app, dialog } from "electron";
import { autoUpdater } from "electron-updater";
import type { Cli } from "./cli";
import { Daemon } from "./daemon";
import type { Reconciler } from "./reconciler";
import type { Supervisor } from "./supervisor";
import type { MainWindow } from "./window";

const updateInterval = 6 * 60 * 60_000;

export class Leaving {
  #quitting = false;
  /** The daemon has been dealt with, so nothing holds the app back. */
  #free = false;
  #found = false;
  #updating?: Promise<void>;

  constructor(
    private readonly cli: Cli,
    private readonly supervisor: Supervisor,
    private readonly reconciler: Reconciler,
    private readonly window: MainWindow,
  ) {
    app.on("before-quit", (event) => {
      if (this.#free) return;
      event.preventDefault();
      if (!this.#quitting) void this.#quit();
    });
  }

  #release(free: boolean): void {
    this.#free = this.window.mayClose = free;
  }

  async #quit(): Promise<void> {
    this.#quitting = true;
    this.window.hide();
    await this.reconciler.close();
    try {
      const { daemon } = this.supervisor.external ? {} : await Daemon.find(this.cli);
      if (daemon?.owned && !daemon.status.keep_running) await this.supervisor.stop(daemon);
    } catch (error) {
      dialog.showErrorBox("The daemon may still be running", (error as Error).message);
    }
    this.#release(true);
    app.quit();
  }

  /** Looks for updates from now on. Nothing is fetched or installed but by `update`. */
  watchUpdates(): void {
    autoUpdater.autoDownload = autoUpdater.autoInstallOnAppQuit = false;
    autoUpdater.on("update-available", ({ version }) => {
      this.#found = true;
      this.window.send({ type: "update", version });
    });
    const check = () => {
      autoUpdater.checkForUpdates().catch(() => {}); // The updater has logged it, and the next check may do better.
      setTimeout(check, updateInterval);
    };
    check();
  }

  update(): Promise<void> {
    return (this.#updating ??= this.#update().finally(() => (this.#updating = undefined)));
  }

  /** Gives the daemon that must end before the app's files may be replaced. It fails if that is not ours to end. */
  async #ownDaemon(): Promise<Daemon | undefined> {
    const { daemon } = await Daemon.find(this.cli);
    if (this.#quitting) throw new Error("AgentTeam is quitting.");
    if (this.supervisor.external || (daemon && !daemon.owned))
      throw new Error(
        "The update must wait for a daemon that this app did not start. Stop that, then quit and reopen the app.",
      );
    return daemon;
  }

  async #update(): Promise<void> {
    if (!this.#found) throw new Error("There is no update.");
    await this.#ownDaemon();
    await autoUpdater.downloadUpdate();
    const turns = (await this.#ownDaemon())?.status.turns ?? 0;
    if (turns > 0 && !(await this.#mayInterrupt(turns))) throw new Error("The update waits, since agents are at work.");
    try {
      await this.reconciler.close();
      const daemon = await this.#ownDaemon();
      if (daemon) await this.supervisor.stop(daemon);
      if (await this.#ownDaemon()) throw new Error("The update must wait, since a daemon is still running.");
      this.#release(true);
      // Success ends this process, so only a failure settles it.
      await new Promise((_, reject) => {
        autoUpdater.once("error", reject);
        autoUpdater.quitAndInstall(true, true);
      });
    } catch (error) {
      if (!this.#quitting) {
        this.#release(false);
        this.reconciler.reopen();
      }
      throw error;
    }
  }

  async #mayInterrupt(turns: number): Promise<boolean> {
    const choice = await this.window.ask({
      message: `${turns === 1 ? "An agent is" : `${turns} agents are`} at work on this computer.`,
      detail: "Updating stops the daemon, which cuts any turn that does not end within a few seconds.",
      buttons: ["Not Now", "Stop and Update"],
    });
    return choice === 1;
  }
}
