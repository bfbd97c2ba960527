import { Store, useStore } from "../ui/store";
import { Connection } from "./connection";
import type { Target } from "./schema";

export const host = window.agentteamHost;
export const connection = new Connection(host);

/** The version that the host has found to update to. */
export const update = new Store<string | undefined>(undefined);

/** The steps that lead into a workspace. A target is one to ask about this computer for. */
export type Step = { name: "choose" } | { name: "sign in"; url?: string } | { name: "computer"; target: Target };

/** The step that is shown in place of the selected workspace. */
export const step = new Store<Step | undefined>(undefined);
connection.switching.subscribe(() => step.set(undefined));

export const useSelection = () => useStore(connection.selection);

/** A server as people tell it from others. */
export const serverName = (url: string) => url.replace(/^https?:\/\//, "");
