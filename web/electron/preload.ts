import { contextBridge, ipcRenderer } from "electron";
import type { Host, HostEvent } from "../src/desktop/host";
import type { Answer, Channel, NewsChannel, Operation, Result } from "./channels";

async function call<O extends Operation>(operation: O, argument?: Parameters<Host[O]>[0]): Promise<Result<O>> {
  const channel: Channel = `agentteam:${operation}`;
  const answer = (await ipcRenderer.invoke(channel, argument)) as Answer<O>;
  if ("failure" in answer) throw new Error(answer.failure);
  return answer.value;
}

const listeners = new Set<(event: HostEvent) => void>();
/** It may be announced before the page listens. */
let update: HostEvent | undefined;

// Electron's own event would give the page all of ipcRenderer.
ipcRenderer.on("agentteam:news" satisfies NewsChannel, (_, event: HostEvent) => {
  if (event.type === "update") update = event;
  for (const listener of listeners) listener(event);
});

contextBridge.exposeInMainWorld("agentteamHost", {
  bootstrap: () => call("bootstrap"),
  openSignIn: (url) => call("openSignIn", url),
  shareFolder: (request) => call("shareFolder", request),
  update: () => call("update"),
  subscribe(listener) {
    listeners.add(listener);
    if (update) listener(update);
    return () => void listeners.delete(listener);
  },
} satisfies Host);
