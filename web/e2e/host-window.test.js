// The Electron host and its page: the window, the scheme, the preload script, confinement and links.
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { computer, until, world } from "./host.js";
import { download, happens } from "./standIn.js";

test("one sandboxed window is sized once, hidden on closing, and shown again by every way in", async () => {
  const { electron, window, windows, trays, news } = await computer().launch();
  expect(electron.app.enableSandbox).toHaveBeenCalled();
  expect(electron.app.setAsDefaultProtocolClient.mock.calls).toEqual([["agentteam"]]);
  expect(window.options).toMatchObject({
    width: 1440,
    height: 960,
    webPreferences: { sandbox: true, contextIsolation: true, nodeIntegration: false },
  });
  expect(window.maximize).not.toHaveBeenCalled();
  const view = electron.Menu.setApplicationMenu.mock.lastCall[0].find(({ label }) => label === "View");
  for (const reveal of [
    () => trays[0].menu[0].click(),
    () => electron.app.emit("activate"),
    () => electron.app.emit("second-instance", {}, ["AgentTeam"]),
    () => view.submenu[0].click(),
  ]) {
    expect([happens(window, "close"), window.visible]).toEqual([false, false]);
    reveal();
    await until(() => window.visible).toBe(true);
  }
  expect(windows).toHaveLength(1);
  expect(news).toEqual([{ type: "navigate", path: "/" }]);
});

test("the window makes up for what Electron lacks, and never stays black or blank", async () => {
  const desk = computer();
  const { window, popups, trays, electron } = await desk.launch();
  const contents = window.webContents;
  for (const at of [{}, { selectionText: "a" }, { isEditable: true }]) contents.emit("context-menu", {}, at);
  expect(popups).toEqual([["copy"], ["cut", "copy", "paste", "selectAll"]]);

  window.fullScreen = true;
  happens(window, "close");
  expect([window.fullScreen, window.visible]).toEqual([false, true]);
  window.emit("leave-full-screen");
  expect(window.visible).toBe(false);

  const told = () => electron.dialog.showMessageBox.mock.calls.map(([, { message }]) => message);
  contents.emit("render-process-gone", {}, { reason: "oom" });
  expect([window.visible, told()]).toEqual([false, []]);
  trays[0].menu[0].click();
  window.emit("focus");
  await until(() => contents.reload.mock.calls).toHaveLength(1);
  expect(told()).toEqual(["The window's page has ended."]);

  const url = `${desk.receipt().url}/a`;
  const [whole, broken, refused] = ["progressing", "progressing", "interrupted"].map((state) => download([url], state));
  for (const item of [whole, broken, refused]) happens(electron.session.defaultSession, "will-download", {}, item);
  whole.emit("done", {}, "completed");
  for (const name of ["updated", "done"]) broken.emit(name, {}, "interrupted");
  await until(() => told().slice(1)).toEqual(Array(2).fill("a.tar was not saved."));
  expect([whole, broken].map(({ cancel }) => cancel.mock.calls.length)).toEqual([0, 1]);
});

test("a small display starts maximized, only once", async () => {
  const { window, trays } = await computer().launch({ display: { width: 1024, height: 700 } });
  happens(window, "close");
  trays[0].menu[0].click();
  expect(window.options).toMatchObject({ width: 1024, height: 700 });
  expect(window.maximize).toHaveBeenCalledOnce();
});

test("a second instance starts nothing", () => {
  const { electron } = computer().begin({ first: false });
  expect(electron.app.ended).toBe(true);
  expect(electron.protocol.registerSchemesAsPrivileged).not.toHaveBeenCalled();
});

