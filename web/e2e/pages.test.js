// Every page, on a server that has something to show on each.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { button, call, expectNoFaults, inspect, launch, link, narrow, openPage, wide } from "./browser.js";
import { files, script } from "./project.js";
import { send } from "./steer.js";
import { binary, password, root, World, writeFiles } from "./world.js";

let world, browser, page, project, guest;
const visit = (path) => page.goto(`${world.url}/w/default/${path}`);
const dialog = () => page.getByRole("dialog");
const main = () => page.getByRole("main");

async function fill(fields, action) {
  for (const [label, value] of Object.entries(fields)) await dialog().getByLabel(label, { exact: true }).fill(value);
  await button(dialog(), action).click();
}

beforeAll(async () => {
  const question = {
    question: "Which colour?",
    header: "Colour",
    multiSelect: false,
    options: [
      { label: "red", description: "Warm" },
      { label: "blue", description: "Cool" },
    ],
  };
  [world, browser] = await Promise.all([
    World.start({
      ...script,
      "Ask me": [{ tool: "AskUserQuestion", input: { questions: [question] } }, { text: "Blue it is." }],
      "Get it reviewed": [
        { tool: "request_review", input: { summary: "Fixed the typo in the greeting." } },
        { text: "I have asked for a review." },
      ],
    }),
    launch(),
  ]);
  page = await openPage(browser);
  project = await world.startWithMachine(page, {
    ...files,
    "icon.png": readFileSync(join(root, "web/public/icon-192.png")),
  });
});
afterEach(({ task }) => expectNoFaults(page, task));
afterAll(() => Promise.all([browser?.close(), world?.stop()]));

test("without agents the app opens on the files, and offers the runtimes that it found", async () => {
  await page.goto(world.url);
  await button(main(), "Claude Code").waitFor();
  await inspect(page, "directory");
  await button(main(), "Claude Code").click();
  await fill({ Name: "fixer" }, "Create");
  await send(page, "Fix the greeting, and add a test.");
  await button(page, "Allow").click();
  await page.getByText("2 files changed").waitFor();
});

test("files are shown, searched, uploaded, downloaded, deleted and put back", async () => {
  await visit("folders");
  await link(main(), "greeter").waitFor();
  await inspect(page, "folders");
  await link(main(), "greeter").click();
  const tree = page.getByRole("navigation", { name: "Files" });
  await link(tree, "icon.png").click();
  await expect.poll(() => page.getByAltText("icon.png").evaluate((image) => image.naturalWidth)).toBe(192);
  await link(tree, "README.md").click();
  await page.getByRole("heading", { name: "Greeter", exact: true }).waitFor();
  await inspect(page, "markdown");
  await link(page, "the code").click();
  await page.locator(".hljs-keyword", { hasText: "func" }).waitFor();
  await inspect(page, "code");

  await link(page, "Search").click();
  await page.getByRole("searchbox").fill("greet");
  await page.getByRole("link", { name: "func Greet(name" }).waitFor();
  await inspect(page, "file-search");

  await link(page, "Files").click();
  const name = "a 100% #new+file é.txt";
  for (const text of ["first", "second"]) {
    await page.locator("input[type=file]").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
    if (text === "second") await button(dialog(), "Replace").click();
    await expect.poll(() => readFileSync(join(project, name), "utf8")).toBe(text);
    await button(page, "Upload").and(page.locator(":enabled")).waitFor();
  }
  await link(tree, name).click();
  const [download] = await Promise.all([page.waitForEvent("download"), link(page, "Download").click()]);
  expect([download.suggestedFilename(), readFileSync(await download.path(), "utf8")]).toEqual([name, "second"]);
  await button(page, "Move to the trash").click();
  await page.getByText("to the trash.").waitFor();
  await visit("folders/laptop/greeter/trash");
  await inspect(page, "trash");
  await button(page, "Put back").last().click();
  await expect.poll(() => readFileSync(join(project, name), "utf8")).toBe("first");
  await link(page, "Recovery points").click();
  await button(page, "Restore").first().waitFor();
  await inspect(page, "points");
});

