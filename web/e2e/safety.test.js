// What files, agents and other sites contain stays inert, and the app costs little.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { button, call, expectNoFaults, launch, link, openPage } from "./browser.js";
import { files } from "./project.js";
import { send } from "./steer.js";
import { World, writeFiles } from "./world.js";

let world, browser, page, project, elsewhere, markup, markdown;
const calls = [];
const visit = (path) => page.goto(`${world.url}/w/default/${path}`);
const name = "<img src=x onerror=alert(1)>.txt";

beforeAll(async () => {
  elsewhere = createServer((request, response) => {
    if (request.url.startsWith("/leak")) calls.push(request.url);
    response.setHeader("Content-Type", "text/html").end("<title>Another site</title>");
  }).listen(0, "127.0.0.1");
  await once(elsewhere, "listening");
  elsewhere.url = `http://127.0.0.1:${elsewhere.address().port}`;
  markup = `<script>alert(1)</script><img src="${elsewhere.url}/leak" onerror="alert(2)"><iframe src="${elsewhere.url}/leak"></iframe>`;
  markdown = `${markup}\n\n![picture](${elsewhere.url}/leak) ![own](/icon.svg?leak) [run](javascript:alert(3)) [data](data:text/html,x) [site](${elsewhere.url}/)\n\nThe end.`;
  [world, browser] = await Promise.all([
    World.start({ "Show it": [{ tool: "Read", input: { file_path: name } }, { text: markdown }] }),
    launch(),
  ]);
  page = await openPage(browser);
  project = await world.startWithMachine(page, files);
  writeFiles(project, {
    [name]: markup,
    "page.html": markup,
    "notes.md": markdown,
    "drawing.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40" onload="alert(4)"><script>alert(5)</script><image href="${elsewhere.url}/leak"/></svg>`,
  });
});
afterEach(async ({ task }) => {
  await expectNoFaults(page, task);
  expect(calls).toEqual([]);
});
afterAll(() => Promise.all([browser?.close(), world?.stop(), elsewhere?.close()]));

async function expectInert(scope) {
  expect(await scope.locator("script, iframe, [onerror], a[href^='javascript:'], a[href^='data:']").count()).toBe(0);
}

test("names, files and diffs show their markup as text", async () => {
  await visit("folders/laptop/greeter/files");
  const tree = page.getByRole("navigation", { name: "Files" });
  for (const file of [name, "page.html", "notes.md"]) {
    await link(tree, file).click();
    await link(page.getByRole("navigation", { name: "Path" }), file).waitFor();
    await page.getByText("<script>alert(1)</script>").waitFor();
    await expectInert(page.getByRole("main"));
  }
  await link(tree, "drawing.svg").click();
  await expect.poll(() => page.getByAltText("drawing.svg").evaluate((image) => image.naturalWidth)).toBe(40);
  await link(page, "Changes").click();
  await page.getByRole("region", { name: "Diff" }).getByText("<script>alert(1)</script>").first().waitFor();
  await expectInert(page.getByRole("main"));
});

test("a file whose name is not UTF-8 opens, also after a reload", async () => {
  writeFileSync(Buffer.from(`${join(project, "caf")}\xe9.txt`, "latin1"), "found by its bytes\n");
  await visit("folders/laptop/greeter/files");
  await page.getByRole("region", { name: "Directory" }).getByText("caf\ufffd.txt").click();
  await page.reload();
  await page.getByText("found by its bytes").waitFor();
  await link(page, "Changes").click();
  await page.getByRole("region", { name: "Diff" }).getByText("found by its bytes").waitFor();
});

test("messages and tool output stay inert, and an agent's Markdown loads no image", async () => {
  await call(page, "POST", "/agents", { name: "fixer", machine: "laptop", runtime: "claude", folder: "greeter" });
  await visit("c/fixer");
  await send(page, `Show it: ${markup}`);
  const log = page.getByRole("log");
  await log.getByRole("button", { name: "fixer worked for" }).click();
  await log.locator("summary", { hasText: "Read" }).click();
  await expect.poll(() => log.getByText("<script>alert(1)</script>").count()).toBe(3);
  await expectInert(log);
  expect(await log.locator("img").count()).toBe(0);
  expect(await link(log, "site").getAttribute("rel")).toBe("noopener noreferrer");
});

test("the policy stops markup that did get in", async () => {
  await page.evaluate((html) => document.body.insertAdjacentHTML("beforeend", html), markup);
  await expect.poll(() => page.faults.length).toBeGreaterThanOrEqual(3);
  expect(page.faults.splice(0).join()).not.toContain("dialog:");
});

test("a page on another port can neither act nor read with the login", async () => {
  const other = await page.context().newPage();
  await other.goto(elsewhere.url);
  const statuses = [];
  other.on("response", (response) => statuses.push(response.status()));
  await other.evaluate(async (base) => {
    const options = { credentials: "include", mode: "no-cors" };
    await Promise.allSettled([
      fetch(`${base}/agents/fixer/stop`, { ...options, method: "POST" }),
      fetch(`${base}/machines/laptop/folders/greeter/files/go.mod`, options),
    ]);
  }, `${world.url}/api/v1/workspaces/default`);
  await other.goto(elsewhere.url);
  await other.setContent(`<form method="post" action="${world.url}/api/v1/auth/sign-out"><button>Go</button></form>`);
  await button(other, "Go").click();
  await other.getByText("another site or port").waitFor();
  expect(statuses.filter((status) => status !== 403)).toEqual([200]);
  await other.close();
});

test("only a person's action counts as activity", async () => {
  await visit("machines");
  const laptop = link(page.getByRole("main"), "laptop");
  await laptop.waitFor();
  // The page's clock moves only here, so a slow machine changes nothing. First the page's opening is long past.
  const pass = () =>
    page.evaluate(() => {
      const [later, date] = [performance.now() + 10_000, Date.now() + 10_000];
      performance.now = () => later;
      Date.now = () => date;
    });
  const originOf = async (pattern) => (await page.waitForRequest(pattern)).headers()["agentteam-origin"];
  await pass();
  expect((await Promise.all([originOf(/\/folders$/), laptop.click()]))[0]).toBe("user_interactive");
  await link(page.getByRole("main"), "greeter").waitFor();
  await pass();
  await expect.poll(() => originOf(/\/activity$/)).toBe("background");
  // Coming back to the tab reads the folders again, but is no click.
  const [refocused] = await Promise.all([
    originOf(/\/folders$/),
    page.evaluate(() => document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))),
  ]);
  expect(refocused).toBe("background");
});

test("a review opens on one round trip to the desktop, with under 150 KB of script", async () => {
  const fresh = await openPage(browser, { storageState: await page.context().storageState(), serviceWorkers: "block" });
  const scripts = [];
  fresh.on(
    "response",
    (response) =>
      response.request().resourceType() === "script" && !response.url().includes("worker") && scripts.push(response),
  );
  // No answer is let through until all three are asked for, so none can depend on another.
  const held = [];
  await fresh.route(/\/folders/, (route) =>
    route.request().url().includes("/api/") ? held.push(route) : route.continue(),
  );
  await fresh.goto(`${world.url}/w/default/folders/laptop/greeter/review`);
  await expect.poll(() => held.filter((route) => route.request().url().includes("/review/")).length).toBe(3);
  const sizes = await Promise.all(scripts.map(async (response) => gzipSync(await response.body()).length));
  expect(sizes.reduce((a, b) => a + b)).toBeLessThan(150_000);
  await Promise.all(held.splice(0).map((route) => route.continue()));
  await fresh.getByRole("region", { name: "Diff" }).getByText("found by its bytes").waitFor();
});

test("of a 10,000-line diff only what is near the view is in the page", async () => {
  writeFiles(project, { "zz.go": Array.from({ length: 10_000 }, (_, i) => `var line${i + 1} = "${i}"\n`).join("") });
  await visit("folders/laptop/greeter/review");
  const diff = page.getByRole("region", { name: "Diff" });
  await expect
    .poll(
      async () => (
        await diff.evaluate((list) => list.scrollTo(0, list.scrollHeight)),
        diff.getByText("line10000").count()
      ),
    )
    .toBe(1);
  expect(await diff.locator(".diff-line").count()).toBeLessThan(150);
});
