// An ACP agent that answers each prompt with 5,000 tool calls and their results.
import { createInterface } from "node:readline";

const say = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (content) => say({ method: "session/update", params: { sessionId: "busy", update: content } });
const results = {
  initialize: { protocolVersion: 1, agentCapabilities: {} },
  "session/new": { sessionId: "busy" },
  "session/prompt": { stopReason: "end_turn" },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  for (let i = 0; method === "session/prompt" && i < 5000; i++) {
    const toolCallId = String(i);
    update({
      sessionUpdate: "tool_call",
      toolCallId,
      kind: "read",
      status: "in_progress",
      title: `src/file${i}.go`,
      rawInput: { path: `src/file${i}.go` },
    });
    update({
      sessionUpdate: "tool_call_update",
      toolCallId,
      status: "completed",
      content: [{ type: "content", content: { type: "text", text: "package main\n".repeat(20) } }],
    });
    if (i % 50 === 0) await new Promise((resolve) => setTimeout(resolve, 10));
  }
  if (id !== undefined) say({ id, result: results[method] ?? {} });
}
