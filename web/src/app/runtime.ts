import { createContext, type ComponentType } from "preact";
import { useContext } from "preact/hooks";
import type { Transport } from "../api/client";
import type { Machine } from "../api/schema";

export interface MachineTab {
  /** Its segment in the URL. */
  name: string;
  label: string;
  View: ComponentType<{ machine: Machine }>;
}

/** All that differs between hosts. Shared pages use what is here and never ask which host gave it. */
export interface Runtime {
  transport: Transport;
  /** Where other devices reach the server. */
  serverUrl: string;
  signOut(): Promise<void>;
  /** The items of the workspace menu that lead to other workspaces. */
  WorkspaceChoices: ComponentType;
  /** How to add a machine, for a dialog and for the first-run page. */
  AddMachine: ComponentType;
  /** Further tabs of a machine's page. */
  machineTabs?(machine: Machine): MachineTab[];
  /** Stands beside the list of folders on a machine's page. */
  FolderActions?: ComponentType<{ machine: Machine }>;
  /** Further sections of the account's settings. */
  AccountSettings?: ComponentType;
  /** Stands above every page, in place of the notice that the server is away. */
  ConnectionNotice?: ComponentType<{ failure: Error | undefined; retry: () => void }>;
}

export const RuntimeContext = createContext<Runtime>(undefined as never);
export const useRuntime = () => useContext(RuntimeContext);
