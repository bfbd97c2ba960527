// One person's first day, in order: each test goes on where the last ended.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { button, call, expectNoFaults, inspect, launch, link, openPage } from "./browser.js";
import { files, script } from "./project.js";
import { send, steer } from "./steer.js";
import { password, World } from "./world.js";

let world, browser, page, laptop, daemon, project;

beforeAll(async () => {
  [world, browser] = await Promise.all([World.start(script), launch()]);
  await world.startServer();
  page = await openPage(browser);
  laptop = world.computer("laptop");
  project = laptop.repository("greeter", files);
});
afterEach(({ task }) => expectNoFaults(page, task));
afterAll(() => Promise.all([browser?.close(), world?.stop()]));

test("the first link makes an account, which then signs in by password", async () => {
  await page.goto(await world.setUpLink());
  await page.getByLabel("Your name").fill("owner");
  expect(page.url()).not.toContain("#");
  await page.getByLabel("Password").fill(password);
  await inspect(page, "set-up");
  await button(page, "Create my account").click();
  await button(page, "Sign out").click();

  await page.getByLabel("Name").fill("owner");
  await page.getByLabel("Password").fill("not the password");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").waitFor();
  await inspect(page, "sign-in");
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Get started" }).waitFor();
  expect(await page.evaluate("document.cookie")).toBe("");
});

test("the first-run page gives the command for a machine, and notices it", async () => {
  const [, ...command] = (await page.getByText("agentteam join").textContent()).split("\n")[0].split(" ");
  await inspect(page, "first-run");
  await laptop.cli(...command, "--name", "laptop");
  daemon = laptop.start("daemon");
  await page.getByText("laptop is connected").waitFor();
  await laptop.cli("share", project, "--write");
  await page.getByText("greeter is shared").waitFor();
});

test("send, approve, review, comment and rewind", () => steer(page, project, (name) => inspect(page, name)));

test("one file's changes can be discarded", async () => {
  await link(page, "Changes").click();
  await button(page, "Discard the changes to src/greet.go").click();
  await button(page.getByRole("dialog"), "Discard").click();
  await button(page, "Discard the changes to src/greet.go").waitFor({ state: "detached" });
  expect(readFileSync(join(project, "src/greet.go"), "utf8")).toBe(files["src/greet.go"]);
  await button(page, "Discard the changes to src/greet_test.go").waitFor();
});

test("a reply streams, outlasts a reload, and can be interrupted", async () => {
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox").fill("fix");
  await inspect(page, "jump");
  await page.keyboard.press("Enter");
  await send(page, "Think it over.");
  await page.getByText("Let me think about this for a while").waitFor();
  await page.reload();
  await page.getByText("Let me think about this for a while").waitFor();
  await button(page, "Interrupt").click();
  await page.getByText("Interrupted", { exact: true }).waitFor();
});

test("a draft survives a reload and a dropped connection, and is sent once", async () => {
  const box = page.getByRole("textbox", { name: "Message fixer" });
  await box.fill("An unsent thought");
  await page.reload();
  expect(await box.inputValue()).toBe("An unsent thought");

  await daemon.stop();
  await world.server.stop();
  await page.getByText("No connection to the server").waitFor();
  await box.press("Enter");
  await page.getByText("Your message is kept").waitFor();
  await inspect(page, "offline");
  await world.startServer();
  await page.getByText("No connection to the server").waitFor({ state: "detached" });

  // This time the server takes it, and the answer is lost.
  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await box.press("Enter");
  await page.getByText("Waiting for laptop to come online").waitFor();
  await button(page, "Send").click();
  await expect.poll(() => box.inputValue()).toBe("");
  const { messages } = await call(page, "GET", "/messages?q=unsent");
  expect(messages).toHaveLength(1);
  await button(page, "Withdraw").click();
  await page.getByText("Withdrawn").waitFor();
});

test("a folder of a machine that is offline says so, and comes back by itself", async () => {
  await link(page, "Files").click();
  await page.getByRole("heading", { name: "Offline", exact: true }).waitFor();
  await inspect(page, "machine-offline");
  daemon = laptop.start("daemon");
  await page.getByRole("region", { name: "Directory" }).getByText("README.md").waitFor();
});

test("a phone signs in by the code, once, and is signed out from here", async () => {
  await page.goto(`${world.url}/w/default/settings`);
  await button(page, "Show a code").click();
  const shown = new URL(await page.getByRole("dialog").locator("pre").textContent());
  await inspect(page, "phone-code");
  const [phone, late] = await Promise.all([openPage(browser), openPage(browser)]);
  await phone.goto(world.url + shown.pathname + shown.hash);
  await phone.getByRole("heading", { name: "Inbox" }).waitFor();
  await late.goto(world.url + shown.pathname + shown.hash);
  await late.getByText("This link does not work").waitFor();

  await page.reload();
  await button(page.getByRole("main"), "Sign out").click();
  await phone.getByRole("heading", { name: "Sign in" }).waitFor();
});
