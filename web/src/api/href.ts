// An href is a path within a folder, percent-encoded. It is exact for any bytes, which text is not.

export function hrefOf(path: string): string {
  return path.toWellFormed().split("/").map(encodeURIComponent).join("/");
}

export function bytesOf(href: string): Uint8Array {
  const encoder = new TextEncoder();
  const pieces = href.split(/%([\da-f]{2})/i);
  return Uint8Array.from(
    pieces.flatMap((piece, i) => (i % 2 ? parseInt(piece, 16) : Array.from(encoder.encode(piece)))),
  );
}

/** For display. */
export const pathOf = (href: string) => new TextDecoder().decode(bytesOf(href));

export const parentOf = (href: string) => href.slice(0, Math.max(href.lastIndexOf("/"), 0));
export const nameOf = (href: string) => pathOf(href.slice(href.lastIndexOf("/") + 1));
export const within = (directory: string, href: string) => (directory ? `${directory}/${href}` : href);

/** The same for all ways to encode one path. */
export const identityOf = (href: string) => bytesOf(href).join();

/** Whether text can follow a route without leading to another: a URL resolves "..", and ends its path at "?" or "#". */
export const isHref = (text: string) =>
  /^[\w.~!$&'()*+,;=:@%/-]+$/.test(text) && !text.split("/").some((segment) => /^\.\.?$/.test(pathOf(segment)));