test("the scheme serves only its catalog, under a policy that names only the daemon", async () => {
  const desk = computer();
  const { electron, window } = await desk.launch();
  const get = async (url, method) => {
    const response = await electron.protocol.serve(new Request(url, { method }));
    return response.ok ? response.text() : response.status;
  };
  expect(await get("app://agentteam/w/default/files/a.js?x=1")).toBe("the page");
  expect(await get("app://agentteam/assets/app-1.js")).toBe("the script");
  desk.write({ "../renderer/assets/late.js": "not served" });
  for (const path of [
    "assets/late.js",
    "assets/app-1.js.map",
    "assets/..%2f..%2fsecret.html",
    "../secret.html",
    "api/v1/me",
  ])
    expect(await get(`app://agentteam/${path}`), path).toBe(404);
  expect([await get("app://other/"), await get("app://agentteam/", "POST")]).toEqual([404, 404]);
  const { url } = desk.receipt();
  expect(window.policy).toBe(
    `default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data: ${url}; ` +
      `media-src ${url}; connect-src ${url} ws${url.slice(4)}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  );
});

test("the page gets its own operations, and each sender and argument is checked", async () => {
  const desk = computer();
  const { page, exposed, channels, window, electron } = await desk.launch();
  const operations = ["bootstrap", "openSignIn", "shareFolder", "update"];
  expect([exposed, Object.keys(page)]).toEqual(["agentteamHost", [...operations, "subscribe"]]);
  expect([...channels.keys()]).toEqual(operations.map((name) => `agentteam:${name}`));
  const listener = vi.fn();
  page.subscribe(listener)();
  window.webContents.send("agentteam:news", { type: "navigate", path: "/" });
  expect(listener).not.toHaveBeenCalled();

  const { url } = desk.receipt();
  const opener = "/api/internal/onboarding/oidc/open?ticket=T";
  for (const bad of [
    undefined,
    [url + opener],
    `${url}/`,
    `${url}${opener}&accessToken=a`,
    `https://example.com${opener}`,
  ])
    await expect(page.openSignIn(bad)).rejects.toThrow("not the daemon's address");
  await page.openSignIn(url + opener);
  expect(electron.shell.openExternal.mock.calls).toEqual([[url + opener]]);
  for (const bad of [null, { server: "x" }, { server: 1, write: true }, { server: "x", write: "no" }])
    await expect(page.shareFolder(bad)).rejects.toThrow("Sharing takes");
  await expect(page.shareFolder({ server: "--broad", write: true })).rejects.toThrow("not a machine");

  const sender = window.webContents;
  const frame = { ...sender.mainFrame };
  const refuses = async (event) => {
    for (const handler of channels.values()) expect((await handler(event)).failure).toContain("own page");
  };
  await refuses({ sender: { mainFrame: frame }, senderFrame: frame });
  await refuses({ sender, senderFrame: frame });
  await refuses({ sender, senderFrame: null });
  sender.mainFrame.url = "app://agentteam.example/";
  await refuses({ sender, senderFrame: sender.mainFrame });
});

