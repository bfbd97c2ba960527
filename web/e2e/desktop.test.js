// A first day in the desktop app, through the daemon's gateway. Each test goes on where the last ended.
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { button, expectNoFaults, inspect, launch, link, openPage } from "./browser.js";
import { Host } from "./preload.js";
import { files, script } from "./project.js";
import { startProvider } from "./provider.js";
import { send, steer } from "./steer.js";
import { password, root, World } from "./world.js";

let world, other, provider, browser, page, dialog, main, host, laptop, project, invitation;
const streams = [];

beforeAll(async () => {
  [world, browser, provider] = await Promise.all([World.start(script), launch(), startProvider("colleague")]);
  other = new World();
  page = await openPage(browser);
  [dialog, main] = [page.getByRole("dialog"), page.getByRole("main")];
  page.on("console", (message) => /CORS/.test(message.text()) && page.faults.push(message.text()));
  page.on("websocket", (socket) => streams.push(socket));
  laptop = world.computer("laptop");
  // Looking for runtimes starts each one, so this computer has only one.
  const bin = join(laptop.home, "bin");
  mkdirSync(bin);
  symlinkSync(join(world.runtimes, "claude"), join(bin, "claude"));
  laptop.env.PATH = `${bin}:/usr/bin:/bin`;
  project = laptop.repository("greeter", { ...files, "docs/logo.md": "![The logo](logo.png)\n" });
  writeFileSync(join(project, "docs/logo.png"), readFileSync(join(root, "web/public/icon-192.png")));
  [host] = await Promise.all([
    Host.start(laptop, page),
    world.startServer(),
    other.startServer("--oidc-issuer", provider.url, "--oidc-client-id", "app", "--oidc-name", "Company"),
  ]);
});
afterEach(({ task }) => expectNoFaults(page, task));
afterAll(async () => {
  await Promise.all([browser?.close(), world?.stop(), other?.stop()]);
  for (const listener of [host, provider]) listener?.server.close();
});

