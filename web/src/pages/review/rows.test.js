import { expect, test } from "vitest";
import { rowsOf } from "./rows";

test.for([
  ["alone", { added: 0 }, undefined],
  ["with lines", { added: 1 }, { hunks: [{ header: "@@", lines: [{ kind: "added", text: "a", new: 1 }] }] }],
  ["of a binary file", { added: 0, binary: true }, undefined],
])("a change of mode %s is told once", ([, more, patch]) => {
  const file = { href: "run", status: "modified", old_mode: "100644", mode: "100755", removed: 0, ...more };
  const rows = rowsOf({ file, patch, comments: [] }, "unified");
  expect(rows.filter(({ text }) => text === "Its mode changed from 100644 to 100755.")).toHaveLength(1);
});
