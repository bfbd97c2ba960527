import { lazy } from "preact-iso";
import type { MachineTab } from "../../app/runtime";
import { General } from "./General";
import { McpServers } from "./McpServers";
import { Runtimes } from "./Runtimes";

/** What only the computer that the app runs on can show. */
export const localTabs: MachineTab[] = [
  // The charts' library is not loaded before it is needed.
  { name: "statistics", label: "Statistics", View: lazy(() => import("./Statistics")) },
  { name: "runtimes", label: "Runtimes", View: Runtimes },
  { name: "mcp", label: "MCP", View: McpServers },
  { name: "settings", label: "Settings", View: General },
];
