import { ClipboardList, MessageCircleQuestion, ShieldQuestion } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Approval, Decision, Question } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Code } from "../../ui/Code";
import { Choices, Field, Form, type Values } from "../../ui/Form";
import { prettyJSON, visible } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import { Notice, Time } from "../../ui/Marks";
import { useAction } from "../../ui/Toasts";
import "./approval.css";

const kinds = {
  permission: [ShieldQuestion, "asks for permission"],
  question: [MessageCircleQuestion, "has a question"],
  plan: [ClipboardList, "proposes a plan"],
} as const;

const focusOnce = (input: HTMLElement | null) => input?.focus();

type Decide = (decision: Decision) => Promise<unknown>;

/** A permission request, a question or a plan, with the ways to answer it. */
export function ApprovalCard({ approval, linked }: { approval: Approval; linked?: boolean }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const [denying, setDenying] = useState(false);
  const { agent, request } = approval;
  const [Icon, wants] = kinds[request.kind ?? "permission"];
  const decide: Decide = (decision) =>
    api
      .PUT("/approvals/{id}/decision", { params: { path: { id: approval.id } }, body: decision })
      .finally(() => refresh("/approvals", "/inbox"));
  const allow = useAction(decide);
  // An approver also answers requests from conversations that they are not in.
  const inside = useGet("/conversations").data?.conversations.some(({ id }) => id === approval.conversation);

  return (
    <section class="card padded stack approval" aria-label={`${agent.name} ${wants}`}>
      <header class="row">
        <Icon />
        <span class="grow">
          <strong>
            {linked && inside ? <a href={to.conversation(approval.conversation)}>{agent.name}</a> : agent.name}
          </strong>{" "}
          {wants}
          {request.tool && request.kind === "permission" && (
            <>
              {" "}
              to use <code>{visible(request.tool)}</code>
            </>
          )}
        </span>
        <span class="muted small">
          <Time at={approval.created} />
        </span>
      </header>
      {request.title && request.title !== request.command && !request.questions && (
        <p class="muted">{visible(request.title)}</p>
      )}
      {request.command && <Code wrap language="bash" text={visible(request.command)} />}
      {request.diff && <Code wrap language="diff" text={visible(request.diff)} />}
      {request.input && <Code wrap language="json" text={visible(prettyJSON(request.input))} />}
      {request.plan && <Markdown text={visible(request.plan.replaceAll("\r\n", "\n"))} />}
      {approval.cut && (
        <Notice tone="warn">
          This request is too long to show whole, so it cannot be allowed here. Deny it, and ask for smaller steps.
        </Notice>
      )}
      {denying ? (
        <Form
          action="Deny"
          danger
          onCancel={() => setDenying(false)}
          onSubmit={(values) => decide({ verdict: "deny", reason: values.text("reason") })}
        >
          <Field label="What should it do instead? (optional)">
            <input name="reason" ref={focusOnce} autocomplete="off" />
          </Field>
        </Form>
      ) : request.questions && !approval.cut ? (
        <Questions questions={request.questions} decide={decide} onDecline={() => setDenying(true)} />
      ) : (
        <div class="row wrap">
          {!approval.cut && (
            <Button single tone="primary" busy={allow.isPending} onClick={() => allow.mutate({ verdict: "allow" })}>
              {request.kind === "plan" ? "Approve" : "Allow"}
            </Button>
          )}
          {!approval.cut && request.kind !== "plan" && (
            <Button single disabled={allow.isPending} onClick={() => allow.mutate({ verdict: "allow_session" })}>
              Allow for session
            </Button>
          )}
          <Button disabled={allow.isPending} onClick={() => setDenying(true)}>
            Deny…
          </Button>
        </div>
      )}
    </section>
  );
}

function Questions({ questions, decide, onDecline }: { questions: Question[]; decide: Decide; onDecline: () => void }) {
  async function answer(values: Values) {
    const answers = questions.map(({ multiple }, i) => {
      const [chosen, typed] = [values.all(`choice${i}`), values.text(`other${i}`)];
      return typed ? [...(multiple ? chosen : []), typed] : chosen;
    });
    if (answers.some((each) => each.length === 0)) throw new Error("Choose or type an answer to each question.");
    await decide({ verdict: "allow", answers });
  }
  return (
    <Form action="Answer" onSubmit={answer} onCancel={onDecline} cancel="Decline…">
      {questions.map((question, i) => (
        <div key={i} class="field">
          <Choices
            label={question.text}
            name={`choice${i}`}
            one={!question.multiple}
            options={
              question.options?.map(({ label, description }) => ({ value: label, label, hint: description })) ?? []
            }
          />
          <input name={`other${i}`} aria-label="Your own answer" placeholder="Your own answer" autocomplete="off" />
        </div>
      ))}
    </Form>
  );
}
