// The Electron host and its daemon: attaching, sessions, restarts, quitting and updates.
import { describe, expect, test } from "vitest";
import { admits, computer, isAlive, until } from "./host.js";
import { binary } from "./world.js";

const keepRunning = { ".agentteam/profile.yaml": "desktop:\n  keep_running: true\n" };
const reloads = (host) => host.window.webContents.reload.mock.calls.length;

/** Holds the host's next request until the result is called. */
function hold(host) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  host.fetch.mockImplementationOnce((...args) => released.then(() => fetch(...args)));
  return release;
}

describe("attaching", () => {
  test("starts a daemon of its own, and keeps the capability to itself", async () => {
    const desk = computer();
    const host = await desk.launch();
    const { owner, url, capability } = desk.receipt();
    expect(owner).toMatchObject({ kind: "electron", process: { pid: process.pid } });
    const bootstrap = await host.page.bootstrap();
    expect(bootstrap).toEqual({ baseUrl: url, bearer: expect.any(String) });
    expect(await admits(bootstrap)).toBe(true);
    expect(reloads(host)).toBe(0);
    await host.quit();
    const sent = host.fetch.mock.calls.map(([address, { body }]) => address + body);
    expect(JSON.stringify([desk.commands(), bootstrap, host.news, sent])).not.toContain(capability);
  });

  test.for(["cli", "service"])("never adopts, stops or replaces a daemon of %s", async (owner) => {
    const desk = computer();
    await desk.startDaemon(owner);
    const host = await desk.launch();
    await desk.crash();
    await expect(host.page.bootstrap()).rejects.toThrow("this app did not start it");
    const receipt = await desk.startDaemon(owner);
    host.clock.advance(1000);
    await until(() => host.window.policy).toContain(receipt.url);
    const bootstrap = await host.page.bootstrap();
    await host.quit();
    expect(await admits(bootstrap)).toBe(false);
    expect(desk.receipt()).toEqual(receipt);
    expect(desk.starts()).toBe(0);
    expect(host.routes().join()).not.toMatch(/adopt|shutdown/);
  });

  test("leaves another app's daemon alone, and adopts it once that app has crashed", async () => {
    const desk = computer();
    const crashApp = await desk.startOtherApp();
    const before = desk.receipt();
    await (await desk.launch()).quit();
    expect(desk.receipt()).toEqual(before);
    await crashApp();
    const host = await desk.launch();
    expect(desk.receipt()).toMatchObject({ instance: before.instance, owner: { process: { pid: process.pid } } });
    expect(desk.receipt().capability).not.toBe(before.capability);
    expect(await admits(await host.page.bootstrap())).toBe(true);
    await host.quit();
    expect([isAlive(before.process.pid), desk.starts()]).toEqual([false, 0]);
  });

  test("takes no receipt as proof, and backs off until the daemon is verified", async () => {
    const desk = computer();
    const { url } = await desk.startDaemon();
    const mend = desk.spoilReceipt();
    const host = await desk.launch();
    expect(host.window.policy).toContain("connect-src 'none'");
    for (const wait of [1, 2, 4, 8, 16, 30, 30]) {
      expect(host.clock.next).toBe(wait * 1000);
      host.clock.advance(wait * 1000);
      await until(() => host.news.pop()?.type).toBe("unavailable");
    }
    expect([desk.starts(), host.routes()]).toEqual([0, []]);
    mend();
    await expect(host.page.bootstrap()).rejects.toThrow("reloading");
    await until(() => host.window.policy).toContain(url);
    expect(reloads(host)).toBe(1);
  });

  test("attaches to a daemon that wins the race to start", async () => {
    const desk = computer();
    desk.write({
      before: `(sleep 0.2; exec "${binary}" daemon) >/dev/null 2>&1 & exit 3`,
    });
    const host = await desk.launch();
    expect(await admits(await host.page.bootstrap())).toBe(true);
    await host.quit();
    expect(desk.receipt().owner.kind).toBe("cli");
  });

  test("does not take the daemon of agentteam up for the home's", async () => {
    const desk = computer();
    desk.write({ "project/a.txt": "a" });
    const up = desk.start("up", `${desk.home}/project`);
    await until(async () => JSON.parse(await desk.cli("status", "--json")).running).toBe(true);
    const host = await desk.launch();
    expect((await host.page.bootstrap()).baseUrl).toBe(desk.receipt().url);
    await up.stop();
  });

  test("says what is wrong with the profile, and starts once that is mended", async () => {
    const desk = computer();
    desk.write({ ".agentteam/profile.yaml": "desktop:\n  keep_runing: true\n" });
    const host = await desk.launch();
    for (let i = 0; i < 3; i++) await expect(host.page.bootstrap()).rejects.toThrow("line 2");
    desk.write({ ".agentteam/profile.yaml": "" });
    host.clock.advance(30_000);
    await until(() => reloads(host)).toBe(1);
  });
});