test("an invited member joins, and reads only what is opened to them", async () => {
  writeFiles(project, { ".env": "SECRET=1\n" });
  await visit("settings/members");
  await button(page, "Invite").click();
  await fill({ "Who is it for?": "the reviewer" }, "Make a link");
  const invitation = new URL(await dialog().locator("pre").textContent());
  guest = await openPage(browser);
  await guest.goto(world.url + invitation.pathname + invitation.hash);
  await guest.getByLabel("Your name").fill("reviewer");
  await guest.getByLabel("Password").fill(password);
  await inspect(guest, "invitation");
  await button(guest, "Join").click();
  await guest.getByRole("heading", { name: "Get started" }).waitFor();
  await page.reload();
  await main().getByText("reviewer").waitFor();
  await inspect(page, "members");

  await visit("folders/Laptop/Greeter/files");
  await button(page, "Share").click();
  await Promise.all([
    page.waitForResponse(/\/grants\//),
    dialog().getByLabel("Access for reviewer").selectOption("read"),
  ]);
  await inspect(page, "share");
  await guest.goto(world.url);
  const listing = guest.getByRole("region", { name: "Directory" });
  await listing.getByText("README.md").waitFor();
  expect([await listing.getByText(".env").count(), await button(guest, "Upload").count()]).toEqual([0, 0]);
  await visit("settings/sharing");
  await page.getByText("reviewer can read").waitFor();
  await inspect(page, "sharing");
});

test("a channel has mentions, attachments, threads, unread marks and search", async () => {
  await button(page, "New channel").click();
  for (const member of ["fixer", "reviewer"]) await dialog().getByLabel(member).check();
  await fill({ Name: "release" }, "Create");
  await page.getByRole("heading", { name: "#release", exact: true }).waitFor();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("attached") });
  await button(page, "Remove notes.txt").waitFor();
  await page.getByRole("textbox", { name: "Message #release" }).pressSequentially("@fi");
  await page.keyboard.press("Tab");
  await page.keyboard.type("Drop the exclamation mark");
  await page.keyboard.press("Enter");
  await page.getByText("Noted: I will leave it out").waitFor();

  await guest.getByRole("link", { name: "release 2 unread" }).click();
  await guest.getByRole("link", { name: "notes.txt" }).waitFor();
  await link(guest, "release").waitFor();
  await link(guest, "Reply in a thread").first().click();
  await guest.getByRole("textbox", { name: "Reply in the thread" }).fill("Agreed, plainer is better.");
  await guest.keyboard.press("Enter");
  await link(page, "1 reply").click();
  await page.getByRole("log", { name: "Thread" }).getByText("plainer is better").waitFor();
  await inspect(page, "thread");

  await visit("search?q=plainer");
  await inspect(page, "search");
  await page.getByRole("link", { name: "plainer is better" }).click();
  await page.locator(".marked", { hasText: "plainer is better" }).waitFor();
});

test("a channel's members are offered only what they may do", async () => {
  const offers = async (who) => {
    await who.getByRole("button", { name: /^Members/ }).click();
    const names = await who.getByRole("dialog").getByRole("button").allTextContents();
    await who.keyboard.press("Escape");
    return names.filter(Boolean).sort();
  };
  expect(await offers(page)).toEqual(["Archive the channel", "Remove", "Remove"]);
  expect(await offers(guest)).toEqual(["Leave"]);
  const box = guest.getByRole("textbox", { name: "Message #release" });
  await box.pressSequentially("@");
  await guest.getByRole("option", { name: "@owner" }).waitFor();
  expect(await guest.getByRole("option", { name: "@fixer" }).count()).toBe(0);

  // The owner's turn waits for an answer, and the guest's behind it.
  await call(page, "PUT", "/agents/fixer/grants/reviewer", { access: "talk" });
  await guest.getByRole("option", { name: "@fixer" }).waitFor();
  await call(page, "POST", "/conversations/release/messages", { text: "@fixer Ask me" });
  await page.getByLabel("blue").waitFor();
  await box.fill("@fixer Drop the exclamation mark");
  await guest.keyboard.press("Enter");
  await button(guest, "Withdraw").waitFor();
  await button(page, "Cancel").click();
  await button(guest, "Send again").waitFor();
  await button(page, "Interrupt").click();
  await page.getByText("Interrupted", { exact: true }).nth(1).waitFor();
  expect(await button(page, "Send again").count()).toBe(1);
  await call(page, "DELETE", "/conversations/release/members/fixer");
  await button(page, "Send again").waitFor({ state: "detached" });
});

