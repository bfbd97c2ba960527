// Measures the web app in Chromium, against a real server and daemon on loopback.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { call, launch, openPage } from "../e2e/browser.js";
import { World, writeFiles } from "../e2e/world.js";

const quantile = (values, q) => values.toSorted((a, b) => a - b)[Math.floor(q * (values.length - 1))];

/** The time between frames while a list scrolls by so many pixels in each. */
function frames(list, pixels) {
  return list.evaluate(async (element, step) => {
    const next = () => new Promise(requestAnimationFrame);
    const times = [];
    for (let last = await next(); times.length < 300;) {
      element.scrollTop += step;
      const now = await next();
      times.push(now - last);
      last = now;
    }
    return times;
  }, pixels);
}

async function scrolling(name, list) {
  const still = quantile(await frames(list, 0), 0.5);
  for (const pixels of [40, 200]) {
    const times = await frames(list, pixels);
    const [p50, p95] = [0.5, 0.95].map((q) => quantile(times, q));
    const verdict = p95 / still < 1.5 ? "met" : "missed";
    console.log(
      `| ${name}, ${pixels} px a frame | p95 < 1.5× a still page's frame | p50 ${p50.toFixed(1)} ms, p95 ${p95.toFixed(1)} ms, ${(p95 / still).toFixed(2)}× | ${verdict} |`,
    );
  }
}

async function opening(name, page, url, ready) {
  const times = [];
  for (let i = 0; i < 5; i++) {
    await page.goto(url);
    times.push(
      await (
        await page.waitForFunction((selector) => document.querySelector(selector) && performance.now(), ready)
      ).jsonValue(),
    );
  }
  console.log(`| ${name}, from a reload | | ${quantile(times, 0.5).toFixed(0)} ms | |`);
}

/** The page's processor time for each of some steps, in milliseconds. */
async function cost(page, times, step) {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  async function spent() {
    await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    return (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  }
  const costs = [];
  for (let last = await spent(); costs.length < times;) {
    await step(costs.length);
    const now = await spent();
    costs.push((now - last) * 1000);
    last = now;
  }
  await devtools.detach();
  return quantile(costs, 0.5);
}

async function chatting(page, url) {
  await call(page, "POST", "/conversations", { name: "long" });
  const post = (text) => call(page, "POST", "/conversations/long/messages", { text });
  for (let i = 0; i < 5000; i++) await post(`Message ${i} has **markup** and \`code\`.\n\n- and\n- a list`);
  await page.goto(url);
  await page.locator("article").first().waitFor();
  const typing = () => cost(page, 30, () => page.keyboard.press("a"));
  const hearing = () =>
    cost(page, 10, async (i) => {
      const { seq } = await post(`News ${i}`);
      // It ends with the read mark, and the list of conversations that is read again for that.
      await page.waitForResponse(
        async (response) =>
          response.url().endsWith("/conversations") &&
          (await response.json()).conversations.some(({ read }) => read === seq),
      );
    });
  const few = [await typing(), await hearing()];
  await page.waitForFunction(
    () => {
      const more = document.querySelector(".more");
      more?.scrollIntoView();
      return !more;
    },
    undefined,
    { timeout: 600_000 },
  );
  await page.locator(".chat-scroll").evaluate((log) => log.scrollTo(0, 0));
  const many = [await typing(), await hearing()];
  for (const [i, name] of ["a key", "a new message"].entries())
    console.log(
      `| processor time for ${name}, with 60 and 5,000 messages loaded | | ${few[i].toFixed(1)} and ${many[i].toFixed(1)} ms | |`,
    );
}

const [world, browser] = await Promise.all([World.start(), launch()]);
try {
  const page = await openPage(browser);
  const project = await world.startWithMachine(page, { "README.md": "A project\n" });
  const goroot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
  const source = ["server.go", "transport.go", "request.go", "client.go", "fs.go"]
    .map((name) => readFileSync(join(goroot, "src/net/http", name), "utf8"))
    .join("");
  writeFiles(project, { "large.go": source.split("\n").slice(0, 10_000).join("\n") });
  appendFileSync(
    join(project, "../.agentteam/profile.yaml"),
    `\nruntimes:\n  - name: busy\n    command: ${JSON.stringify([process.execPath, join(import.meta.dirname, "busy-agent.js")])}\n`,
  );

  console.log("| what | target | measured | verdict |\n| --- | --- | --- | --- |");
  const scripts = [];
  page.on("response", (response) => response.request().resourceType() === "script" && scripts.push(response));
  const [entry] = await Promise.all([
    page.waitForResponse(/\/api\/v1\/me$/).then(() => Promise.all(scripts.map((each) => each.body()))),
    page.goto(`${world.url}/w/default/inbox`),
  ]);
  const size = entry.reduce((sum, script) => sum + gzipSync(script).length, 0) / 1000;
  console.log(
    `| gzipped script before the first paint | ≤ 150 KB | ${size.toFixed(0)} KB | ${size <= 150 ? "met" : "missed"} |`,
  );

  await opening("a 10,000-line diff", page, `${world.url}/w/default/folders/laptop/greeter/review`, ".diff-line");
  await page.locator(".hljs-keyword").first().waitFor();
  await scrolling("that diff", page.getByRole("region", { name: "Diff" }));

  await call(page, "POST", "/agents", { name: "busy", machine: "laptop", runtime: "busy", mode: "allow_all" });
  await page.goto(`${world.url}/w/default/c/busy`);
  await call(page, "POST", "/conversations/busy/messages", { text: "Go" });
  await page.getByText("busy worked for").waitFor();
  await opening("a 10,000-event trajectory", page, `${world.url}/w/default/agents/busy/trajectory`, ".trajectory-step");
  const trajectory = page.getByRole("region", { name: "Trajectory" });
  await page.waitForFunction(
    (list) => (list.scrollTo(0, list.scrollHeight), list.textContent.includes("src/file0.go")),
    await trajectory.elementHandle(),
  );
  await trajectory.evaluate((list) => list.scrollTo(0, 0));
  await scrolling("that trajectory", trajectory);

  await chatting(page, `${world.url}/w/default/c/long`);
} finally {
  await Promise.all([browser.close(), world.stop()]);
}
