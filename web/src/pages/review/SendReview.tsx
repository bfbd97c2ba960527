import { X } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { standsFor } from "../../api/names";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { ReviewRequest } from "../../api/schema";
import { isAt, type Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Choices, Field } from "../../ui/Form";
import { count } from "../../ui/format";
import { Row, Rows } from "../../ui/Page";
import { isOwn } from "../agents/AgentControls";
import { reviewMessage, type Comment } from "./comments";

interface SendProps {
  comments: Comment[];
  onRemove: (comment: Comment) => void;
  onSent: () => void;
  onClose: () => void;
}

/** A comment on a file that no longer differs shows only here. */
function Listed({ comments, onRemove }: Pick<SendProps, "comments" | "onRemove">) {
  return (
    comments.length > 0 && (
      <Rows>
        {comments.map((comment, i) => (
          <Row key={i} title={comment.text} detail={`${comment.path}:${comment.line}`}>
            <Button tone="quiet" compact single icon={X} label="Remove the comment" onClick={() => onRemove(comment)} />
          </Row>
        ))}
      </Rows>
    )
  );
}

/** Sends the comments to an agent as one message. */
export function SendComments({ place, comments, onRemove, onSent, onClose }: SendProps & { place: Place }) {
  const api = useApi();
  const { to } = useWorkspace();
  const { query, route } = useLocation();
  const [attempt] = useState(() => crypto.randomUUID());
  // A guest is not told an agent's folder.
  const agents =
    useGet("/agents").data?.agents.filter((agent) =>
      isOwn(agent) ? isAt(place, agent) : standsFor(place.machine, agent.machine),
    ) ?? [];
  const channel = useGet("/conversations").data?.conversations.find(
    ({ id, kind }) => id === query.conversation && kind === "channel",
  );
  return (
    <FormDialog
      title={`Send ${count(comments.length, "comment")}`}
      action="Send"
      onClose={onClose}
      onSubmit={async (values) => {
        const agent = values.text("agent");
        if (!agent) throw new Error("No agent works in this folder. Create one; your comments are kept.");
        const inChannel = channel && agent === query.agent;
        const conversation = inChannel ? channel.id : agent;
        await api.POST("/conversations/{conversation}/messages", {
          params: { path: { conversation }, header: { "Idempotency-Key": attempt } },
          body: { text: (inChannel ? `@${agent} ` : "") + reviewMessage(values.text("summary"), comments) },
        });
        onSent();
        route(to.conversation(conversation));
      }}
    >
      <Field label="To">
        <select name="agent">
          {agents.map(({ name }) => (
            <option key={name} selected={name === query.agent}>
              {name}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Anything about the changes as a whole? (optional)">
        <textarea name="summary" rows={3} />
      </Field>
      <Listed comments={comments} onRemove={onRemove} />
    </FormDialog>
  );
}

/** Answers an agent's request for a review. */
export function SendVerdict({ request, comments, onRemove, onSent, onClose }: SendProps & { request: ReviewRequest }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  return (
    <FormDialog
      title={`Answer ${request.agent.name}`}
      action="Send"
      onClose={onClose}
      onSubmit={async (values) => {
        await api.PUT("/review-requests/{id}/verdict", {
          params: { path: { id: request.id } },
          body: {
            status: values.text("status") === "approved" ? "approved" : "changes_requested",
            text: values.text("summary"),
            comments: comments.map(({ path, line, old, text }) => ({ path, line, old, text })),
          },
        });
        onSent();
        route(to.conversation(request.conversation.id));
        await refresh("/inbox");
      }}
    >
      <Choices
        one
        label="Verdict"
        name="status"
        options={[
          { value: "approved", label: "Approve", checked: comments.length === 0 },
          { value: "changes_requested", label: "Ask for changes", checked: comments.length > 0 },
        ]}
      />
      <Field label="Anything about the changes as a whole? (optional)">
        <textarea name="summary" rows={3} />
      </Field>
      <Listed comments={comments} onRemove={onRemove} />
    </FormDialog>
  );
}
