import { Circle, CircleCheck, CircleDot, CircleSlash } from "lucide-preact";
import type { Task } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Badge, Time } from "../../ui/Marks";
import { Row } from "../../ui/Page";

export const statuses = {
  open: [Circle, "neutral", "Open"],
  in_progress: [CircleDot, "info", "In progress"],
  done: [CircleCheck, "good", "Done"],
  cancelled: [CircleSlash, "neutral", "Cancelled"],
} as const;

export function TaskRow({ task: { number, title, status, assignee, updated }, show }: { task: Task; show?: string }) {
  const { to } = useWorkspace();
  const [icon, tone, label] = statuses[status];
  return (
    <Row
      icon={icon}
      title={title}
      href={to.tasks({ show, task: String(number) })}
      detail={
        <>
          #{number} · {assignee?.name ?? "unassigned"} · <Time at={updated} />
        </>
      }
    >
      <Badge tone={tone}>{label}</Badge>
    </Row>
  );
}
