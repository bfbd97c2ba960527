import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Events } from "../api/events";
import type { User, Workspace } from "../api/schema";
import type { Paths } from "./paths";

export interface OpenWorkspace extends Workspace {
  me: User;
  to: Paths;
  events: Events;
}

export const WorkspaceContext = createContext<OpenWorkspace>(undefined as never);
export const useWorkspace = () => useContext(WorkspaceContext);
