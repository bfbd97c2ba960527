import { Check, Plus, Server } from "lucide-preact";
import { MenuItem } from "../ui/Menu";
import { toastFailure } from "../ui/Toasts";
import { open, useTargets } from "./onboarding/targets";
import { serverName, step, useSelection } from "./state";

export function WorkspaceChoices() {
  const current = useSelection()?.target;
  const targets = useTargets().data?.targets.filter(({ kind }) => kind === "user") ?? (current ? [current] : []);
  return (
    <>
      {targets.map((target) => (
        <MenuItem key={target.id} onClick={() => void open(target).catch(toastFailure)}>
          <span class="clip">{target.workspace_name}</span>
          <span class="muted small clip grow">{serverName(target.server_url)}</span>
          {target.id === current?.id && <Check />}
        </MenuItem>
      ))}
      <hr />
      <MenuItem icon={Plus} onClick={() => step.set({ name: "sign in" })}>
        Add a server…
      </MenuItem>
      <MenuItem icon={Server} onClick={() => step.set({ name: "choose" })}>
        All servers…
      </MenuItem>
    </>
  );
}
