import { QueryClientProvider } from "@tanstack/preact-query";
import { useLocation } from "preact-iso";
import { useEffect, useMemo, useState } from "preact/hooks";
import { createApi } from "../api/client";
import { hasCode } from "../api/problem";
import { ApiContext, createCache, useGet } from "../api/queries";
import type { User, Workspace } from "../api/schema";
import { App } from "../app/App";
import { pathsOf } from "../app/paths";
import { Redirect } from "../app/Redirect";
import type { Runtime } from "../app/runtime";
import { Button } from "../ui/Button";
import { Loading } from "../ui/States";
import { AddMachine } from "./AddMachine";
import type { Epoch } from "./connection";
import { ShareFolder } from "./machine/ShareFolder";
import { localTabs } from "./machine/tabs";
import { ConnectionNotice, Version } from "./Notices";
import { Onboarding, StepPage } from "./onboarding/Onboarding";
import type { Target } from "./schema";
import { connection, serverName, step } from "./state";
import { followSelection } from "./stream";
import { WorkspaceChoices } from "./WorkspaceChoices";

interface EpochProps {
  epoch: Epoch;
  target: Target;
}

/** Holds all that was read under one selection. */
export function InEpoch(props: EpochProps) {
  const [{ cache, api }] = useState(() => ({ cache: createCache(), api: createApi(props.epoch.transport) }));
  return (
    <QueryClientProvider client={cache}>
      <ApiContext.Provider value={api}>
        <Account {...props} />
      </ApiContext.Provider>
    </QueryClientProvider>
  );
}

function Account({ epoch, target }: EpochProps) {
  const { data, error, refetch } = useGet("/api/v1/me");
  // A query without data has no error while it is asked again, and the page must not blink.
  const [failure, setFailure] = useState<Error>();
  useEffect(() => setFailure((last) => error ?? last), [error]);
  useEffect(() => (data ? undefined : connection.replaced.subscribe(() => void refetch())), [data, refetch]);

  if (data) {
    const workspace = data.workspaces.find(({ id }) => id === target.workspace_id);
    return workspace ? (
      <Mounted epoch={epoch} target={target} user={data.user} workspace={workspace} />
    ) : (
      <Onboarding />
    );
  }
  if (!failure) return <Loading />;
  const rejected = hasCode(failure, "SIGN_IN_REQUIRED");
  return (
    <StepPage title={rejected ? "Sign in again" : `Cannot open ${target.workspace_name}`}>
      <p class="muted whole">
        {rejected ? `Your login at ${serverName(target.server_url)} has ended.` : failure.message}
      </p>
      <div class="actions">
        <Button onClick={() => step.set({ name: "choose" })}>Other workspaces</Button>
        <Button
          tone="primary"
          onClick={() => (rejected ? step.set({ name: "sign in", url: target.server_url }) : void refetch())}
        >
          {rejected ? "Sign in" : "Try again"}
        </Button>
      </div>
    </StepPage>
  );
}

function Mounted({ epoch, target, user, workspace }: EpochProps & { user: User; workspace: Workspace }) {
  const { server_url: serverUrl, machine_id: here } = target;
  const runtime = useMemo(
    (): Runtime => ({
      transport: epoch.transport,
      serverUrl,
      signOut: () => connection.signOut(serverUrl),
      WorkspaceChoices,
      AddMachine,
      machineTabs: ({ id }) => (id === here ? localTabs : []),
      FolderActions: ({ machine }) => (machine.id === here ? <ShareFolder /> : null),
      AccountSettings: Version,
      ConnectionNotice,
    }),
    [epoch, serverUrl, here],
  );
  useEffect(() => followSelection(connection), []);

  const { path } = useLocation();
  const home = pathsOf(workspace.name).home();
  // The history may hold another workspace's pages.
  if (path !== "/" && ![home, `/w/${workspace.id}`].some((start) => `${path}/`.startsWith(`${start}/`)))
    return <Redirect to={home} />;
  return <App runtime={runtime} user={user} workspaces={[workspace]} />;
}