test("the inbox gathers questions, reviews and tasks, and takes the answers", async () => {
  await visit("tasks");
  await button(page, "New task").click();
  await dialog().getByRole("combobox", { name: "Assignee" }).selectOption("owner");
  await dialog().getByRole("combobox", { name: "Seen in" }).selectOption("#release");
  await fill({ Title: "Tag the release" }, "Create");
  await link(page, "Tag the release").waitFor();
  await inspect(page, "tasks");

  await link(page, "Inbox 1 waiting").click();
  for (const text of ["Get it reviewed", "Ask me"]) await call(page, "POST", "/conversations/fixer/messages", { text });
  await page.getByLabel("blue").check();
  await inspect(page, "inbox");
  await button(page, "Answer").click();
  await page.getByLabel("blue").waitFor({ state: "detached" });
  await link(main(), "Review").click();
  await page.getByText("fixer asks for your review").waitFor();
  await inspect(page, "review-request");
  await button(page, "Finish the review").click();
  await button(dialog(), "Send").click();
  await page.getByText("Blue it is.").first().waitFor();
  expect((await call(page, "GET", "/review-requests?all=true")).review_requests[0].status).toBe("approved");

  await visit("tasks?task=1");
  await dialog().getByRole("combobox", { name: "Status" }).selectOption("Done");
  await inspect(page, "task");
  await button(dialog(), "Save").click();
  await page.getByText("No tasks here").waitFor();

  await call(page, "DELETE", "/conversations/release");
  await link(page, "release").waitFor({ state: "hidden" });
  await page.getByText("Archived", { exact: true }).click();
  await link(page, "release").click();
  await page.getByText("can only be read").waitFor();
});

test("a schedule says what is wrong with its cron line", async () => {
  await visit("schedules");
  await button(page, "New schedule").click();
  await fill({ Message: "Update the dependencies", "Cron line": "every day" }, "Create");
  await dialog().getByRole("alert").waitFor();
  await inspect(page, "new-schedule");
  await fill({ "Cron line": "0 9 29 2 *" }, "Create");
  await main().getByText("0 9 29 2 *").waitFor();
  await inspect(page, "schedules");
});

