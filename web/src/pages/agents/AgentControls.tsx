import { Activity, FolderOpen, RotateCcw, Settings, CircleStop, Trash2 } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useRefresh } from "../../api/queries";
import type { Agent, Halt } from "../../api/schema";
import type { Paths, Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { FormDialog } from "../../ui/Dialog";
import { Menu, MenuItem } from "../../ui/Menu";
import { toast, useAction } from "../../ui/Toasts";
import { runtimeName } from "./runtimes";

export const isOwn = (agent: Agent) => agent.access === "owner";
export const placeOf = (agent: Agent): Place => ({ machine: agent.machine.name, folder: agent.folder });

export function describeAgent(agent: Agent): string {
  return [
    runtimeName(agent.runtime),
    agent.model,
    isOwn(agent) ? `${agent.machine.name}:${agent.folder}` : `shared by ${agent.owner.name}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** From where its work began, so that its commits show too. */
export const reviewOf = (to: Paths, agent: Agent) => to.review(placeOf(agent), { base: agent.base, agent: agent.name });

export function AgentMenu({ agent }: { agent: Agent }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  const [dialog, setDialog] = useState<"restart" | "remove">();
  const path = { agent: agent.id };
  const close = () => setDialog(undefined);
  const say = (done: string) => (halt: Halt) =>
    toast(halt.waiting ? `${agent.machine.name} is offline, and will do this when it is back.` : done);
  const stop = useAction(() =>
    body(api.POST("/agents/{agent}/stop", { params: { path } })).then(
      say(`${agent.name} is stopped. Your next message resumes it.`),
    ),
  );
  const offline = agent.state === "offline";

  async function remove() {
    const { kept } = await body(api.DELETE("/agents/{agent}", { params: { path, query: { force: offline } } }));
    toast(kept ?? `${agent.name} is removed.`);
    route(to.agents());
    await refresh("/agents");
  }

  return (
    <>
      <Menu label={`Actions for ${agent.name}`}>
        <MenuItem icon={FolderOpen} href={to.files(placeOf(agent))}>
          Files
        </MenuItem>
        <MenuItem icon={Activity} href={to.agent(agent.name, "trajectory")}>
          Trajectory
        </MenuItem>
        <MenuItem icon={Settings} href={to.agent(agent.name)}>
          Settings
        </MenuItem>
        <hr />
        <MenuItem icon={CircleStop} onClick={() => stop.mutate()}>
          Stop
        </MenuItem>
        <MenuItem icon={RotateCcw} onClick={() => setDialog("restart")}>
          Start afresh…
        </MenuItem>
        <MenuItem icon={Trash2} danger onClick={() => setDialog("remove")}>
          Remove…
        </MenuItem>
      </Menu>
      {dialog === "restart" && (
        <FormDialog
          title={`Start ${agent.name} afresh?`}
          action="Start afresh"
          onClose={close}
          onSubmit={() =>
            body(api.POST("/agents/{agent}/restart", { params: { path } })).then(
              say(`${agent.name} has a fresh context.`),
            )
          }
        >
          <p>It stops, and forgets what was said. Its files and your conversation stay.</p>
        </FormDialog>
      )}
      {dialog === "remove" && (
        <FormDialog title={`Remove ${agent.name}?`} action="Remove" danger onClose={close} onSubmit={remove}>
          <p>
            Its conversations can still be read, and work that is not merged stays on {agent.machine.name}.
            {offline && " That machine is offline, so nothing is tidied up there."}
          </p>
        </FormDialog>
      )}
    </>
  );
}
