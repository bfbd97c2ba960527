import fc from "fast-check";
import { expect, test } from "vitest";
import { hrefOf, isHref } from "./href";

test("what passes for an href stays below its route", () => {
  const piece = fc.constantFrom(".", "..", "%2e", "%2E", "/", "\\", "\t", "\n", " ", "?", "#", "a", "%");
  const property = fc.property(fc.array(piece, { maxLength: 5 }), (pieces) => {
    const text = pieces.join("");
    return !isHref(text) || new URL(`https://server.invalid/notes/${text}`).pathname === `/notes/${text}`;
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
  expect(isHref(hrefOf("a b/..c/100% #é?.md"))).toBe(true);
});
