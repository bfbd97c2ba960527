// The service worker. It keeps no copy of the app, so a new server never meets an old page.
import type { Push } from "../src/api/schema";

declare const self: ServiceWorkerGlobalScope;

const offline = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark"><meta http-equiv="refresh" content="3"><title>AgentTeam</title>
<body style="font: 15px system-ui; text-align: center; margin-top: 35vh"><main><h1 style="font-size: 17px">No connection to the server</h1>
<p>Trying again. What you typed is kept.</p></main>`;

self.addEventListener("install", () => void self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { mode, url } = event.request;
  if (mode !== "navigate" || new URL(url).pathname.startsWith("/api/")) return;
  event.respondWith(
    fetch(event.request).catch(() => new Response(offline, { status: 503, headers: { "Content-Type": "text/html" } })),
  );
});

self.addEventListener("push", (event) => {
  const { title, body, path, tag } = (event.data as PushMessageData).json() as Push;
  event.waitUntil(self.registration.showNotification(title, { body, tag, data: path, icon: "/icon-192.png" }));
});

async function open(path: string) {
  const [window] = await self.clients.matchAll({ type: "window" });
  window?.postMessage(path);
  await (window ? window.focus() : self.clients.openWindow(path));
}

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data as string));
});