const heading = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
const openStreams = () => streams.filter((socket) => !socket.isClosed());
const profile = () => readFileSync(join(laptop.home, ".agentteam/profile.yaml"), "utf8");
const nameOf = ({ tlsUrl }) => new URL(tlsUrl).host;
const firstLink = async ({ server }) => (await server.prints(/https:\S+\/signin#[\w.-]+/))[0];

async function fill(scope, fields, action) {
  for (const [label, text] of Object.entries(fields)) await scope.getByLabel(label, { exact: true }).fill(text);
  await button(scope, action).click();
}

async function fromMenu(name) {
  await page.locator(".switcher").click();
  await page.getByRole("menuitem", { name }).click();
}

/** Goes to a page as the menu does, without loading the app again. */
const go = (path) => host.tell({ type: "navigate", path: `/w/default${path}` });

/** Calls the selected server from outside the page. */
async function call(method, route, data) {
  const url = host.receipt.url + (route.startsWith("/api/") ? route : `/api/v1/workspaces/default${route}`);
  const headers = { Authorization: `Bearer ${host.bearer}` };
  return page.request.fetch(url, { method, data, headers, failOnStatusCode: true });
}

async function download(target) {
  const [file] = await Promise.all([page.waitForEvent("download"), target.click()]);
  return readFileSync(await file.path(), "utf8");
}

test("a pin is confirmed, the first link signs in, and this computer becomes a machine", async () => {
  await page.goto(host.url);
  await page.evaluate("window.loadedOnce = true");
  await heading("Connect to a server");
  await inspect(page, "desktop-address");
  await fill(page, { "Address or link": nameOf(world) }, "Continue");
  await page.getByText((await world.server.prints(/sha256\/\/[\w+/=-]+/))[0]).waitFor();
  await inspect(page, "desktop-pin");
  await button(page, "It matches").click();
  await page.getByText("Nobody has set it up yet").waitFor();
  await button(page, "Back").click();

  await fill(page, { "Address or link": await firstLink(world) }, "Continue");
  await fill(page, { "Your name": "owner", Password: password }, "Create my account");
  await page.getByText("May it run agents?").waitFor();
  await inspect(page, "desktop-computer");
  expect(streams).toEqual([]);
  await fill(page, { "Machine name": "laptop" }, "Continue");
  await page.getByText("laptop is connected").waitFor();
});

test("this computer shows as added, and shares a folder through the host", async () => {
  await link(page, "Machines").click();
  await button(page, "Add a machine").click();
  expect(await button(dialog, "Already added").isDisabled()).toBe(true);
  await button(dialog, "Get the command").click();
  await dialog.getByText("agentteam join").waitFor();
  expect(await dialog.locator("a[href^='agentteam:']").count()).toBe(0);
  await inspect(page, "desktop-add-machine");
  await button(dialog, "Close").click();

  host.picked = project;
  await link(main, "laptop").click();
  await button(page, "Share a folder").click();
  await dialog.getByLabel("Read and write").check();
  await button(dialog, "Choose the folder…").click();
  await link(main, "greeter").waitFor();
  await go("/start");
});

test("send, approve, review, comment and rewind", () => steer(page, project));

test("a new bearer takes over the streams, and the page stays as it is", async () => {
  const box = page.getByRole("textbox", { name: "Message fixer" });
  await box.fill("Half a thought");
  const element = await box.elementHandle();
  const events = page.waitForRequest(/\/events/);
  const old = host.bearer;
  await host.rotate();
  expect(host.bearer).not.toBe(old);
  expect((await events).headers().authorization).toBe(`Bearer ${host.bearer}`);
  await expect.poll(() => openStreams().map((socket) => socket.url().split("=")[1])).toEqual([host.bearer]);
  expect(await element.evaluate((input) => input.isConnected && input.value)).toBe("Half a thought");
});

test("a failed reconciliation can be retried, and then images and links work and nothing is sent twice", async () => {
  await go("/folders/laptop/greeter/files/docs/logo.md");
  const logo = page.getByRole("img", { name: "The logo" });
  await logo.waitFor();
  await button(page, "New channel").click();
  const sent = [];
  page.on("request", (request) => request.method() === "POST" && sent.push(request.url()));

  host.trouble = "The daemon does not answer.";
  await host.control("revoke");
  await fill(dialog, { Name: "refused" }, "Create");
  await dialog.getByRole("alert").getByText("this was not done").waitFor();
  await button(dialog, "Cancel").click();
  await page.getByText("The daemon does not answer.").waitFor();
  await inspect(page, "desktop-trouble");
  host.trouble = undefined;
  await button(page, "Retry").click();
  await page.getByText("The daemon does not answer.").waitFor({ state: "detached" });

  expect(await logo.getAttribute("src")).toContain(host.bearer);
  await expect.poll(() => logo.evaluate((image) => image.complete && image.naturalWidth)).toBe(192);
  expect(await download(link(main, "Download"))).toBe("![The logo](logo.png)\n");
  expect(sent).toHaveLength(1);

  await call("POST", "/memories", { name: "notes" });
  await call("PUT", "/memories/notes/notes/plan.md", Buffer.from("# The plan\n"));
  await go("/memory/notes?note=plan.md");
  await heading("The plan");
  expect(await download(link(main, "Download"))).toBe("# The plan\n");
});

test("the shared pages and an attachment pass the gateway", async () => {
  const refused = [];
  const hear = (response) => response.ok() || refused.push(response.url());
  page.on("response", hear);
  const settings = ["", "/members", "/sharing", "/tokens", "/audit"].map((tab) => `/settings${tab}`);
  for (const path of ["/inbox", "/tasks", "/schedules", "/skills", "/agents/fixer/trajectory", ...settings]) {
    await go(path);
    await page.locator(`a[aria-current=page][href="/w/default${path}"]`).first().waitFor();
    await page.getByRole("status", { name: "Loading" }).first().waitFor({ state: "detached" });
  }
  await page.getByRole("navigation").getByRole("link", { name: "fixer" }).click();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "a.txt", mimeType: "text/plain", buffer: Buffer.from("attached") });
  await button(page, "Remove a.txt").waitFor();
  await send(page, "Drop the exclamation mark.");
  expect(await download(page.getByRole("link", { name: "a.txt" }))).toBe("attached");
  page.off("response", hear);
  expect(refused).toEqual([]);
});

