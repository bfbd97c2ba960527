import { CircleAlert, FileDiff, Inbox } from "lucide-preact";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Conversation, ReviewRequest } from "../../api/schema";
import { waitingIn } from "../../app/Sidebar";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { count } from "../../ui/format";
import { Avatar, Time } from "../../ui/Marks";
import { Page, Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { useAction } from "../../ui/Toasts";
import { ApprovalCard } from "../chat/ApprovalCard";
import { ScheduleRow } from "./SchedulesPage";
import { TaskRow } from "./TaskRow";

export default function InboxPage() {
  const { to } = useWorkspace();
  const unread = useGet("/conversations").data?.conversations.filter((conversation) => conversation.unread) ?? [];
  return (
    <Page title="Inbox">
      <Loaded query={useGet("/inbox")}>
        {(inbox) => {
          const { approvals, review_requests: reviews, schedules, failures, tasks } = inbox;
          if (waitingIn(inbox) + unread.length === 0)
            return (
              <Empty icon={Inbox} title="Nothing waits for you">
                Permission requests, reviews, failures and your tasks show here, from all agents.
              </Empty>
            );
          return (
            <>
              {approvals.length > 0 && (
                <Section title="Requests">
                  {approvals.map((approval) => (
                    <ApprovalCard key={approval.id} linked approval={approval} />
                  ))}
                </Section>
              )}
              {reviews.length > 0 && (
                <Section title="Reviews">
                  <Rows>
                    {reviews.map((request) => (
                      <Review key={request.id} request={request} />
                    ))}
                  </Rows>
                </Section>
              )}
              {schedules.length > 0 && (
                <Section title="Schedules to approve">
                  <Rows>
                    {schedules.map((schedule) => (
                      <ScheduleRow key={schedule.id} schedule={schedule} />
                    ))}
                  </Rows>
                </Section>
              )}
              {failures.length > 0 && (
                <Section title="Failures">
                  <Rows>
                    {failures.map(({ id, agent, conversation, detail, ended, created }) => (
                      <Row
                        key={id}
                        lead={<CircleAlert class="removed" />}
                        href={to.conversation(conversation)}
                        title={detail ?? "The turn did not finish"}
                        detail={
                          <>
                            {agent.name} · <Time at={ended ?? created} />
                          </>
                        }
                      />
                    ))}
                  </Rows>
                </Section>
              )}
              {tasks.length > 0 && (
                <Section title="Your tasks">
                  <Rows>
                    {tasks.map((task) => (
                      <TaskRow key={task.id} task={task} />
                    ))}
                  </Rows>
                </Section>
              )}
              {unread.length > 0 && (
                <Section title="Unread">
                  <Rows>
                    {unread.map((conversation) => (
                      <Unread key={conversation.id} conversation={conversation} />
                    ))}
                  </Rows>
                </Section>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Review({ request }: { request: ReviewRequest }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { id, agent, conversation, machine, folder, base, summary, created } = request;
  const dismiss = useAction(() =>
    api.DELETE("/review-requests/{id}", { params: { path: { id } } }).then(() => refresh("/inbox")),
  );
  return (
    <Row
      icon={FileDiff}
      title={summary}
      detail={
        <>
          {agent.name} · <Time at={created} />
        </>
      }
    >
      <Button tone="quiet" compact single busy={dismiss.isPending} onClick={() => dismiss.mutate()}>
        Dismiss
      </Button>
      <Button
        compact
        href={to.review({ machine: machine.name, folder }, { base, agent: agent.name, conversation: conversation.id })}
      >
        Review
      </Button>
    </Row>
  );
}

function Unread({ conversation: { id, name, kind, unread = 0, last_at } }: { conversation: Conversation }) {
  const { to } = useWorkspace();
  const title = kind === "channel" ? `#${name}` : name;
  return (
    <Row
      lead={<Avatar agent name={title} />}
      href={to.conversation(id)}
      title={title}
      detail={
        <>
          {count(unread, "new message")}
          {last_at && (
            <>
              {" "}
              · <Time at={last_at} />
            </>
          )}
        </>
      }
    />
  );
}
