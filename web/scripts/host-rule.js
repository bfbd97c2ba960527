// Shared code runs in both entries, so it may not find out which one it is in.
const hostOnly = [
  [/\/api\/internal/, "Only src/desktop may call the daemon's local API."],
  [/^\.\.?\/(.*\/)?(desktop|browser|electron)\//, "Shared code gets what a host offers from the Runtime."],
];
const hostSigns = new Set(["userAgent", "userAgentData", "agentteamHost"]);

export default {
  meta: { name: "agentteam" },
  rules: {
    "any-host": {
      create(context) {
        const check = (node, text) => {
          for (const [pattern, message] of hostOnly) if (pattern.test(text)) context.report({ node, message });
        };
        return {
          Literal: (node) => check(node, String(node.value)),
          TemplateElement: (node) => check(node, node.value.raw),
          Identifier(node) {
            if (hostSigns.has(node.name))
              context.report({ node, message: "Shared code never asks which host it is in." });
          },
        };
      },
    },
  },
};