test("a login that has ended is renewed in place", async () => {
  const { logins } = await (await call("GET", "/api/v1/me/logins")).json();
  const log = await page.getByRole("log").elementHandle();
  await call("DELETE", `/api/v1/me/logins/${logins[0].id}`);
  await button(page, "Sign in again").click();
  await fill(dialog, { Password: "not the password" }, "Sign in");
  await dialog.getByRole("alert").waitFor();
  await inspect(page, "desktop-sign-in-again");
  await fill(dialog, { Password: password }, "Sign in");
  await page.getByText("has ended").waitFor({ state: "detached" });
  expect(await log.evaluate((element) => element.isConnected)).toBe(true);
});

test("the statistics count this computer's agents, all or some", async () => {
  await call("POST", "/agents", { name: "idle", machine: "laptop", runtime: "claude" });
  await go("/machines/laptop/statistics");
  await page.getByText("3 messages received").waitFor();
  await page.getByRole("img", { name: "Tokens by day" }).waitFor();
  await inspect(page, "desktop-statistics");
  await button(main, "idle").click();
  await heading("Nothing in this period");
  await button(main, "fixer").click();
  await button(main, "24 hours").click();
  await page.getByRole("img", { name: "Messages by hour" }).waitFor();
});

test("providers, runtimes, MCP servers and settings go into the profile, and secrets do not come back", async () => {
  const act = async (name, item) => {
    await button(main, `Actions for ${name}`).click();
    await page.getByRole("menuitem", { name: item }).click();
  };
  await link(main, "Runtimes").click();
  await button(main, "Add a provider").click();
  await fill(dialog, { Name: "scripted", URL: world.modelUrl, Key: "a-made-up-key" }, "Save");
  await act("scripted", "Edit");
  await button(dialog, "Save").click();
  await act("Claude Code", "Edit");
  await fill(dialog, { Model: "another-model" }, "Save");
  await dialog.waitFor({ state: "detached" });
  await inspect(page, "desktop-runtimes");
  expect(profile()).toContain("another-model");

  await link(main, "MCP").click();
  await button(main, "Add a server").click();
  const server = { Name: "docs", Program: "/bin/cat", Arguments: "-u", Variables: "TOKEN=hidden\nOLD=1" };
  await fill(dialog, server, "Save");
  await act("docs", "Edit");
  await dialog.getByLabel("OLD").uncheck();
  await inspect(page, "desktop-mcp");
  await button(dialog, "Save").click();
  await act("docs", "Turn off");
  await main.getByText("Off", { exact: true }).waitFor();
  expect([/TOKEN: hidden/.test(profile()), /OLD/.test(profile())]).toEqual([true, false]);
  await act("docs", "Remove");
  await button(dialog, "Remove").click();
  await heading("No MCP servers yet");

  await link(main, "Settings").click();
  await page.getByLabel("Keep agents and folders available").check();
  await fill(main, { Variables: "EDITOR=hidden" }, "Save");
  await page.getByLabel("EDITOR").waitFor();
  expect(await page.getByLabel("Add or replace").inputValue()).toBe("");
  expect(profile()).toMatch(/keep_running: true/);
  expect(profile()).toContain("a-made-up-key");

  await host.tell({ type: "update", version: "9.0.0" });
  await button(page, "Update and restart").click();
  await expect.poll(() => host.updates).toBe(1);
  await inspect(page, "desktop-settings");
  await button(page, "Later").click();
});