test("navigation, new windows, downloads and permissions are confined", async () => {
  const desk = computer();
  const { window, electron } = await desk.launch();
  const contents = window.webContents;
  const goes = (url, isMainFrame = true) => happens(contents, "will-frame-navigate", { url, isMainFrame });
  const old = desk.receipt().url;
  const file = `${old}/api/v1/workspaces/w/attachments/a?accessToken=secret`;
  const outside = ["https://example.com/", "http://example.com/a", "mailto:someone@example.com"];
  const nowhere = [
    "file:///etc/passwd",
    "javascript:alert(1)",
    "agentteam://join#x",
    "app://other/",
    "not a URL",
    "https://example.com/?accessToken=secret",
    "https://example.com/#%61ccesstoken=secret%",
    `${old}@example.com/?accessToken=secret`,
  ];
  expect(goes("app://agentteam/w/default")).toBe(true);
  for (const url of [...outside, ...nowhere, file]) {
    expect([goes(url), goes(url, false), window.open({ url })], url).toEqual([false, false, { action: "deny" }]);
  }
  expect(electron.shell.openExternal.mock.calls.flat()).toEqual(outside.flatMap((url) => [url, url]));
  expect(contents.downloadURL.mock.calls.flat()).toEqual([file, file]);
  expect([happens(contents, "will-redirect"), happens(contents, "will-attach-webview")]).toEqual([false, false]);

  const session = electron.session.defaultSession;
  const saves = (...chain) => happens(session, "will-download", {}, download(chain));
  expect([saves(file), saves(outside[0]), saves(outside[0], file), saves("data:,a")]).toEqual([
    true,
    false,
    false,
    false,
  ]);
  await desk.crash();
  await until(() => contents.reload.mock.calls).toHaveLength(1);
  const now = desk.receipt().url;
  expect([saves(`${now}/a`), saves(file)]).toEqual([true, now === old]);

  for (const [permission, requestingUrl, allowed] of [
    ["clipboard-sanitized-write", "app://agentteam/", true],
    ["clipboard-sanitized-write", outside[0], false],
    ["clipboard-read", "app://agentteam/", false],
    ["media", "app://agentteam/", false],
    ["openExternal", "app://agentteam/", false],
  ]) {
    const decide = vi.fn();
    session.request(contents, permission, decide, { requestingUrl });
    expect([session.check(contents, permission, requestingUrl), decide.mock.calls]).toEqual([allowed, [[allowed]]]);
  }
});

test("a link enrols only after a yes, with the server that was shown; then a folder is shared", async () => {
  await world.startServer();
  const desk = computer();
  const invite = await desk.cli("server", "invite", "--data", join(world.directory, "server"));
  const fields = JSON.parse(Buffer.from(invite.slice(7), "base64url"));
  const linkOf = (changes) =>
    `agentteam://join/#atjoin_${Buffer.from(JSON.stringify({ ...fields, ...changes })).toString("base64url")}`;
  const host = await desk.launch({ argv: ["AgentTeam.exe", `agentteam://join#${invite}`] });
  const { app, dialog } = host.electron;
  const shown = () => dialog.showMessageBox.mock.lastCall?.[1];
  const open = (link) => {
    dialog.showMessageBox.mockClear();
    happens(app, "open-url", {}, link);
  };
  await until(() => shown()?.message).toBe(`Add this computer to ${fields.u}?`);
  expect(shown().detail).toMatch(/read the folders.*run any program/);
  expect(shown().detail).toContain(fields.p);
  for (const bad of [
    "agentteam://join#%",
    `agentteam://leave#${invite}`,
    linkOf({ u: "file:///" }),
    linkOf({ p: "Trust me" }),
  ]) {
    open(bad);
    await until(() => shown()?.detail).toContain("not a whole link");
  }
  expect(desk.commands()).not.toContain("join");

  // Go reads the keys of JSON in any letter case.
  dialog.showMessageBox.mockResolvedValueOnce({ response: 1 });
  open(linkOf({ U: `${fields.u}/elsewhere` }));
  app.emit("second-instance", {}, ["AgentTeam.exe", linkOf({})]);
  await until(() => shown()?.type).toMatch(/info|error/);
  expect(shown().detail).toContain(`Joined ${fields.u} as`);
  expect(dialog.showMessageBox).toHaveBeenCalledTimes(2);
  expect(desk.commands()).toContain("join --no-agents=true");

  const [{ name: server }] = JSON.parse(await desk.cli("status", "--json")).servers;
  const share = () => host.page.shareFolder({ server, write: false });
  expect(await share()).toBeUndefined();
  expect(dialog.showOpenDialog.mock.lastCall[1].title).toContain(fields.u);
  desk.write({ "notes/a.txt": "a" });
  dialog.showOpenDialog.mockResolvedValueOnce({ filePaths: [join(desk.home, "notes")] });
  expect(await share()).toBe("notes");
  expect(await desk.cli("status")).toMatch(/notes: .*, read-only/);
  dialog.showOpenDialog.mockResolvedValueOnce({ filePaths: [desk.home] });
  await expect(share()).rejects.toThrow("--broad");
});
