import { useInfiniteQuery } from "@tanstack/preact-query";
import { ChevronDown, ChevronRight, FileDiff, Loader2, CircleStop, Undo2 } from "lucide-preact";
import { useLayoutEffect, useReducer, useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet } from "../../api/queries";
import type { Turn } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { count, duration, visible } from "../../ui/format";
import { Badge, LineCounts } from "../../ui/Marks";
import { Loaded } from "../../ui/States";
import { perFrame } from "../../ui/store";
import { useAction } from "../../ui/Toasts";
import { placeOf } from "../agents/AgentControls";
import { RestoreDialog } from "../review/RestoreDialog";
import { ApprovalCard } from "./ApprovalCard";
import { stepsOf, type Step } from "./steps";
import { StepView } from "./StepView";
import type { Timeline } from "./timeline";

const liveSteps = 100;

interface TurnProps {
  turn: Turn;
  timeline: Timeline;
}

/** Whatever calls this is drawn again at each change of any agent's state. */
const useAgent = (turn: Turn) => useGet("/agents").data?.agents.find((each) => each.id === turn.agent.id);

export function TurnView({ turn, timeline }: TurnProps) {
  switch (turn.status) {
    case "waiting":
    case "queued":
      return <WaitingTurn turn={turn} timeline={timeline} />;
    case "running":
      return <RunningTurn turn={turn} timeline={timeline} />;
    case "withdrawn":
      return null;
    default:
      return <EndedTurn turn={turn} timeline={timeline} />;
  }
}

function WaitingTurn({ turn, timeline }: TurnProps) {
  const agent = useAgent(turn);
  const api = useApi();
  const { me } = useWorkspace();
  const withdraws = timeline.mayWithdraw(turn.message, me.id);
  const end = useAction(async () => {
    await (withdraws
      ? api.DELETE("/messages/{id}", { params: { path: { id: turn.message } } })
      : api.POST("/turns/{id}/interrupt", { params: { path: { id: turn.id } } }));
  });
  return (
    <div class="row turn-line waiting">
      {agent?.state === "offline"
        ? `Waiting for ${agent.machine.name} to come online`
        : `Queued for ${turn.agent.name}`}
      <Button tone="quiet" compact busy={end.isPending} onClick={() => end.mutate()}>
        {withdraws ? "Withdraw" : "Cancel"}
      </Button>
    </div>
  );
}

function RunningTurn({ turn, timeline }: TurnProps) {
  const agent = useAgent(turn);
  const api = useApi();
  const interrupt = useAction(() => api.POST("/turns/{id}/interrupt", { params: { path: { id: turn.id } } }));
  const approvals = useGet("/approvals").data?.approvals.filter((approval) => approval.turn === turn.id) ?? [];
  const doing =
    agent?.state === "offline"
      ? "has lost its connection"
      : approvals.length > 0
        ? "is waiting for you"
        : agent?.state === "blocked"
          ? "is waiting for an answer"
          : "is working";
  return (
    <div class="turn">
      <LiveSteps turn={turn} timeline={timeline} />
      {approvals.map((approval) => (
        <ApprovalCard key={approval.id} approval={approval} />
      ))}
      <div class="row turn-line">
        {doing === "is working" && <Loader2 class="spinner" />}
        <span role="status">
          {turn.agent.name} {doing}
        </span>
        <Button tone="quiet" compact icon={CircleStop} busy={interrupt.isPending} onClick={() => interrupt.mutate()}>
          Interrupt
        </Button>
      </div>
    </div>
  );
}

/** Output redraws only this, and at most once a frame. */
function LiveSteps({ turn, timeline }: TurnProps) {
  const [, redraw] = useReducer<number, void>((n) => n + 1, 0);
  useLayoutEffect(() => {
    const soon = perFrame(redraw);
    return timeline.progressed.subscribe((id) => id === turn.id && soon());
  }, [timeline, turn.id]);
  const replies = timeline.repliesOf(turn.id);
  // Text that has since been stored as a reply is shown there.
  const isShown = (step: Step) =>
    step.kind === "text"
      ? !replies.some((reply) => reply.includes(step.text.trim()))
      : step.kind !== "request" && step.kind !== "end";
  return (
    <div class="steps">
      {timeline
        .stepsOf(turn.id)
        .slice(-liveSteps)
        .filter(isShown)
        .map((step) => (
          <StepView key={step.cursor} step={step} agent={turn.agent.id} />
        ))}
    </div>
  );
}

