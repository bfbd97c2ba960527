import { useGet } from "../../api/queries";
import type { RequestTiming } from "../../api/schema";
import { Chart } from "../../ui/Chart";
import { Section } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { milliseconds } from "./useMachines";

const links = [
  ["warm", "Warm link", "accent"],
  ["session", "Session link", "info"],
  ["reused", "Reused link", "violet"],
  ["demand", "New link", "warn"],
] as const;

export function Latency({ machine }: { machine: string }) {
  const activity = useGet("/machines/{machine}/activity", { path: { machine } }, { refetchInterval: 1000 });
  return (
    <Section
      title="Request latency"
      hint="From a request's arrival at the server until the machine's answer begins, by the kind of link that carried it."
    >
      <Loaded query={activity}>
        {({ requests }) =>
          requests.length === 0 ? (
            <p class="card padded muted">No requests in the last 15 minutes.</p>
          ) : (
            <Plot requests={requests} now={activity.dataUpdatedAt / 1000} />
          )
        }
      </Loaded>
    </Section>
  );
}

function Plot({ requests, now }: { requests: RequestTiming[]; now: number }) {
  const times = requests.map(({ time }) => Date.parse(time) / 1000);
  const end = Math.max(now, ...times) + 2;
  return (
    <Chart
      label="Latency of each recent request"
      kind="points"
      times={times}
      span={[Math.min(end - 60, ...times) - 2, end]}
      format={milliseconds}
      series={links.map(([link, label, tone]) => ({
        label,
        tone,
        values: requests.map((request) => (request.link === link ? request.latency_ms : null)),
      }))}
    />
  );
}
