import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Agent, Memory } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Section } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { isOwn } from "../agents/AgentControls";
import { AccessList } from "../sharing/AccessList";
import { readWrite, useGuests } from "../sharing/Grants";

type Level = Memory["access"];

function useBind() {
  const api = useApi();
  const refresh = useRefresh();
  const route = "/memories/{memory}/bindings/{agent}";
  return async (memory: string, agent: string, access?: Level) => {
    const params = { path: { memory, agent } };
    await (access ? api.PUT(route, { params, body: { access } }) : api.DELETE(route, { params }));
    await refresh("/memories", "/memories/{memory}");
  };
}

function bindingOf({ bindings, access }: Memory, agent: Agent) {
  return {
    level: bindings.find((binding) => binding.agent.id === agent.id)?.access,
    barred: access === "read" ? ["write" as const] : [],
  };
}

export function MemoryAgents({ memory }: { memory: Memory }) {
  const bind = useBind();
  const agents = useGet("/agents").data?.agents.filter(isOwn) ?? [];
  if (agents.length === 0) return <p class="card padded muted">You have no agents yet.</p>;
  const holders = agents.map((agent) => ({ id: agent.id, name: agent.name, agent: true, ...bindingOf(memory, agent) }));
  return (
    <AccessList levels={readWrite} holders={holders} onChange={(agent, access) => bind(memory.id, agent, access)} />
  );
}

export function AgentMemories({ agent }: { agent: Agent }) {
  const bind = useBind();
  const { to } = useWorkspace();
  return (
    <Section title="Memory">
      <Loaded query={useGet("/memories")}>
        {({ memories }) =>
          memories.length === 0 ? (
            <p class="card padded muted">
              There is no <a href={to.memory()}>Memory</a> to give it yet.
            </p>
          ) : (
            <AccessList
              levels={readWrite}
              onChange={(memory, access) => bind(memory, agent.id, access)}
              holders={memories.map((memory) => ({
                id: memory.id,
                name: memory.name,
                agent: true,
                detail: memory.description,
                ...bindingOf(memory, agent),
              }))}
            />
          )
        }
      </Loaded>
    </Section>
  );
}

export function MemoryGuests({ memory }: { memory: Memory }) {
  const api = useApi();
  const refresh = useRefresh();
  const route = "/memories/{memory}/grants/{member}";
  const holders = useGuests().map((guest) => ({
    ...guest,
    level: memory.grants.find(({ member }) => member.id === guest.id)?.access,
  }));
  return (
    <AccessList
      levels={readWrite}
      holders={holders}
      onChange={async (member, access) => {
        const params = { path: { memory: memory.id, member } };
        await (access ? api.PUT(route, { params, body: { access } }) : api.DELETE(route, { params }));
        await refresh("/memories/{memory}");
      }}
    />
  );
}
