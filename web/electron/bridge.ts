// All that a page can ask of the main process. Each argument is checked as if anyone had sent it.
import { dialog, ipcMain, shell } from "electron";
import type { Answer, Channel, Operation, Result } from "./channels";
import type { Cli } from "./cli";
import type { Leaving } from "./leaving";
import type { Reconciler } from "./reconciler";
import type { MainWindow } from "./window";

export function answerPage(window: MainWindow, reconciler: Reconciler, leaving: Leaving, cli: Cli): void {
  function handle<O extends Operation>(operation: O, run: (argument: unknown) => Promise<Result<O>>) {
    const channel: Channel = `agentteam:${operation}`;
    ipcMain.handle(channel, async (event, argument: unknown): Promise<Answer<O>> => {
      if (!window.isSender(event)) return { failure: "Only the app's own page may ask this." };
      try {
        return { value: await run(argument) };
      } catch (error) {
        return { failure: (error as Error).message };
      }
    });
  }

  handle("bootstrap", async () => {
    const { epoch } = reconciler;
    const bootstrap = await reconciler.reconcile();
    if (reconciler.epoch !== epoch) throw new Error("There is a new daemon, so the window is reloading.");
    return bootstrap;
  });

  handle("openSignIn", async (text) => {
    const url = typeof text === "string" ? URL.parse(text) : null;
    const opener = `${reconciler.daemonUrl}/api/internal/onboarding/oidc/open`;
    if (!url || url.href !== opener + url.search || [...url.searchParams.keys()].join() !== "ticket")
      throw new Error("This is not the daemon's address for signing in.");
    await shell.openExternal(url.href);
  });

  handle("shareFolder", async (request) => {
    const { server, write } = Object(request) as Record<string, unknown>;
    if (typeof server !== "string" || typeof write !== "boolean")
      throw new Error("Sharing takes a server's name, and whether it may write.");
    const url = (await cli.status()).servers.find(({ name }) => name === server)?.url;
    if (!url) throw new Error("This computer is not a machine of that server.");
    const title = `Share a folder with ${url}, which can then ${write ? "read and change" : "read"} its files`;
    const { filePaths } = await dialog.showOpenDialog(window.show(), {
      title,
      message: title, // macOS shows no title.
      buttonLabel: write ? "Share Writable" : "Share Read-Only",
      properties: ["openDirectory"],
    });
    if (!filePaths[0]) return undefined;
    const said = await cli.run("share", `--server=${server}`, `--write=${write}`, "--", filePaths[0]);
    return / as (\S+), \S+$/.exec(said)?.[1];
  });

  handle("update", () => leaving.update());
}
