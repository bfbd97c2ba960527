import { QueryClientProvider } from "@tanstack/preact-query";
import { useLocation } from "preact-iso";
import { useEffect, useMemo } from "preact/hooks";
import { createApi } from "../api/client";
import { Events, oneHiddenTab } from "../api/events";
import { ApiContext, createCache } from "../api/queries";
import type { User, Workspace } from "../api/schema";
import { Button } from "../ui/Button";
import { SoloPage } from "../ui/Page";
import { save, saved } from "../ui/store";
import { keepCurrent } from "./live";
import { pathsOf } from "./paths";
import { Redirect } from "./Redirect";
import { RuntimeContext, useRuntime, type Runtime } from "./runtime";
import { Shell } from "./Shell";
import { useSignOut } from "./signOut";
import { WorkspaceContext } from "./workspace";

interface AppProps {
  runtime: Runtime;
  user: User;
  /** Those that the host lets this window open. */
  workspaces: Workspace[];
}

/** The application, for a person who is signed in. Both entries render it. */
export function App({ runtime, user, workspaces }: AppProps) {
  const [, section, ref] = useLocation().path.split("/");
  const find = (wanted?: string) =>
    workspaces.find(
      ({ id, name }) => id === wanted || encodeURIComponent(name).toLowerCase() === wanted?.toLowerCase(),
    );
  const workspace = section === "w" ? find(ref) : undefined;
  const usual = find(saved("workspace")) ?? workspaces[0];
  return (
    <RuntimeContext.Provider value={runtime}>
      {workspace ? (
        <InWorkspace key={workspace.id} user={user} workspace={workspace} />
      ) : section !== "w" && usual ? (
        <Redirect to={pathsOf(usual.name).home()} />
      ) : (
        <NoWorkspace user={user} other={usual} />
      )}
    </RuntimeContext.Provider>
  );
}

function InWorkspace({ user, workspace }: { user: User; workspace: Workspace }) {
  const { transport } = useRuntime();
  const { id, name } = workspace;
  const { api, cache, events } = useMemo(() => {
    const client = createApi(transport, id);
    return { api: client, cache: createCache(), events: new Events(client, oneHiddenTab) };
  }, [transport, id]);
  const to = useMemo(() => pathsOf(name), [name]);
  const open = useMemo(() => ({ ...workspace, me: user, to, events }), [workspace, user, to, events]);

  useEffect(() => {
    save("workspace", id);
    const life = new AbortController();
    function onReplaced() {
      events.reconnect();
      // A view that the old credentials failed reads again. No change is ever repeated.
      void cache.refetchQueries({ type: "active", predicate: ({ state }) => state.status === "error" });
    }
    const stops = [keepCurrent(cache, events), transport.onReplaced?.(onReplaced)];
    void events.follow(life.signal);
    // A stream that slept with the device, or whose network is gone, may not fail for a long time.
    addEventListener("online", events.reconnect, life);
    document.addEventListener("visibilitychange", events.reconnect, life);
    return () => {
      life.abort();
      for (const stop of stops) stop?.();
    };
  }, [cache, events, transport, id]);

  return (
    <QueryClientProvider client={cache}>
      <ApiContext.Provider value={api}>
        <WorkspaceContext.Provider value={open}>
          <Shell />
        </WorkspaceContext.Provider>
      </ApiContext.Provider>
    </QueryClientProvider>
  );
}

function NoWorkspace({ user, other }: { user: User; other?: Workspace }) {
  const signOut = useSignOut(user.id);
  return (
    <SoloPage title={other ? "You are not in this workspace" : "You are in no workspace"}>
      <p class="muted">You are signed in as {user.name}. An owner of the workspace can send you an invitation.</p>
      <div class="row">
        {other && (
          <Button tone="primary" href={pathsOf(other.name).home()}>
            Open {other.name}
          </Button>
        )}
        <Button onClick={signOut}>Sign out</Button>
      </div>
    </SoloPage>
  );
}
