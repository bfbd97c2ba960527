// What app://agentteam serves. Nothing here needs Electron, so a browser's tests can serve the same.
import { readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { extname, join } from "node:path";

export const appOrigin = "app://agentteam";

/** Node gives a URL of our scheme no origin, so its parts are compared. */
export function isAppUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && `${url.protocol}//${url.host}` === appOrigin && !url.username && !url.password;
}

/** Lets a page run only the app's own code, and call only the verified daemon: nobody, while there is none. */
export function policy(daemonUrl: string | undefined): string {
  const daemon = daemonUrl ? [daemonUrl] : [];
  const sources = {
    "default-src": [],
    "script-src": ["'self'"],
    "style-src": ["'self'"],
    "font-src": ["'self'"],
    "img-src": ["'self'", "data:", ...daemon],
    "media-src": daemon,
    "connect-src": daemon.flatMap((url) => [url, url.replace("http:", "ws:")]),
    "base-uri": [],
    "form-action": [],
    "frame-ancestors": [],
  };
  return Object.entries(sources)
    .map(([directive, allowed]) => `${directive} ${allowed.join(" ") || "'none'"}`)
    .join("; ");
}

const mediaTypes: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".png": "image/png",
  ".woff2": "font/woff2",
};

export const isPage = (path: string) => path === "/" || path.startsWith("/w/");

/** The files of the built renderer, listed once. A request picks one of them, and never becomes a path. */
export class Catalog {
  readonly #files = new Map<string, { file: string; type: string }>();

  constructor(directory: string) {
    for (const folder of ["", "assets/"]) {
      for (const entry of readdirSync(join(directory, folder), { withFileTypes: true })) {
        const type = mediaTypes[extname(entry.name)];
        if (entry.isFile() && type)
          this.#files.set(`/${folder}${entry.name}`, { file: join(directory, folder, entry.name), type });
      }
    }
  }

  async answer(path: string, daemonUrl: string | undefined): Promise<Response> {
    const found = this.#files.get(isPage(path) ? "/index.html" : path);
    if (!found) return new Response(null, { status: 404 });
    return new Response(new Uint8Array(await readFile(found.file)), {
      headers: {
        "Content-Type": found.type,
        "Content-Security-Policy": policy(daemonUrl),
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        // An asset's name holds a hash of its content. A page's policy names a daemon that may be replaced.
        "Cache-Control": path.startsWith("/assets/") ? "max-age=31536000, immutable" : "no-store",
      },
    });
  }
}
