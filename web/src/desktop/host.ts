/** Where the daemon is, and the window's present lease on it. It never holds the control capability. */
export interface Bootstrap {
  baseUrl: string;
  bearer: string;
}

/** What the main process has to tell the page. */
export type HostEvent =
  | { type: "session"; bootstrap: Bootstrap }
  /** Reconciling failed. The host keeps trying, and so may the page. */
  | { type: "unavailable"; detail: string }
  /** The menu leads to a page of the app. */
  | { type: "navigate"; path: string }
  /** A newer version was found. */
  | { type: "update"; version: string };

/** All that the preload script gives the page. */
export interface Host {
  /** Reconciles the UI session, and gives its lease. The page calls it at its start, after a refusal of its bearer, and to retry. */
  bootstrap(): Promise<Bootstrap>;
  /** Returns how to stop. */
  subscribe(listener: (event: HostEvent) => void): () => void;
  /** Opens the daemon's one-time URL for an OIDC sign-in in the system's browser. */
  openSignIn(url: string): Promise<void>;
  /** Has the person choose a directory, and shares it with a server, by its name in the profile. Gives its name, or nothing if they cancel. */
  shareFolder(request: { server: string; write: boolean }): Promise<string | undefined>;
  /** Downloads and installs the update that was announced, and restarts. It fails with the reason if that must wait. */
  update(): Promise<void>;
}

declare global {
  interface Window {
    agentteamHost: Host;
  }
}
