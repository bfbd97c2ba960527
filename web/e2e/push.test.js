// Chromium subscribes only at its maker's push service, so the page is given a subscription at one on
// loopback. What the server sends there is decrypted here and handed to the real service worker.
import { createECDH, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import ece from "http_ece";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { button, call, launchOptions } from "./browser.js";
import { files, script } from "./project.js";
import { World } from "./world.js";

test("the app is installable, shows a push, and has a page for when the server is away", async () => {
  const [privateKey, authSecret, pushes] = [createECDH("prime256v1"), randomBytes(16), []];
  const keys = { p256dh: privateKey.generateKeys("base64url"), auth: authSecret.toString("base64url") };
  const service = createServer(async (request, response) => {
    pushes.push(ece.decrypt(await buffer(request), { version: "aes128gcm", privateKey, authSecret }).toString());
    response.writeHead(201).end();
  }).listen(0, "127.0.0.1");
  await once(service, "listening");
  const world = await World.start(script);
  // A private window can neither install an app nor show a notification.
  const context = await chromium.launchPersistentContext(mkdtempSync(join(world.directory, "profile")), {
    ...launchOptions,
    permissions: ["notifications"],
  });
  onTestFinished(() => context.close().then(() => (service.close(), world.stop())));
  const [page] = context.pages();
  await page.addInitScript(
    (subscription) => (PushManager.prototype.subscribe = async () => ({ toJSON: () => subscription })),
    { endpoint: `http://127.0.0.1:${service.address().port}/push`, keys },
  );
  await world.startWithMachine(page, files, "--push-allow", "127.0.0.1/32");

  await page.goto(`${world.url}/w/default/settings`);
  await button(page, "Turn on").click();
  await button(page, "Turn off").waitFor();
  const devtools = await context.newCDPSession(page);
  expect(await devtools.send("Page.getInstallabilityErrors")).toEqual({ installabilityErrors: [] });

  const agent = await call(page, "POST", "/agents", {
    name: "fixer",
    machine: "laptop",
    runtime: "claude",
    folder: "greeter",
  });
  await call(page, "POST", "/conversations/fixer/messages", { text: "Fix the greeting" });
  await expect.poll(() => pushes.length).toBe(1);
  const registered = new Promise((resolve) =>
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [first] }) => first && resolve(first)),
  );
  // Headless, the browser accepts a notification and has nowhere to keep it.
  const [worker] = context.serviceWorkers();
  await worker.evaluate(() => {
    const show = self.registration.showNotification.bind(self.registration);
    self.registration.showNotification = (title, options) =>
      show(title, options).then(() => (self.shown = [[title, options.data]]));
  });
  await devtools.send("ServiceWorker.enable");
  await devtools.send("ServiceWorker.deliverPushMessage", {
    origin: world.url,
    registrationId: (await registered).registrationId,
    data: pushes[0],
  });
  const shown = () => worker.evaluate(() => self.shown);
  await expect
    .poll(shown)
    .toEqual([
      [
        expect.stringContaining("fixer"),
        expect.stringMatching(new RegExp(`^/w/default/(inbox|c/${agent.conversation})$`)),
      ],
    ]);

  await world.server.stop();
  await page.reload();
  await page.getByRole("heading", { name: "No connection to the server" }).waitFor();
});
