import { spawnSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";

test("the linter keeps the local API, a host's code and signs of the host out of shared pages", () => {
  const file = "src/pages/lint-probe.ts";
  onTestFinished(() => rmSync(file));
  writeFileSync(
    file,
    [
      'import "../desktop/local";',
      'export const a = "/api/internal/runtime";',
      "export const b = `/api/internal/${a}`;",
      "export const c = navigator.userAgent;",
    ].join("\n"),
  );
  const { stdout } = spawnSync("npx", ["oxlint", "--format", "json", file], { encoding: "utf8" });
  const lines = JSON.parse(stdout)
    .diagnostics.filter(({ code }) => code.includes("any-host"))
    .map(({ labels }) => labels[0].span.line);
  expect(lines.toSorted((a, b) => a - b)).toEqual([1, 2, 3, 4]);
}, 60_000);
