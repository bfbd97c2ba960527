import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { identityOf } from "../../api/href";
import { changedPart, pairsOf, parsePatch } from "./patch";

function repository() {
  const cwd = mkdtempSync(`${tmpdir()}/patch-`);
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const git = (...args) => execFileSync("git", args, { cwd, env: { PATH: process.env.PATH } });
  git("init", "-q");
  const path = (name) => Buffer.concat([Buffer.from(`${cwd}/`), Buffer.from(name, "latin1")]);
  const tree = () => (git("add", "-A"), git("write-tree").toString().trim());
  return { path, tree, diff: (from) => git("-c", "core.quotePath=false", "diff", "--binary", "-U1000", from, tree()) };
}

const side = (file, without) => file.hunks.flatMap((hunk) => hunk.lines).filter((line) => line.kind !== without);
const content = (lines) => lines.map((line) => line.text + (line.unended ? "" : "\n")).join("");

test("both sides of each file come back from git's patch, whatever its name and lines", () => {
  const line = fc.constantFrom(
    "a",
    "b",
    "",
    "-- a/x",
    "++ b/x",
    "@@ -1 +1 @@",
    "diff --git a/x b/x",
    "\\ No",
    "é\r",
    "\ufeffc",
  );
  const text = fc
    .tuple(fc.array(line, { minLength: 1 }), fc.constantFrom("\n", "end"))
    .map(([lines, end]) => lines.join("\n") + end);
  const name = fc.string({ unit: fc.constantFrom(...'a "\\\t\n%#\xe9\xff\x01'.split("")), minLength: 1 });
  const files = fc.sample(
    fc.uniqueArray(fc.tuple(name, text, text), { selector: ([each]) => each, minLength: 150, maxLength: 150 }),
    { seed: 1, numRuns: 1 },
  )[0];
  const { path, tree, diff } = repository();
  for (const [each, before] of files) writeFileSync(path(each), before);
  const from = tree();
  for (const [each, , after] of files) writeFileSync(path(each), after);

  const patch = parsePatch(diff(from));
  for (const [each, before, after] of files.filter(([, a, b]) => a !== b)) {
    const file = patch.get(identityOf(Buffer.from(each, "latin1").toString("hex").replace(/../g, "%$&")));
    expect([content(side(file, "added")), content(side(file, "removed"))]).toEqual([before, after]);
    expect(side(file, "removed").map((kept) => kept.new)).toEqual(side(file, "removed").map((_, i) => i + 1));
    const pairs = file.hunks.flatMap((hunk) => pairsOf(hunk.lines));
    expect([0, 1].map((i) => content(pairs.flatMap((pair) => pair[i] ?? [])))).toEqual([before, after]);
  }
});

test("a file that became a link has both its parts, a binary one none, and one that was cut short is left out", () => {
  const { path, tree, diff } = repository();
  for (const name of ["binary", "link", "z"]) writeFileSync(path(name), `${name}\n`);
  const from = tree();
  writeFileSync(path("binary"), "\0");
  rmSync(path("z"));
  rmSync(path("link"));
  symlinkSync("target", path("link"));
  const bytes = diff(from);
  expect(Array.from(parsePatch(bytes), ([identity, file]) => [identity, file.hunks.length])).toEqual([
    [identityOf("link"), 2],
    [identityOf("z"), 1],
  ]);
  expect(Array.from(parsePatch(bytes, false).keys())).toEqual([identityOf("link")]);
});

test("no bytes make it throw", () => {
  const piece = fc.oneof(
    fc.constantFrom("diff --git ", "--- a/", '+++ "b/', "@@ -", "\n", "+", "\\"),
    fc.string({ unit: "binary" }),
  );
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 40 }),
      (pieces) => parsePatch(new TextEncoder().encode(pieces.join(""))) instanceof Map,
    ),
    { seed: 1, numRuns: 2000 },
  );
});

test("whole words are stressed, and none in a line that is all new", () => {
  expect(changedPart("return oldName + 1", "return oldValue + 1")).toEqual([7, 14]);
  expect(changedPart("return 1", "panic(err)")).toBeUndefined();
});
