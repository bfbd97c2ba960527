// AgentTeam's extension for Pi. Pi never asks before it acts, so this hands each call of
// a tool that is not a read to the driver, and adds tools for questions and plans.
import { readFileSync } from "node:fs";
import { access, readFile } from "node:fs/promises";
import { createEditTool, createWriteTool } from "@earendil-works/pi-coding-agent";

const launch = JSON.parse(readFileSync(process.env.AGENTTEAM_PI_LAUNCH, "utf8"));

// Tools that only read or ask. Each call that a codemode script makes comes by itself.
const harmless = new Set(["read", "grep", "find", "ls", "codemode", "tool_search", "ask_user", "propose_plan"]);

// A dialog is the one exchange that Pi offers an extension over RPC.
async function ask(ctx, request) {
  const answer = await ctx.ui.input(launch.dialog, JSON.stringify(request), { signal: ctx.signal });
  return answer ? JSON.parse(answer) : { allowed: false, text: "Nobody answered." };
}

// Pi's own tool runs dry, so the change that is shown is the one that it will make.
async function rehearse(event, ctx) {
  let change;
  const operations = {
    access,
    readFile,
    mkdir: async () => {},
    writeFile: async (path, after) => {
      change = { path, before: await readFile(path, "utf8").catch(() => ""), after };
    },
  };
  const create = event.toolName === "edit" ? createEditTool : createWriteTool;
  await create(ctx.cwd, { operations }).execute(event.toolCallId, event.input, ctx.signal);
  return change;
}

function askingTool(name, description, properties) {
  return {
    name,
    label: name,
    description,
    parameters: { type: "object", properties, required: Object.keys(properties) },
    async execute(_id, input, _signal, _onUpdate, ctx) {
      const { text } = await ask(ctx, { tool: name, input });
      return { content: [{ type: "text", text }], details: {} };
    },
  };
}

export default function (pi) {
  // An error in here blocks the call.
  pi.on("tool_call", async (event, ctx) => {
    if (harmless.has(event.toolName)) return;
    const change = event.toolName === "edit" || event.toolName === "write" ? await rehearse(event, ctx) : undefined;
    const { allowed, text } = await ask(ctx, { tool: event.toolName, input: event.input, change });
    if (!allowed) return { block: true, reason: text };
  });

  pi.on("before_agent_start", (event) => ({ systemPrompt: `${event.systemPrompt}\n\n${launch.instructions}` }));

  pi.registerTool(askingTool("ask_user", "Ask the user a question and wait for the answer.", {
    question: { type: "string" },
    options: { type: "array", items: { type: "string" }, description: "Likely answers. May be empty." },
  }));
  if (launch.planning) {
    pi.registerTool(askingTool("propose_plan", "Have the user approve your plan.", {
      plan: { type: "string", description: "The whole plan, in Markdown." },
    }));
  }

  for (const [name, server] of Object.entries(launch.servers)) pi.registerMcpServer(name, server);
  if (launch.provider) pi.registerProvider("agentteam", launch.provider);
}
