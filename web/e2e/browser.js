import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { expect } from "vitest";

export const launchOptions = {
  executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
  env: { ...process.env, DBUS_SESSION_BUS_ADDRESS: "disabled:", DBUS_SYSTEM_BUS_ADDRESS: "disabled:" },
  // No name resolves, so neither the browser nor a page can reach beyond loopback.
  args: [
    "--disable-background-networking",
    "--disable-gpu",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
};

export const launch = () => chromium.launch(launchOptions);

export const wide = { width: 1360, height: 860 };
export const narrow = { width: 390, height: 800 };

/** A page whose faults are what the app threw, what its policy blocked, and the dialogs that a script opened. */
export async function openPage(browser, options) {
  const context = await browser.newContext({ viewport: wide, locale: "en-GB", ...options });
  context.setDefaultTimeout(Number(process.env.PATIENCE ?? 45_000));
  const page = await context.newPage();
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && page.faults.push(message.text()));
  page.on("dialog", (dialog) => page.faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
  return page;
}

/** For after each test. It shows what a test that failed was looking at. */
export async function expectNoFaults(page, task) {
  if (task.result?.state === "fail") console.log(page.url(), await page.locator("body").ariaSnapshot());
  expect(page.faults.splice(0)).toEqual([]);
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });

/** Calls the API with the page's login. A route without "/api/" is below the first workspace. */
export async function call(page, method, route, data) {
  const url = new URL(route.startsWith("/api/") ? route : `/api/v1/workspaces/default${route}`, page.url());
  const response = await page.request.fetch(url.href, { method, data });
  expect(response.ok(), `${method} ${route}: ${await response.text()}`).toBe(true);
  return response.status() === 204 ? undefined : response.json();
}

const axe = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

/**
 * Checks what the page shows now, wide and light, and narrow and dark: axe finds nothing serious, and
 * nothing sticks out sideways. With SCREENSHOTS set to a directory, it draws all four there.
 */
export async function inspect(page, name) {
  await page.getByRole("status", { name: "Loading" }).first().waitFor({ state: "detached" });
  if (!(await page.evaluate("!!window.axe"))) await page.evaluate(axe);
  const directory = process.env.SCREENSHOTS;
  const looks = [
    ["narrow", "dark"],
    ...(directory
      ? [
          ["narrow", "light"],
          ["wide", "dark"],
        ]
      : []),
    ["wide", "light"],
  ];
  for (const [size, colorScheme] of looks) {
    await page.setViewportSize({ wide, narrow }[size]);
    await page.emulateMedia({ colorScheme });
    const faults = await page.evaluate(async () => {
      await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
      for (const animation of document.getAnimations()) animation.cancel();
      const { violations } = await window.axe.run({ resultTypes: ["violations"] });
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      const spilling = Array.from(document.querySelectorAll("html, .page-header, .page-body, .toolbar, dialog")).filter(
        (box) => box.scrollWidth > box.clientWidth + 1,
      );
      return [
        ...serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
        ...spilling.map((box) => `too wide: ${box.className}`),
      ];
    });
    if (directory) await page.screenshot({ path: join(directory, `${name}-${size}-${colorScheme}.png`) });
    expect.soft(faults, `${name}, ${size} and ${colorScheme}`).toEqual([]);
  }
}
