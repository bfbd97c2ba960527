import fc from "fast-check";
import { expect, test } from "vitest";
import { prettyJSON, visible } from "./format";

test("JSON is indented, and says what it said", () => {
  const property = fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
    expect(prettyJSON(JSON.stringify(value, null, "\t"))).toBe(JSON.stringify(value, null, 2));
  });
  fc.assert(property, { seed: 1 });
  expect(prettyJSON('{"id":9007199254740993,"id":1}')).toBe('{\n  "id": 9007199254740993,\n  "id": 1\n}');
});

test("what cannot be seen is spelled out, and emoji stay", () => {
  expect(visible("a\u202eb\u00adc\u{e0041}\u3164\r\t\n")).toBe("a\\u202eb\\u00adc\\u{e0041}\\u3164\\u000d\t\n");
  expect(visible("❤\ufe0f👩\u200d💻")).toBe("❤\ufe0f👩\u200d💻");
});
