import { useGet } from "../../api/queries";
import type { Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { NewAgentButton } from "./NewAgent";
import { runtimeName } from "./runtimes";

/** Until the person has an agent, offers the runtimes that are on the machine. */
export function ReadyRuntimes({ place }: { place: Place }) {
  const { to } = useWorkspace();
  const none = useGet("/agents").data?.agents.length === 0;
  const found = useGet(
    "/machines/{machine}/runtimes",
    { path: { machine: place.machine } },
    { enabled: none, staleTime: 60_000 },
  ).data?.runtimes;
  if (!none || !found) return null;
  const installed = found.filter(({ code }) => !code || code === "LOGIN_REQUIRED");
  return (
    <div class="toolbar wrap offer">
      {installed.length > 0 ? (
        <span class="lead">Put an agent to work here:</span>
      ) : (
        <p>
          No coding agent is installed on {place.machine}. <a href={to.machine(place.machine)}>See which ones work</a>
        </p>
      )}
      {installed.map(({ name }) => (
        <NewAgentButton key={name} preset={{ ...place, runtime: name }}>
          {runtimeName(name)}
        </NewAgentButton>
      ))}
    </div>
  );
}
