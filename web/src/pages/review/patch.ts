export interface Line {
  kind: "same" | "added" | "removed";
  text: string;
  /** Its numbers, on the sides that have it. */
  old?: number;
  new?: number;
  /** The file ends here without a newline. */
  unended?: boolean;
}

export interface Hunk {
  header: string;
  lines: Line[];
}

export interface FilePatch {
  hunks: Hunk[];
  /** The server left the rest out, because it is too long. */
  cut: boolean;
}

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
const escapes: Record<string, number> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13 };

/** The identity of the path in a "--- a/…" or "+++ b/…" line, which git may have quoted as in C. */
function identityIn(line: Uint8Array): string {
  let name = String.fromCharCode(...line.subarray("+++ ".length)).replace(/\t$/, "");
  if (name.startsWith('"')) {
    name = name
      .slice(1, -1)
      .replace(/\\([0-7]{3}|.)/gs, (_, code: string) =>
        String.fromCharCode(code.length > 1 ? parseInt(code, 8) : (escapes[code] ?? code.charCodeAt(0))),
      );
  }
  return Array.from(name.slice("b/".length), (byte) => byte.charCodeAt(0)).join();
}

function* linesOf(bytes: Uint8Array) {
  for (let start = 0, end; (end = bytes.indexOf(10, start)) >= 0; start = end + 1) yield bytes.subarray(start, end);
}

/**
 * Reads git's unified diff, and gives each file's hunks under the identity of its new path. It works on
 * bytes because names need not be text. Of a patch that is not whole, the last file is left out.
 */
export function parsePatch(bytes: Uint8Array, whole = true): Map<string, FilePatch> {
  const files = new Map<string, FilePatch>();
  let identity = "";
  let hunk: Hunk | undefined;
  let [oldNumber, newNumber] = [0, 0];
  for (const raw of linesOf(bytes)) {
    const line = decoder.decode(raw);
    const text = line.slice(1);
    if (line.startsWith("diff --git ")) {
      [identity, hunk] = ["", undefined];
    } else if (line.startsWith("@@ ") && identity) {
      // A file that became a link has two parts under one name.
      const file = files.get(identity) ?? { hunks: [], cut: false };
      files.set(identity, file);
      const [, from, to] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
      [oldNumber, newNumber, hunk] = [Number(from), Number(to), { header: line, lines: [] }];
      if (line.startsWith("@@ -0,0 +0,0 @@")) file.cut = true;
      else file.hunks.push(hunk);
    } else if (!hunk) {
      if (/^(---|\+\+\+) "?[ab]\//.test(line)) identity = identityIn(raw);
    } else if (line[0] === "\\") {
      Object.assign(hunk.lines.at(-1) ?? {}, { unended: true });
    } else if (line[0] === "+") {
      hunk.lines.push({ kind: "added", text, new: newNumber++ });
    } else if (line[0] === "-") {
      hunk.lines.push({ kind: "removed", text, old: oldNumber++ });
    } else {
      hunk.lines.push({ kind: "same", text, old: oldNumber++, new: newNumber++ });
    }
  }
  if (!whole) files.delete(identity);
  return files;
}

export type Pair = [old: Line | undefined, now: Line | undefined];

/** Sets each run of removed lines beside the run of added ones that follows it. */
export function pairsOf(lines: Line[]): Pair[] {
  const pairs: Pair[] = [];
  let unmatched = 0;
  for (const line of lines) {
    const open = line.kind === "added" ? pairs[unmatched] : undefined;
    if (open) open[1] = line;
    else pairs.push([line.kind === "added" ? undefined : line, line.kind === "removed" ? undefined : line]);
    if (line.kind !== "removed") unmatched = open ? unmatched + 1 : pairs.length;
  }
  return pairs;
}

/** The words of a line that differ from the other, if most of it stayed. */
export function changedPart(text: string, other: string): [start: number, end: number] | undefined {
  const shorter = Math.min(text.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && text[head] === other[head]) head++;
  while (tail < shorter - head && text.at(-1 - tail) === other.at(-1 - tail)) tail++;
  const inWord = /[\w\ud800-\udfff]/;
  while (head > 0 && inWord.test(text[head - 1] ?? "")) head--;
  while (tail > 0 && inWord.test(text.at(-tail) ?? "")) tail--;
  return head + tail > Math.max(text.length, other.length) / 3 ? [head, text.length - tail] : undefined;
}
