import type { Agent } from "../../api/schema";
import { Dot } from "../../ui/Marks";

export const states = {
  offline: ["neutral", "Offline"],
  idle: ["good", "Idle"],
  working: ["info", "Working"],
  blocked: ["warn", "Waiting for an answer"],
} as const;

export function AgentDot({ agent: { state = "offline" } }: { agent: Agent }) {
  return <Dot tone={states[state][0]} label={states[state][1]} busy={state === "working"} />;
}
