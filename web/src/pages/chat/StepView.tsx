import { Brain, Check, ChevronRight, CircleDashed, Flag, Hand, Info, X, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useApi } from "../../api/queries";
import type { ToolCall } from "../../api/schema";
import { Code } from "../../ui/Code";
import { prettyJSON, visible } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import type { Step } from "./steps";
import "./steps.css";

/** One line that unfolds. What is inside is drawn only then. */
function Fold({
  icon: Icon,
  tone,
  summary,
  children,
}: {
  icon: LucideIcon;
  tone?: string;
  summary: ComponentChildren;
  children: () => ComponentChildren;
}) {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="step-line">
        <Icon class={tone} />
        {summary}
        <ChevronRight class="chevron" />
      </summary>
      {open && <div class="fold-body">{children()}</div>}
    </details>
  );
}

function ToolDetails({ tool, cut, agent }: { tool: ToolCall; cut: number[]; agent: string }) {
  const api = useApi();
  return (
    <>
      {tool.input && <Code wrap language="json" text={prettyJSON(tool.input)} />}
      {tool.output && <Code wrap text={tool.output} />}
      {cut.map((cursor) => (
        <p key={cursor} class="muted small">
          This was shortened.{" "}
          <a href={api.resource(`/agents/${agent}/trajectory/${cursor}`)} download={`event-${cursor}.json`}>
            Download all of it
          </a>
        </p>
      ))}
    </>
  );
}

const lines = { notice: [Info, ""], request: [Hand, "Asked: "], end: [Flag, "Turn "] } as const;

export function StepView({ step, agent }: { step: Step; agent: string }) {
  switch (step.kind) {
    case "text":
      return <Markdown breaks text={step.text} />;
    case "thinking":
      return (
        <Fold icon={Brain} summary="Thinking">
          {() => <Markdown breaks text={step.text} />}
        </Fold>
      );
    case "tool": {
      const { tool, done } = step;
      const [icon, tone, outcome] = tool.failed
        ? [X, "removed", "failed"]
        : done
          ? [Check, "added", "done"]
          : [CircleDashed, undefined, "not finished"];
      const summary = (
        <>
          <span class="tool-name">{tool.name?.replace(/^mcp__/, "").replaceAll("__", " ") || "Tool"}</span>
          <span class="mono clip">{visible(tool.title ?? "")}</span>
          <span class="unseen">{outcome}</span>
        </>
      );
      return (
        <Fold icon={icon} tone={tone} summary={summary}>
          {() => <ToolDetails tool={tool} cut={step.cut} agent={agent} />}
        </Fold>
      );
    }
    default: {
      const [Icon, lead] = lines[step.kind];
      return (
        <div class="step-line">
          <Icon />
          <span class="grow">{lead + visible(step.text)}</span>
        </div>
      );
    }
  }
}