const endings: Partial<Record<Turn["status"], string>> = {
  failed: "Failed",
  cut: "Cut off",
  interrupted: "Interrupted",
};

function EndedTurn({ turn, timeline }: TurnProps) {
  const [open, setOpen] = useState(false);
  const ending = endings[turn.status];
  return (
    <div class="turn">
      <div class="row turn-line">
        {ending && <Badge tone={turn.status === "interrupted" ? "neutral" : "bad"}>{ending}</Badge>}
        {turn.started && turn.ended && (
          <button type="button" class="row steps-toggle" aria-expanded={open} onClick={() => setOpen(!open)}>
            {turn.agent.name} worked for {duration(Date.parse(turn.ended) - Date.parse(turn.started))}
            {open ? <ChevronDown /> : <ChevronRight />}
          </button>
        )}
        {ending && !timeline.isRetried(turn) && <SendAgain turn={turn} />}
      </div>
      {open && <PastSteps turn={turn} />}
      {Boolean(turn.changed) && <Changes turn={turn} />}
    </div>
  );
}

function SendAgain({ turn }: { turn: Turn }) {
  const api = useApi();
  const { me } = useWorkspace();
  const resend = useAction(() => api.POST("/messages/{id}/resend", { params: { path: { id: turn.message } } }));
  const agent = useAgent(turn);
  const reachable = useGet("/conversations").data?.conversations.some(
    ({ id, archived, members }) =>
      id === turn.conversation && !archived && members.some((member) => member.id === turn.agent.id),
  );
  return agent && reachable && turn.person === me.id && !resend.isSuccess ? (
    <Button tone="quiet" compact busy={resend.isPending} onClick={() => resend.mutate()}>
      Send again
    </Button>
  ) : null;
}

function PastSteps({ turn }: { turn: Turn }) {
  const api = useApi();
  const pages = useInfiniteQuery({
    queryKey: ["steps", turn.id],
    staleTime: Infinity,
    initialPageParam: 0,
    queryFn: ({ pageParam: after }) =>
      body(
        api.GET("/agents/{agent}/trajectory", {
          params: { path: { agent: turn.agent.id }, query: { turn: turn.id, after, limit: 1000 } },
        }),
      ),
    getNextPageParam: (page) => (page.newer ? page.events.at(-1)?.cursor : undefined),
    select: (data) =>
      stepsOf(data.pages.flatMap((page) => page.events)).filter((step) => step.kind !== "text" && step.kind !== "end"),
  });
  return (
    <div class="steps past">
      <Loaded query={pages}>
        {(steps) =>
          steps.length === 0 ? (
            <span class="step-line">It used no tools.</span>
          ) : (
            steps.map((step) => <StepView key={step.cursor} step={step} agent={turn.agent.id} />)
          )
        }
      </Loaded>
      {pages.hasNextPage && (
        <Button tone="quiet" compact busy={pages.isFetching} onClick={() => pages.fetchNextPage()}>
          Show more
        </Button>
      )}
    </div>
  );
}

const namedFiles = 5;

function Changes({ turn }: { turn: Turn }) {
  const { to } = useWorkspace();
  const agent = useAgent(turn);
  const [rewinding, setRewinding] = useState(false);
  const { before, changed = 0 } = turn;
  if (!agent || !before) return <div class="turn-line">{count(changed, "file")} changed</div>;
  const place = placeOf(agent);
  const files = turn.files?.slice(0, namedFiles) ?? [];
  return (
    <div class="card turn-changes">
      <div class="row">
        <FileDiff class="muted" />
        <strong class="grow">{count(changed, "file")} changed</strong>
        <Button tone="quiet" compact icon={Undo2} onClick={() => setRewinding(true)}>
          Rewind
        </Button>
        <Button
          compact
          href={to.review(place, { point: before, to: turn.after, conversation: turn.conversation, agent: agent.name })}
        >
          Review
        </Button>
      </div>
      <ul>
        {files.map((file) => (
          <li key={file.path} class="row">
            <span class="mono clip grow">{visible(file.path)}</span>
            <LineCounts {...file} />
          </li>
        ))}
        {changed > files.length && <li class="muted small">and {changed - files.length} more</li>}
      </ul>
      {rewinding && (
        <RestoreDialog
          title="Rewind this turn"
          action="Rewind"
          place={place}
          point={before}
          until={turn.after}
          onClose={() => setRewinding(false)}
        />
      )}
    </div>
  );
}