test("notes and skills are written, found and given to an agent", async () => {
  await visit("memory");
  await button(page, "New Memory").click();
  await fill({ Name: "team-notes", "What belongs in it?": "Decisions, and why" }, "Create");
  await button(page, "New note").click();
  await dialog().getByLabel("Text", { exact: true }).fill("Half a thought");
  await page.keyboard.press("Escape");
  await dialog().getByText("lose what you typed").waitFor();
  await page.keyboard.press("Escape");
  await button(page, "New note").click();
  await fill({ Path: "decisions/style.md", Text: "# Style\n\nGreetings end without an exclamation mark." }, "Save");
  await page.getByRole("heading", { name: "Style", exact: true }).waitFor();
  await inspect(page, "note");
  await link(page, "All notes").click();
  await page.getByRole("searchbox").fill("exclamation");
  await page.locator("mark").waitFor();
  await inspect(page, "memory-search");
  await link(page, "Access").click();
  await Promise.all([page.waitForResponse(/\/bindings\//), page.getByLabel("Access for fixer").selectOption("write")]);
  await inspect(page, "memory-access");

  await link(page, "Skills").click();
  await button(page, "New skill").click();
  await fill(
    {
      Name: "release-notes",
      "When should an agent use it?": "When: asked for release notes",
      Instructions: "List what users will notice.",
    },
    "Create",
  );
  await page.getByRole("heading", { name: "SKILL.md" }).waitFor();
  await inspect(page, "skill");

  await visit("agents/FIXER");
  await button(page, "Add").click();
  await button(page, "Remove").waitFor();
  expect(await page.getByLabel("Access for team-notes").inputValue()).toBe("write");
  await inspect(page, "agent");
});

test.for([
  ["agents", "agents", "Claude Code"],
  ["trajectory", "agents/fixer/trajectory", "Blue it is."],
  ["usage", "agents/fixer/usage", "scripted"],
  ["machines", "machines", "QUIC"],
  ["machine", "machines/laptop", "Warm link"],
  ["memories", "memory", "team-notes"],
  ["skills", "skills", "release-notes"],
  ["account", "settings", "This device"],
  ["audit", "settings/audit", "create agent"],
  ["not-found", "nowhere", "There is no such page"],
])("the page %s", async ([name, path, text]) => {
  await visit(path);
  await main().getByText(text).first().waitFor();
  await inspect(page, name);
});

test("a token is shown once, works, and is revoked", async () => {
  await visit("settings/tokens");
  await button(page, "New token").click();
  await fill({ Name: "backup" }, "Create");
  const headers = { Authorization: `Bearer ${await dialog().locator("pre").textContent()}` };
  const status = async () => (await fetch(`${world.url}/api/v1/workspaces/default/machines`, { headers })).status;
  await page.keyboard.press("Escape");
  await inspect(page, "tokens");
  expect(await status()).toBe(200);
  await button(page, "Revoke").click();
  await button(dialog(), "Revoke").click();
  await expect.poll(status).toBe(401);
});

test("join strings are withdrawn where they are shown, or later", async () => {
  const tower = world.computer("tower");
  const shown = async () => /atjoin_\S+/.exec(await dialog().locator("pre").textContent())[0];
  await visit("machines");
  await button(page, "Add a machine").click();
  const first = await shown();
  await inspect(page, "join");
  await button(dialog(), "Withdraw my join strings").click();
  await dialog().getByText("is withdrawn").waitFor();
  await expect(tower.cli("join", first)).rejects.toThrow(/invite/);
  await button(dialog(), "Make a new one").click();
  const second = await shown();
  expect(second).not.toBe(first);
  await button(dialog(), "Close").click();
  await button(page, "More actions").click();
  await Promise.all([
    page.waitForResponse(/machine-invites/),
    page.getByRole("menuitem", { name: "Withdraw" }).click(),
  ]);
  await expect(tower.cli("join", second)).rejects.toThrow(/invite/);
});

test("a folder stops being shared, and its files stay", async () => {
  const [notes, env] = [join(world.directory, "notes"), { HOME: join(project, "..") }];
  writeFiles(notes, { "a.txt": "kept" });
  await world.run(binary, ["share", notes], env).ended;
  await visit("folders/laptop/notes/files");
  await button(page, "Folder actions").click();
  await page.getByRole("menuitem", { name: "Stop sharing" }).click();
  await button(dialog(), "Stop sharing").click();
  await link(main(), "greeter").waitFor();
  await link(main(), "notes").waitFor({ state: "detached" });
  expect(readFileSync(join(notes, "a.txt"), "utf8")).toBe("kept");
});

test("a long history is loaded to its start, and what is out of view is not laid out", async () => {
  await call(page, "POST", "/conversations", { name: "long" });
  for (let i = 1; i <= 200; i++) await call(page, "POST", "/conversations/long/messages", { text: `Number ${i}` });
  const message = (i) => page.getByText(`Number ${i}`, { exact: true });
  const laidOut = (i) => message(i).evaluate((text) => text.checkVisibility({ contentVisibilityAuto: true }));
  await visit("c/long");
  await message(200).waitFor();
  await page.waitForFunction(() => {
    const more = document.querySelector(".more");
    more?.scrollIntoView();
    return !more;
  });
  await message(1).scrollIntoViewIfNeeded();
  await expect.poll(() => laidOut(1)).toBe(true);
  await send(page, "Number 201");
  await expect.poll(() => laidOut(1)).toBe(false);
});

test("on a phone the navigation is a drawer", async () => {
  await page.setViewportSize(narrow);
  await button(page, "Navigation").click();
  await link(dialog(), "Machines").click();
  await page.getByRole("heading", { name: "Machines" }).waitFor();
  expect(await dialog().count()).toBe(0);
  await page.setViewportSize(wide);
});
