import { MessageSquareReply, Paperclip } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useApi } from "../../api/queries";
import type { Member, Message } from "../../api/schema";
import { Button, classes } from "../../ui/Button";
import { CopyButton } from "../../ui/Copy";
import { bytes, clock, count } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import { Avatar, Notice, Time } from "../../ui/Marks";

interface PostProps {
  /** It follows one by the same author, so it needs no heading. */
  continues?: boolean;
  marked?: boolean;
  children?: ComponentChildren;
}

const showOnce = (element: HTMLElement | null) => element?.scrollIntoView({ block: "center" });

/** Something in a conversation, under its author's name. */
export function Post({ author, at, continues, marked, children }: PostProps & { author: Member; at: string }) {
  const headed = !continues && author.kind !== "server";
  return (
    <article
      class={classes("message", continues && "continues", marked && "marked")}
      ref={marked ? showOnce : undefined}
    >
      {headed && <Avatar name={author.name ?? ""} agent={author.kind === "agent"} />}
      <div class="message-body">
        {headed && (
          <header class="row">
            <strong class="clip">{author.name}</strong>
            <span class="muted small">
              <Time at={at} format={clock} />
            </span>
          </header>
        )}
        {children}
      </div>
    </article>
  );
}

/** Inside a thread, a message has no threadHref. */
export function MessageView({
  message,
  replies,
  threadHref,
  children,
  ...post
}: PostProps & { message: Message; replies: number; threadHref?: string }) {
  const api = useApi();
  const { author, text, attachments, withdrawn } = message;
  return (
    <Post {...post} author={author} at={message.created}>
      {withdrawn ? (
        <p class="muted">
          <em>Withdrawn</em>
        </p>
      ) : author.kind === "server" ? (
        <Notice tone="neutral">{text}</Notice>
      ) : (
        <Markdown breaks text={text} />
      )}
      {attachments && (
        <div class="row wrap">
          {attachments.map(({ id, name, size }) => (
            <a key={id} class="chip" href={api.resource(`/attachments/${id}`)} download={name}>
              <Paperclip />
              <span class="clip">{name}</span>
              <span class="muted">{bytes(size)}</span>
            </a>
          ))}
        </div>
      )}
      {threadHref && replies > 0 && (
        <a class="link small replies" href={threadHref}>
          {count(replies, "reply", "replies")}
        </a>
      )}
      {children}
      {!withdrawn && (
        <div class="message-actions">
          <CopyButton compact text={text} />
          {threadHref && (
            <Button tone="quiet" compact icon={MessageSquareReply} label="Reply in a thread" href={threadHref} />
          )}
        </div>
      )}
    </Post>
  );
}
