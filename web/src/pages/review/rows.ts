import type { ChangedFile } from "../../api/schema";
import { spotKey, spotOf, type Comment } from "./comments";
import { pairsOf, type FilePatch, type Hunk, type Line, type Pair } from "./patch";

export type Layout = "unified" | "split";

export type Row = { key: string; file: ChangedFile } & (
  | { kind: "file" | "loading" }
  | { kind: "note"; text: string }
  | { kind: "hunk"; hunk: Hunk }
  | { kind: "line"; hunk: Hunk; line: Line; other?: Line }
  | { kind: "pair"; hunk: Hunk; pair: Pair }
  | { kind: "comment"; comment: Comment; adrift?: boolean }
);

const modeNote = ({ mode, old_mode }: ChangedFile) =>
  mode && old_mode && mode !== old_mode ? `Its mode changed from ${old_mode} to ${mode}.` : undefined;

/** Why a file has no lines to show, if it has none. */
export function noteOn(file: ChangedFile): string | undefined {
  if (file.filtered) return "It is under a git filter, so its content is not shown.";
  if (file.binary) return "It is a binary file.";
  if (file.added + file.removed > 0) return undefined;
  if (file.mode === "160000" || file.old_mode === "160000") return "It is a repository of its own.";
  if (modeNote(file)) return modeNote(file);
  return file.status === "renamed" ? "Its content is the same." : "It has no lines to show.";
}

export interface Shown {
  file: ChangedFile;
  patch: FilePatch | undefined;
  folded: boolean;
  comments: Comment[];
}

export function rowsOf({ file, patch, folded, comments }: Shown, layout: Layout): Row[] {
  const { href } = file;
  const rows: Row[] = [{ kind: "file", key: href, file }];
  if (folded) return rows;
  const note = (text: string) => rows.push({ kind: "note", key: `${href} note`, file, text });
  const mode = modeNote(file);
  if (mode && (patch?.hunks.length || mode !== noteOn(file)))
    rows.push({ kind: "note", key: `${href} mode`, file, text: mode });
  const unplaced = new Map(comments.map((comment) => [spotKey(comment), comment]));
  function commentOn(line?: Line) {
    const key = line && unplaced.size > 0 && spotKey(spotOf(href, line));
    const comment = key && unplaced.get(key);
    if (!comment || comment.code !== line.text) return;
    unplaced.delete(key);
    rows.push({ kind: "comment", key: `${key} comment`, file, comment });
  }
  patch?.hunks.forEach((hunk, h) => {
    rows.push({ kind: "hunk", key: `${href} ${h}`, file, hunk });
    const pairs = pairsOf(hunk.lines);
    if (layout === "split") {
      pairs.forEach((pair, i) => {
        rows.push({ kind: "pair", key: `${href} ${h} pair ${i}`, file, hunk, pair });
        pair.forEach(commentOn);
      });
      return;
    }
    const others = new Map(
      pairs.flatMap(([old, now]) => [
        [old, now],
        [now, old],
      ]),
    );
    hunk.lines.forEach((line, i) => {
      rows.push({ kind: "line", key: `${href} ${h} ${i}`, file, hunk, line, other: others.get(line) });
      commentOn(line);
    });
  });
  if (patch?.cut) note("The rest of this diff is too long to show.");
  else if (!patch?.hunks.length) {
    const why = noteOn(file);
    if (why || patch) note(why ?? "It no longer differs.");
    else rows.push({ kind: "loading", key: `${href} loading`, file });
  }
  // Their line has changed or moved since.
  for (const [key, comment] of unplaced)
    rows.push({ kind: "comment", key: `${key} comment`, file, comment, adrift: true });
  return rows;
}