describe("the restart breaker", () => {
  test("allows one restart with one reload, and another only after a stable minute", async () => {
    const desk = computer();
    const host = await desk.launch();
    async function restarts(times) {
      await desk.crash();
      await until(() => reloads(host)).toBe(times);
      await until(() => host.window.policy).toContain(desk.receipt().url);
      expect(await admits(await host.page.bootstrap())).toBe(true);
      expect([desk.starts(), reloads(host)]).toEqual([times + 1, times]);
    }
    host.fetch.mockRejectedValueOnce(new Error("lost")); // Attaching again costs no restart.
    await host.page.bootstrap();
    await restarts(1);
    host.clock.advance(60_000);
    await host.page.bootstrap();
    await restarts(2);
    host.clock.advance(59_000);
    await host.page.bootstrap();
    await desk.crash();
    await until(() => host.news.at(-1)?.detail).toContain("keeps failing");
    host.fetch.mockClear();
    host.clock.advance(3600_000);
    await expect(host.page.bootstrap()).rejects.toThrow("keeps failing");
    expect([desk.starts(), host.routes()]).toEqual([3, []]);
  });

  test("counts a start that fails, and keeps its reason", async () => {
    const desk = computer();
    desk.write({ before: "echo 'agentteam: the disk is full' >&2; exit 1" });
    const host = await desk.launch();
    await expect(host.page.bootstrap()).rejects.toThrow("did not start: the disk is full");
    await expect(host.page.bootstrap()).rejects.toThrow("keeps failing (the disk is full)");
    expect(desk.starts()).toBe(2);
  });
});

test("every trigger reconciles, all share one, and a new bearer reloads nothing", async () => {
  const desk = computer();
  const host = await desk.launch();
  const first = await host.page.bootstrap();
  const triggers = [
    () => host.clock.advance(30_000),
    () => host.window.emit("focus"),
    () => host.electron.powerMonitor.emit("resume"),
    () => host.electron.powerMonitor.emit("unlock-screen"),
    () => void host.page.bootstrap(),
  ];
  for (const trigger of triggers) {
    host.fetch.mockClear();
    const release = hold(host);
    trigger();
    expect(host.routes()).toEqual(["ui-sessions/reconcile"]);
    for (const other of triggers) other();
    const joined = host.page.bootstrap();
    release();
    expect(await joined).toEqual(first);
    expect(host.fetch).toHaveBeenCalledOnce();
  }
  expect(host.news).toEqual([]);

  // The daemon's clock is real, so the test does what time would do.
  const [url, { headers, body }] = host.fetch.mock.lastCall;
  const ask = async (route) => (await fetch(url.replace("reconcile", route), { method: "POST", headers, body })).json();
  const bootstrap = { ...first, bearer: (await ask("renew")).bearer };
  host.clock.advance(30_000);
  await until(() => host.news).toEqual([{ type: "session", bootstrap }]);
  await ask("revoke");
  expect(await admits(bootstrap)).toBe(false);
  expect(await admits(await host.page.bootstrap())).toBe(true);
  expect(reloads(host)).toBe(0);
});

