// Only types: a sandboxed preload script cannot load a module that it would share with the main process.
import type { Host } from "../src/desktop/host";

export type Operation = Exclude<keyof Host, "subscribe">;
export type Channel = `agentteam:${Operation}`;
export type NewsChannel = "agentteam:news";
export type Result<O extends Operation> = Awaited<ReturnType<Host[O]>>;

/** A failure travels as a value, since Electron would put words of its own before a thrown one. */
export type Answer<O extends Operation> = { value: Result<O> } | { failure: string };
