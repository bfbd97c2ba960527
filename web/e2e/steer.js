// The day's work with an agent, which must go the same way in each entry.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { button, link } from "./browser.js";

export async function send(page, text) {
  await page.getByRole("textbox", { name: /^Message/ }).fill(text);
  await page.keyboard.press("Enter");
}

/** Starts on a page that has a "New agent" button. Calls look with the name of each state on the way. */
export async function steer(page, project, look = async () => {}) {
  const greeting = () => readFileSync(join(project, "src/greet.go"), "utf8");
  const dialog = page.getByRole("dialog");
  const log = page.getByRole("log");

  await button(page.getByRole("main"), "New agent").click();
  await dialog.getByLabel("Name").fill("fixer");
  await dialog.getByLabel("Runtime").selectOption("claude");
  await look("new-agent");
  await button(dialog, "Create").click();

  await send(page, "Fix the greeting, and add a test.");
  const request = page.getByRole("region", { name: "fixer asks for permission" });
  await request.getByText("sed -i").first().waitFor();
  await log.locator("summary", { hasText: "Read" }).click();
  await log.getByText("Helo, %s").first().waitFor();
  await look("permission");
  expect(greeting()).toContain("Helo");
  await button(request, "Allow").click();
  await log.getByText("2 files changed").waitFor();
  expect(await log.getByText("I fixed the typo").count()).toBe(1);
  await look("conversation");

  await link(log, "Review").click();
  await button(page, "Comment on added line 7").first().click();
  await page.getByRole("textbox", { name: "Comment on line 7" }).fill("Drop the exclamation mark.");
  await look("review");
  await button(page, "Side by side").click();
  await look("review-split");
  await button(page, "Send 1 comment").click();
  await button(dialog, "Send").click();
  await log.getByText("src/greet.go:7").waitFor();
  await log.getByText("Noted: I will leave it out").waitFor();
  await expect.poll(() => log.getByText("fixer worked for").count()).toBe(2);

  await button(log, "Rewind").click();
  await dialog.getByText("is removed").waitFor();
  await look("rewind");
  await button(dialog, "Rewind").click();
  await page.getByText("2 paths put back").waitFor();
  expect([greeting().includes("Helo"), existsSync(join(project, "src/greet_test.go"))]).toEqual([true, false]);
  await button(page, "Undo").click();
  await expect.poll(greeting).toContain("Hello");
}
