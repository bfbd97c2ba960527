import { expect, test } from "vitest";
import { parsePairs } from "./pairs";

test("variables are read as people paste them", () => {
  const pasted = `\ufeffA=1\r\n\r\n# a note\r\n  export B = "two words" \r\nC='x=y'\nD=\nE=http://127.0.0.1:1/?a=b`;
  expect(parsePairs(pasted, "=")).toEqual({ A: "1", B: "two words", C: "x=y", D: "", E: "http://127.0.0.1:1/?a=b" });
  expect(parsePairs("Authorization: Bearer a:b=", ":")).toEqual({ Authorization: "Bearer a:b=" });
});

test("a line that is no pair is named, and not repeated", () => {
  expect(() => parsePairs("A=1\n\nsk-secret", "=")).toThrow(/^Line 3 is not of the form NAME=value\.$/);
});
