import { Check } from "lucide-preact";
import { createApi, type Transport } from "../api/client";
import { useGet } from "../api/queries";
import { pathsOf } from "../app/paths";
import type { Runtime } from "../app/runtime";
import { useWorkspace } from "../app/workspace";
import { JoinInstructions } from "../pages/machines/JoinInstructions";
import { MenuItem } from "../ui/Menu";
import { Emitter } from "../ui/store";
import { Identity } from "./Identity";
import { NewWorkspace } from "./NewWorkspace";
import { Notifications } from "./Notifications";

/** Tells of each answer that says that the login is gone. */
export const refusals = new Emitter();

// The login is an HttpOnly cookie, which the browser adds to everything from this origin.
const transport: Transport = {
  base: location.origin,
  resource: (path) => path,
  async fetch(request) {
    const response = await fetch(request);
    if (response.status === 401) refusals.emit();
    return response;
  },
};

function WorkspaceChoices() {
  const current = useWorkspace();
  const { workspaces = [current] } = useGet("/api/v1/me").data ?? {};
  return (
    <>
      {workspaces.map(({ id, name }) => (
        <MenuItem key={id} href={pathsOf(name).home()}>
          <span class="clip grow">{name}</span>
          {id === current.id && <Check />}
        </MenuItem>
      ))}
    </>
  );
}

export const runtime: Runtime = {
  transport,
  serverUrl: location.origin,
  async signOut() {
    await createApi(transport).POST("/api/v1/auth/sign-out");
    location.assign("/signin");
  },
  WorkspaceChoices,
  AddMachine: () => <JoinInstructions appLink />,
  AccountSettings: () => (
    <>
      <Notifications />
      <Identity />
      <NewWorkspace />
    </>
  ),
};
