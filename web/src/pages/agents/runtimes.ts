const names = new Map([
  ["claude", "Claude Code"],
  ["codex", "Codex"],
  ["opencode", "OpenCode"],
  ["kimi", "Kimi Code"],
  ["pi", "Pi"],
  ["builtin", "Built-in OpenCode"],
]);

export const runtimeName = (runtime: string) => names.get(runtime) ?? runtime;

export const modes = {
  ask: ["Ask first", "before it edits a file or runs a command"],
  plan: ["Plan first", "edits nothing until you approve a plan"],
  accept_edits: ["Accept edits", "edits its folder freely, and asks about the rest"],
  allow_all: ["Allow all", "never asks, whatever it runs"],
} as const;
