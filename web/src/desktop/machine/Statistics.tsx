import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { ChartColumn } from "lucide-preact";
import { useLocation } from "preact-iso";
import { body } from "../../api/client";
import type { Machine } from "../../api/schema";
import { queryString } from "../../app/paths";
import { ModelBars, tokenKinds } from "../../pages/agents/ModelBars";
import { Button, Segments } from "../../ui/Button";
import { Chart } from "../../ui/Chart";
import { compact, count } from "../../ui/format";
import { Avatar, Badge } from "../../ui/Marks";
import { Facts, Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import type { Statistics as Report } from "../schema";
import { connection } from "../state";

const periods = [
  ["1", "24 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["90", "90 days"],
] as const;

const directions = [
  ["inbound", "Received", "info"],
  ["outbound", "Sent", "accent"],
] as const;

function useStatistics(machineId: string, days: string, agentId: string[]) {
  const query = { machineId, agentId, days: Number(days), timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone };
  return useQuery({
    queryKey: ["statistics", query],
    placeholderData: keepPreviousData,
    refetchInterval: 10_000,
    queryFn: ({ signal }) =>
      body(connection.local.GET("/api/internal/machine/statistics", { params: { query }, signal })),
  });
}

export default function Statistics({ machine }: { machine: Machine }) {
  const { path, query, route } = useLocation();
  const days = periods.find(([value]) => value === query.days)?.[0] ?? "7";
  const chosen = query.agents?.split(",") ?? [];
  const agents = useStatistics(machine.id, days, []).data?.agents ?? [];
  const show = (period: string, ids: string[]) => route(path + queryString({ days: period, agents: ids.join() }), true);
  const toggle = (id: string) =>
    show(days, chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id]);
  return (
    <>
      <div class="row wrap">
        <Segments label="Period" value={days} options={periods} onChange={(next) => show(next, chosen)} />
        <span class="grow" />
        <div class="row wrap" role="group" aria-label="Agents">
          <Button tone="quiet" compact pressed={chosen.length === 0} onClick={() => show(days, [])}>
            All agents
          </Button>
          {agents.map(({ id, name }) => (
            <Button key={id} tone="quiet" compact pressed={chosen.includes(id)} onClick={() => toggle(id)}>
              {name}
            </Button>
          ))}
        </div>
      </div>
      <Loaded query={useStatistics(machine.id, days, chosen)}>{(report) => <Figures {...report} />}</Loaded>
    </>
  );
}

function Figures({ step, messages, tokens, trend, models, agents }: Report) {
  if (messages.inbound + messages.outbound + tokens.total === 0)
    return (
      <Empty icon={ChartColumn} title="Nothing in this period">
        The messages and tokens of this computer's agents are counted here.
      </Empty>
    );
  const times = trend.map(({ start }) => Date.parse(start) / 1000);
  // Room for the whole of the first and the last bar.
  const half = step === "hour" ? 1800 : 43_200;
  const span: [number, number] = [Math.min(...times) - half, Math.max(...times) + half];
  return (
    <>
      <Section title="Messages">
        <Facts facts={Object.fromEntries(directions.map(([way, label]) => [label, compact(messages[way])]))} />
        <Chart
          label={`Messages by ${step}`}
          kind="bars"
          format={(n) => (Number.isInteger(n) ? compact(n) : "")}
          times={times}
          span={span}
          series={directions.map(([way, label, tone]) => ({
            label,
            tone,
            values: trend.map((at) => at.messages[way] || null),
          }))}
        />
      </Section>
      <Section title="Tokens">
        <Facts
          facts={{
            Total: compact(tokens.total),
            ...Object.fromEntries(tokenKinds.map(([kind, label]) => [label, compact(tokens[kind])])),
          }}
        />
        <Chart
          label={`Tokens by ${step}`}
          kind="lines"
          format={compact}
          times={times}
          span={span}
          series={tokenKinds.map(([kind, label, tone]) => ({
            label,
            tone,
            values: trend.map((at) => at.tokens[kind]),
          }))}
        />
      </Section>
      {models.length > 0 && (
        <Section title="By model">
          <ModelBars models={models} />
        </Section>
      )}
      <Section title="By agent">
        <Rows>
          {agents.map((agent) => (
            <Row
              key={agent.id}
              lead={<Avatar agent name={agent.name} />}
              title={agent.name}
              detail={`${count(agent.messages.inbound, "message")} received, ${agent.messages.outbound} sent`}
            >
              {agent.removed && <Badge>Removed</Badge>}
              <span class="small">{compact(agent.tokens.total)} tokens</span>
            </Row>
          ))}
        </Rows>
      </Section>
    </>
  );
}
