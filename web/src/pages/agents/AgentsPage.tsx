import { Bot } from "lucide-preact";
import { useGet } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Avatar, Badge } from "../../ui/Marks";
import { Page, Row, Rows } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { describeAgent, isOwn } from "./AgentControls";
import { states } from "./AgentDot";
import { NewAgentButton } from "./NewAgent";

export default function AgentsPage() {
  const { to } = useWorkspace();
  return (
    <Page title="Agents" actions={<NewAgentButton />}>
      <Loaded query={useGet("/agents")}>
        {({ agents }) =>
          agents.length === 0 ? (
            <Empty icon={Bot} title="No agents yet">
              An agent is Claude Code, Codex, OpenCode, Kimi or Pi, at work in a folder on your machine.
            </Empty>
          ) : (
            <Rows>
              {agents.map((agent) => {
                const [tone, state] = states[agent.state ?? "offline"];
                return (
                  <Row
                    key={agent.id}
                    lead={<Avatar agent name={agent.name} />}
                    title={agent.name}
                    detail={describeAgent(agent)}
                    href={isOwn(agent) ? to.agent(agent.name) : to.conversation(agent.conversation)}
                  >
                    <Badge tone={tone}>{state}</Badge>
                  </Row>
                );
              })}
            </Rows>
          )
        }
      </Loaded>
    </Page>
  );
}
