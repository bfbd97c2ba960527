import { Sparkles } from "lucide-preact";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Agent } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Row, Rows, Section } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { useAction } from "../../ui/Toasts";

const route = "/agents/{agent}/skills";

export function AgentSkills({ agent }: { agent: Agent }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const offered = useGet("/skills").data?.skills ?? [];
  const change = useAction(async ({ skill, version }: { skill: string; version?: string }) => {
    const path = { agent: agent.id, skill };
    // With the version, nothing is taken that is newer than what this page showed.
    await (version
      ? api.PUT(`${route}/{skill}`, { params: { path, query: { version } } })
      : api.DELETE(`${route}/{skill}`, { params: { path } }));
    await refresh(route);
  });
  const action = (label: string, skill: string, version?: string) => (
    <Button compact single disabled={change.isPending} onClick={() => change.mutate({ skill, version })}>
      {label}
    </Button>
  );
  return (
    <Section title="Skills">
      <Loaded query={useGet(route, { path: { agent: agent.id } })}>
        {({ skills }) =>
          skills.length + offered.length === 0 ? (
            <p class="card padded muted">
              There are no <a href={to.skills()}>skills</a> to give it yet.
            </p>
          ) : (
            <Rows>
              {skills.map(({ name, description, version, latest }) => (
                <Row
                  key={name}
                  lead={<Sparkles class="added" />}
                  title={name}
                  detail={description}
                  href={latest && to.skills(name)}
                >
                  {latest && latest !== version && action("Update", name, latest)}
                  {action("Remove", name)}
                </Row>
              ))}
              {offered
                .filter(({ name }) => !skills.some((skill) => skill.name === name))
                .map(({ name, description, version }) => (
                  <Row key={name} icon={Sparkles} title={name} detail={description} href={to.skills(name)}>
                    {action("Add", name, version)}
                  </Row>
                ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  );
}
