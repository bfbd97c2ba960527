import { BotOff, MessageSquare } from "lucide-preact";
import { useRoute } from "preact-iso";
import { standsFor } from "../../api/names";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Agent } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Form } from "../../ui/Form";
import { Badge } from "../../ui/Marks";
import { Facts, Page, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { toast } from "../../ui/Toasts";
import { AgentMemories } from "../memory/Bindings";
import { AgentGrants } from "../sharing/Grants";
import { AgentSkills } from "../skills/AgentSkills";
import { AgentMenu, isOwn, placeOf } from "./AgentControls";
import { states } from "./AgentDot";
import { Behaviour, behaviourOf, ModeChoice } from "./NewAgent";
import { runtimeName } from "./runtimes";
import { Trajectory } from "./Trajectory";
import { Usage } from "./Usage";

const tabs = [
  [undefined, "Settings", Settings],
  ["trajectory", "Trajectory", Trajectory],
  ["usage", "Usage", Usage],
] as const;

export default function AgentPage() {
  const { to } = useWorkspace();
  const { agent: ref = "", tab } = useRoute().params;
  const agents = useGet("/agents");
  const agent = agents.data?.agents.find((each) => isOwn(each) && standsFor(ref, each));
  const [current, , View] = tabs.find(([name]) => name === tab) ?? tabs[0];
  return (
    <Page
      title={agent?.name ?? ref}
      fill={current === "trajectory"}
      tabs={tabs.map(([name, label]) => ({ label, href: to.agent(ref, name), current: name === current }))}
      actions={
        agent && (
          <>
            <Button icon={MessageSquare} href={to.conversation(agent.conversation)}>
              Message
            </Button>
            <AgentMenu agent={agent} />
          </>
        )
      }
    >
      <Loaded query={agents}>
        {() => (agent ? <View key={agent.id} agent={agent} /> : <Empty icon={BotOff} title="You have no such agent" />)}
      </Loaded>
    </Page>
  );
}

function Settings({ agent }: { agent: Agent }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const [tone, state] = states[agent.state ?? "offline"];
  return (
    <>
      <Facts
        facts={{
          State: <Badge tone={tone}>{state}</Badge>,
          Runtime: runtimeName(agent.runtime),
          Machine: (
            <a class="link" href={to.machine(agent.machine.name)}>
              {agent.machine.name}
            </a>
          ),
          Folder: (
            <a class="link" href={to.files(placeOf(agent))}>
              {agent.folder}
            </a>
          ),
          Branch: agent.branch,
        }}
      />
      <Section title="Behaviour" hint="A change holds from its next turn on.">
        <div class="card padded">
          <Form
            action="Save"
            onSubmit={async (values) => {
              await api.PATCH("/agents/{agent}", { params: { path: { agent: agent.id } }, body: behaviourOf(values) });
              toast("Saved.");
              await refresh("/agents");
            }}
          >
            <ModeChoice mode={agent.mode} />
            <Behaviour agent={agent} />
          </Form>
        </div>
      </Section>
      <AgentSkills agent={agent} />
      <AgentMemories agent={agent} />
      <Section title="Who may use it" hint="Whoever can talk to it can ask it about its folder.">
        <AgentGrants agent={agent} />
      </Section>
    </>
  );
}