test("another server, joined by OIDC, shows nothing of the first", async () => {
  await fromMenu("Add a server");
  await expect.poll(openStreams).toEqual([]);
  await fill(page, { "Address or link": await firstLink(other) }, "Continue");
  await button(page, "Continue with Company").click();
  await page.getByLabel("It only serves").check();
  await fill(page, { "Machine name": "visitor" }, "Continue");
  await page.getByText("visitor is connected").waitFor();
  await page.getByText("No agents yet").waitFor();
  expect(profile().match(/agents: true/g)).toHaveLength(1);
});

test("the menu leads out of the list of servers, and agents can be allowed later", async () => {
  await fromMenu("All servers");
  await heading("Choose a workspace");
  await go("/machines/visitor/runtimes");
  await button(main, "Allow…").click();
  await button(dialog, "Allow").click();
  await button(main, "Forbid…").waitFor();
  expect(profile().match(/agents: true/g)).toHaveLength(2);
});

test("another machine has no local tabs, and a computer that was revoked can be added again", async () => {
  const invite = await (await call("POST", "/machine-invites", {})).json();
  await other.computer("tower").cli("join", invite.join, "--name", "tower");
  await go("/machines/tower");
  await main.getByText("Offline", { exact: true }).waitFor();
  expect(await link(main, "Statistics").or(button(main, "Share a folder")).count()).toBe(0);

  await call("DELETE", "/machines/visitor/key");
  await link(page, "Machines").click();
  await button(page, "Add a machine").click();
  await button(dialog, "Add it").click();
  await fill(dialog, { "Machine name": "returned" }, "Add this computer");
  await button(dialog, "Already added").waitFor();
  await button(dialog, "Close").click();
  await link(main, "returned").click();
  await link(main, "Statistics").waitFor();
});

test("the menu switches back, and signing out leads to the other server", async () => {
  await fromMenu(nameOf(world));
  await heading("Inbox");
  await link(page, "Machines").click();
  await link(main, "laptop").waitFor();
  expect(await link(main, "tower").count()).toBe(0);

  invitation = await (await call("POST", "/invitations", {})).json();
  await button(page, "Sign out").click();
  await page.getByText("This computer has joined it.").waitFor();
  await inspect(page, "desktop-workspaces");
  await button(page, "Open default").click();
  await link(page, "admin Settings").waitFor();
});

test("an invitation makes an account, for which this computer is someone else's", async () => {
  await fromMenu("Add a server");
  await fill(page, { "Address or link": invitation.url }, "Continue");
  await page.getByText("owner has invited you").waitFor();
  await fill(page, { "Your name": "guest", Password: password }, "Join");
  await page.getByText("for another workspace or person").waitFor();
  expect(await button(main, "Add it").isDisabled()).toBe(true);
  await inspect(page, "desktop-first-run");
});

const stored = () => page.evaluate("JSON.stringify(localStorage)");

test("a draft is kept on this computer", async () => {
  await call("POST", "/conversations", { name: "plans" });
  await go("/c/plans");
  await page.getByRole("textbox", { name: "Message #plans" }).fill("Not sent");
  expect(await stored()).toContain("Not sent");
});

test("a server with another key is not trusted unasked", async () => {
  await other.server.stop();
  rmSync(join(other.directory, "server"), { recursive: true });
  await other.startServer();
  await fromMenu("Add a server");
  await fill(page, { "Address or link": await firstLink(other) }, "Continue");
  await heading("This server's key has changed");
  await inspect(page, "desktop-changed-pin");
  await button(page, "Back").click();
  await button(page, "Cancel").click();
  await link(page, "guest Settings").waitFor();
  expect(await page.evaluate("window.loadedOnce")).toBe(true);
});

test("signing out in the list of servers forgets that login's drafts", async () => {
  expect(await stored()).toContain("Not sent");
  await fromMenu("All servers");
  await button(page, `Sign out of ${nameOf(world)}`).click();
  await expect.poll(stored).not.toContain("Not sent");
});
