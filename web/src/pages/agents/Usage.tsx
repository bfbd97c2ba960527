import { ChartColumn } from "lucide-preact";
import { useGet } from "../../api/queries";
import type { Agent, DailyUsage } from "../../api/schema";
import { Chart } from "../../ui/Chart";
import { compact } from "../../ui/format";
import { Facts, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { ModelBars, tokenKinds } from "./ModelBars";

const days = 30;
const dayLength = 86_400_000;

export function Usage({ agent }: { agent: Agent }) {
  const period = Array.from({ length: days }, (_, i) =>
    new Date(Date.now() - (days - 1 - i) * dayLength).toISOString().slice(0, 10),
  );
  const report = useGet("/agents/{agent}/usage", { path: { agent: agent.id }, query: { since: period[0] } });
  return (
    <Loaded query={report}>
      {({ usage }) =>
        usage.length === 0 ? (
          <Empty icon={ChartColumn} title={`No tokens used in the last ${days} days`} />
        ) : (
          <Report usage={usage} period={period} />
        )
      }
    </Loaded>
  );
}

function sum(rows: DailyUsage[]) {
  const of = (kind: "input" | "cached" | "output") => rows.reduce((total, row) => total + row[kind], 0);
  return { input: of("input"), cached: of("cached"), output: of("output") };
}

function Report({ usage, period }: { usage: DailyUsage[]; period: string[] }) {
  const total = sum(usage);
  const daily = period.map((day) => sum(usage.filter((row) => row.day === day)));
  return (
    <>
      <Facts
        facts={{
          [`Tokens in ${days} days`]: compact(total.input + total.cached + total.output),
          ...Object.fromEntries(tokenKinds.map(([kind, label]) => [label, compact(total[kind])])),
        }}
      />
      <Section title="By day" hint="Days are counted in UTC.">
        <Chart
          label="Tokens by day"
          kind="lines"
          format={compact}
          times={period.map((day) => Date.parse(`${day}T00:00`) / 1000)}
          series={tokenKinds.map(([kind, label, tone]) => ({ label, tone, values: daily.map((day) => day[kind]) }))}
        />
      </Section>
      <Section title="By model">
        <ModelBars
          models={Array.from(
            Map.groupBy(usage, (row) => row.model),
            ([model, rows]) => ({ model, ...sum(rows) }),
          )}
        />
      </Section>
    </>
  );
}
