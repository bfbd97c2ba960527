// The Electron host's wiring. specs/daemon/desktop-architecture.md has its rules.
import { app, dialog, powerMonitor, protocol } from "electron";
import { join } from "node:path";
import { answerPage } from "./bridge";
import { Cli } from "./cli";
import { confine } from "./confine";
import { linkOpener } from "./join";
import { Leaving } from "./leaving";
import { addMenus } from "./menus";
import { Reconciler } from "./reconciler";
import { Catalog, isAppUrl } from "./renderer";
import { Supervisor } from "./supervisor";
import { MainWindow } from "./window";

async function start() {
  const binaries = join(app.isPackaged ? process.resourcesPath : join(__dirname, "../../.."), "bin");
  const cli = new Cli(join(binaries, process.platform === "win32" ? "agentteam.exe" : "agentteam"));
  const catalog = new Catalog(join(__dirname, "../renderer"));
  const supervisor = new Supervisor(cli);
  const reconciler = new Reconciler(supervisor);
  const window = new MainWindow(join(__dirname, "preload.cjs"), reconciler.trigger);
  const leaving = new Leaving(cli, supervisor, reconciler, window);
  reconciler.on("epoch", () => window.reload()).on("news", (event) => window.send(event));

  await app.whenReady();
  protocol.handle("app", ({ url, method }) =>
    isAppUrl(url) && method === "GET"
      ? catalog.answer(new URL(url).pathname, reconciler.daemonUrl)
      : new Response(null, { status: 404 }),
  );
  confine(window, () => reconciler.daemonUrl);
  answerPage(window, reconciler, leaving, cli);
  addMenus(window);
  powerMonitor.on("resume", reconciler.trigger).on("unlock-screen", reconciler.trigger);
  if (app.isPackaged) leaving.watchUpdates();
  // On Linux the command line takes these links.
  if (app.isPackaged && process.platform !== "linux") app.setAsDefaultProtocolClient("agentteam");

  // The first page's policy should name the daemon already. Without one, the page says why and offers a retry.
  await reconciler.reconcile().catch(() => {});
  const openLink = linkOpener(window, cli);
  return (args: string[]) => {
    window.show();
    const link = args.find((arg) => /^agentteam:/i.test(arg));
    if (link) void openLink(link);
  };
}

app.setName("AgentTeam");
if (app.requestSingleInstanceLock()) {
  app.enableSandbox();
  protocol.registerSchemesAsPrivileged([{ scheme: "app", privileges: { standard: true, secure: true } }]);
  const started = start().catch((error: Error) => {
    dialog.showErrorBox("AgentTeam cannot start", error.message);
    app.exit(1);
  });
  const open = (args: string[]) => void started.then((reveal) => reveal?.(args));
  // macOS may deliver a link before the app is ready.
  app.on("open-url", (event, link) => {
    event.preventDefault();
    open([link]);
  });
  app.on("second-instance", (_, args) => open(args));
  app.on("activate", () => open([]));
  open(process.argv);
} else {
  app.quit();
}
