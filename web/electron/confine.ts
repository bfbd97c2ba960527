// Where a page may go, what it may fetch to the disk, and what it may use.
import { app, session, shell, type DownloadItem, type WebContents } from "electron";
import { unescape } from "node:querystring";
import { isAppUrl } from "./renderer";
import type { MainWindow } from "./window";

const externalSchemes = ["http:", "https:", "mailto:"];

export function confine(window: MainWindow, daemonUrl: () => string | undefined): void {
  const isDaemons = (text: string) => {
    const daemon = daemonUrl();
    return daemon !== undefined && text.startsWith(`${daemon}/`);
  };

  function divert(contents: WebContents, text: string) {
    // Chromium ignores "download" on a link to another origin, so the daemon's files arrive as navigations.
    if (isDaemons(text)) return contents.downloadURL(text);
    const url = URL.parse(text);
    if (url && externalSchemes.includes(url.protocol) && !/accessToken/i.test(unescape(url.href)))
      shell.openExternal(url.href).catch(() => {}); // The system says so itself if it has no program for that.
  }

  app.on("web-contents-created", (_, contents) => {
    contents.on("will-frame-navigate", (event) => {
      if (event.isMainFrame && isAppUrl(event.url)) return;
      event.preventDefault();
      if (event.isMainFrame) divert(contents, event.url);
    });
    contents.on("will-redirect", (event) => event.preventDefault());
    contents.on("will-attach-webview", (event) => event.preventDefault());
    contents.setWindowOpenHandler(({ url }) => {
      divert(contents, url);
      return { action: "deny" };
    });
  });

  const { defaultSession } = session;
  const allows = (permission: string, url: string) => permission === "clipboard-sanitized-write" && isAppUrl(url);
  defaultSession.setPermissionCheckHandler((_, permission, origin) => allows(permission, origin));
  defaultSession.setPermissionRequestHandler((_, permission, decide, { requestingUrl }) =>
    decide(allows(permission, requestingUrl)),
  );
  defaultSession.on("will-download", (event, item) => {
    if (![item.getURL(), ...item.getURLChain()].every(isDaemons)) event.preventDefault();
    else reportFailure(window, item);
  });
}

/** Electron has no list of downloads, so one that breaks off would pass for done. */
function reportFailure(window: MainWindow, item: DownloadItem): void {
  const name = item.getFilename();
  let told = false;
  function hear(state: string) {
    if (state !== "interrupted" || told) return;
    told = true;
    item.cancel(); // Nothing here would resume it.
    const detail = "Check that its machine is online and that your disk has room, and download it again.";
    void window.tell("error", `${name} was not saved.`, detail);
  }
  item.on("updated", (_, state) => hear(state)).on("done", (_, state) => hear(state));
  // One that the server has refused has failed already.
  const first = item.getState();
  setImmediate(() => hear(first));
}
