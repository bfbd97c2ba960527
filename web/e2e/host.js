// The Electron host as it is built, on a computer of its own with the real binary.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { build } from "vite";
import { afterAll, beforeAll, expect, onTestFinished, vi } from "vitest";
import { Clock, standIn } from "./standIn.js";
import { binary, root, World, writeFiles } from "./world.js";

const require = createRequire(import.meta.url);
export const world = new World();
const built = join(world.directory, "electron");
export const until = (look) => expect.poll(look, { interval: 10 });

// It notes each command. The file "turns" stands for agents at work, and "before" runs ahead of a daemon.
const sidecar = `#!/bin/sh
echo "$*" >> "$HOME/commands"
if [ "$1" = daemon ] && [ -e "$HOME/before" ]; then . "$HOME/before"; fi
if [ "$1" = status ] && [ -e "$HOME/turns" ]; then "${binary}" "$@" | sed 's/"turns": *0/"turns": 2/'; exit; fi
exec "${binary}" "$@"
`;

beforeAll(async () => {
  await build({ configFile: join(root, "web/electron/vite.config.ts"), logLevel: "warn", build: { outDir: built } });
  writeFiles(world.directory, {
    "bin/agentteam": sidecar,
    "renderer/index.html": "the page",
    "renderer/assets/app-1.js": "the script",
    "renderer/assets/app-1.js.map": "not served",
    "secret.html": "not served",
  });
  chmodSync(join(world.directory, "bin/agentteam"), 0o755);
});
afterAll(() => world.stop());

function evaluate(name, scope) {
  const filename = join(built, name);
  compileFunction(readFileSync(filename, "utf8"), Object.keys(scope), { filename })(...Object.values(scope));
}

/** An orphan that has ended counts as gone, though a container's first process may never collect it. */
export function isAlive(pid) {
  try {
    const [, state, parent] = /.*\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return state !== "Z" || Number(parent) === process.pid;
  } catch {
    return false;
  }
}

let count = 0;

export function computer() {
  const { home, env, cli, start } = world.computer(`computer-${++count}`);
  env.PATH = "/usr/bin:/bin";
  const receiptPath = join(home, ".agentteam/daemon.json");
  const receipt = () => JSON.parse(readFileSync(receiptPath, "utf8"));
  const commands = () => (existsSync(join(home, "commands")) ? readFileSync(join(home, "commands"), "utf8") : "");
  const answers = () => until(async () => JSON.parse(await cli("status", "--json")).running).toBe(true);
  const hosts = [];
  async function crash() {
    const { pid } = receipt().process;
    process.kill(pid, "SIGKILL");
    await until(() => isAlive(pid)).toBe(false);
  }
  onTestFinished(async () => {
    for (const { electron } of hosts) electron.app.quit();
    for (const { electron } of hosts) await until(() => electron.app.ended).toBe(true);
    if (existsSync(receiptPath) && isAlive(receipt().process.pid)) await crash();
  });
  const self = {
    home,
    cli,
    start,
    receipt,
    commands,
    crash,
    starts: () => commands().match(/^daemon /gm)?.length ?? 0,
    write: (files) => writeFiles(home, files),
    /** Makes the daemon one that cannot be verified, and returns how to undo that. */
    spoilReceipt() {
      const good = receipt();
      writeFileSync(receiptPath, JSON.stringify({ ...good, capability: "wrong" }));
      return () => writeFileSync(receiptPath, JSON.stringify(good));
    },
    async startDaemon(owner = "cli") {
      start("daemon", "--owner", owner);
      await answers();
      return receipt();
    },
    /** Starts the daemon of another copy of the app, and returns how to crash that copy. */
    async startOtherApp() {
      const other = spawn("/bin/sh", ["-c", '"$0" daemon --owner electron & wait', binary], { env, stdio: "ignore" });
      await answers();
      return () => other.kill("SIGKILL") && once(other, "exit");
    },
    begin: (options = {}) => hosts[hosts.push(begin(env, options)) - 1],
    async launch(options) {
      const host = self.begin(options);
      await until(() => host.page).toBeDefined();
      return Object.assign(host, { window: host.windows[0] });
    },
  };
  return self;
}

function begin(env, { argv = [], ...options }) {
  const host = {
    news: [],
    clock: new Clock(),
    fetch: vi.fn(fetch),
    kill: vi.fn((pid, signal) => isAlive(pid) && process.kill(pid, signal)),
  };
  function onLoad(sender) {
    sender.ipcRenderer.removeAllListeners();
    sender.ipcRenderer.invoke = async (channel, argument) =>
      structuredClone(await host.channels.get(channel)({ sender, senderFrame: sender.mainFrame }, argument));
    const contextBridge = { exposeInMainWorld: (name, page) => Object.assign(host, { exposed: name, page }) };
    // A sandbox has no other module.
    evaluate("preload.cjs", {
      require: (name) => ({ electron: { contextBridge, ipcRenderer: sender.ipcRenderer } })[name],
    });
    host.page.subscribe((...args) => host.news.push(...args));
  }
  const { electron, autoUpdater } = Object.assign(host, standIn({ ...options, onLoad }));
  const modules = { electron, "electron-updater": { autoUpdater }, "node:os": { homedir: () => env.HOME } };
  evaluate("main.cjs", {
    require: (name) => modules[name] ?? require(name),
    __dirname: built,
    process: { pid: process.pid, platform: "darwin", resourcesPath: world.directory, env, argv, kill: host.kill },
    fetch: host.fetch,
    performance: host.clock,
    setTimeout: host.clock.setTimeout,
    clearTimeout: host.clock.clearTimeout,
  });
  host.routes = () => host.fetch.mock.calls.map(([url]) => url.split("/v2/")[1]);
  host.quit = () => {
    electron.app.quit();
    return until(() => electron.app.ended).toBe(true);
  };
  return host;
}

/** Whether the daemon takes a page's bearer. */
export async function admits({ baseUrl, bearer }) {
  const headers = { Authorization: `Bearer ${bearer}`, Origin: "app://agentteam" };
  return (await fetch(`${baseUrl}/api/internal/runtime`, { headers })).ok;
}