describe("quitting", () => {
  test("admits no more, joins what is under way, revokes, and waits for its daemon to end", async () => {
    const desk = computer();
    const host = await desk.launch();
    const { pid } = desk.receipt().process;
    host.fetch.mockClear();
    const release = hold(host);
    host.window.emit("focus");
    host.electron.app.quit();
    await expect(host.page.bootstrap()).rejects.toThrow("quitting");
    expect(host.routes()).toEqual(["ui-sessions/reconcile"]);
    release();
    await host.quit();
    expect(host.routes()).toEqual(["ui-sessions/reconcile", "ui-sessions/revoke", "shutdown"]);
    expect([isAlive(pid), desk.starts()]).toEqual([false, 1]);
  });

  test("leaves a daemon that is set to keep running, without its session", async () => {
    const desk = computer();
    const host = await desk.launch();
    const bootstrap = await host.page.bootstrap();
    desk.write(keepRunning);
    await until(async () => JSON.parse(await desk.cli("status", "--json")).keep_running).toBe(true);
    await host.quit();
    expect(await admits(bootstrap)).toBe(false);
    expect(host.routes()).not.toContain("shutdown");
  });

  test("never kills a daemon that does not stop", async () => {
    const desk = computer();
    const host = await desk.launch();
    host.fetch.mockImplementation((url, request) =>
      url.endsWith("shutdown") ? Promise.resolve(Response.json({})) : fetch(url, request),
    );
    host.electron.app.quit();
    await until(() => host.routes()).toContain("shutdown");
    expect(host.electron.app.ended).toBe(false);
    host.clock.advance(30_001);
    await until(() => host.electron.app.ended).toBe(true);
    expect(host.electron.dialog.showErrorBox.mock.lastCall[1]).toContain("still running");
    expect(isAlive(desk.receipt().process.pid)).toBe(true);
    expect(host.kill.mock.calls.filter(([, signal]) => signal !== 0)).toEqual([]);
  });
});

describe("updates", () => {
  async function withUpdate(desk) {
    const host = await desk.launch();
    await expect(host.page.update()).rejects.toThrow("no update");
    host.autoUpdater.emit("update-available", { version: "2.0.0" });
    return host;
  }

  test("asks about agents at work, and installs only once the daemon has ended, whatever keep_running says", async () => {
    const desk = computer();
    desk.write({ ...keepRunning, turns: "" });
    const host = await withUpdate(desk);
    const { autoUpdater, electron } = host;
    const { pid } = desk.receipt().process;
    expect(autoUpdater).toMatchObject({ autoDownload: false, autoInstallOnAppQuit: false });
    host.clock.advance(6 * 3600_000);
    expect(autoUpdater.checkForUpdates).toHaveBeenCalledTimes(2);
    host.window.webContents.reload();
    await until(() => host.news).toEqual(Array(2).fill({ type: "update", version: "2.0.0" }));

    await expect(host.page.update()).rejects.toThrow("agents are at work");
    expect(electron.dialog.showMessageBox.mock.lastCall[1].message).toContain("2 agents");
    expect(await admits(await host.page.bootstrap())).toBe(true);

    let aliveAtInstall;
    autoUpdater.quitAndInstall.mockImplementation(() => ((aliveAtInstall = isAlive(pid)), electron.app.quit()));
    electron.dialog.showMessageBox.mockResolvedValue({ response: 1 });
    void Promise.all([host.page.update(), host.page.update()]);
    await until(() => electron.app.ended).toBe(true);
    expect(autoUpdater.quitAndInstall).toHaveBeenCalledOnce();
    expect([aliveAtInstall, desk.starts()]).toEqual([false, 1]);
  });

  test("waits beside an external daemon", async () => {
    const desk = computer();
    await desk.startDaemon("service");
    const host = await withUpdate(desk);
    await expect(host.page.update()).rejects.toThrow("must wait");
    expect(host.autoUpdater.quitAndInstall).not.toHaveBeenCalled();
    expect(await admits(await host.page.bootstrap())).toBe(true);
  });

  test("goes on as before if the download, the verification or the installer fails", async () => {
    const desk = computer();
    const host = await withUpdate(desk);
    const { downloadUpdate, quitAndInstall } = host.autoUpdater;
    downloadUpdate.mockRejectedValueOnce(new Error("offline"));
    await expect(host.page.update()).rejects.toThrow("offline");
    let mend;
    downloadUpdate.mockImplementationOnce(async () => (mend = desk.spoilReceipt()));
    await expect(host.page.update()).rejects.toThrow("does not answer");
    mend();
    expect(quitAndInstall).not.toHaveBeenCalled();

    quitAndInstall.mockImplementation(() => host.autoUpdater.emit("error", new Error("bad signature")));
    await expect(host.page.update()).rejects.toThrow("bad signature");
    await until(() => reloads(host)).toBe(1);
    expect(await admits(await host.page.bootstrap())).toBe(true);
    expect(host.electron.dialog.showMessageBox).not.toHaveBeenCalled();
  });
});
