import { Hash, MessageSquare } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useApi, useGet } from "../../api/queries";
import type { Conversation, Message } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Marks";
import { Empty, Loaded } from "../../ui/States";
import { useAction } from "../../ui/Toasts";
import { ApprovalCard } from "./ApprovalCard";
import { Composer } from "./Composer";
import { Entries } from "./Entries";
import { Post } from "./MessageView";
import type { Timeline } from "./timeline";
import { useTimeline } from "./useTimeline";

/** A conversation or one of its threads, with the box to write in. */
export function Messages({
  conversation,
  thread,
  around,
}: {
  conversation: Conversation;
  thread?: string;
  around?: number;
}) {
  const { timeline, query, redraw, page } = useTimeline(conversation.id, thread, around);
  const { older, newer } = timeline;
  const showNewest = useAction(() => page());
  const scroller = useRef<HTMLDivElement>(null);
  const [{ read = 0, last }] = useState(conversation);
  useReadMark(conversation, thread || !query.data || newer ? 0 : timeline.newest());
  const entries = timeline.entries();
  const firstNew = entries.find(({ message }) => message.seq > read && message.seq <= last)?.message.id;
  return (
    <div class="chat-pane">
      <div ref={scroller} class="chat-scroll" role="log" aria-label={thread ? "Thread" : "Messages"} tabIndex={0}>
        <div class="chat-column">
          <Loaded query={query}>
            {() => (
              <>
                {older && <More key={older.before} label="Earlier messages" load={() => page(older)} />}
                {entries.length === 0 && !older && <Beginning conversation={conversation} />}
                <Entries entries={entries} timeline={timeline} marked={around} firstNew={firstNew} />
                {newer && <More manual label="Later messages" load={() => page(newer)} />}
                {!thread && <NewReplies replies={timeline.threadsAfter(read)} />}
                {!thread && <OtherRequests timeline={timeline} />}
              </>
            )}
          </Loaded>
        </div>
      </div>
      {conversation.archived ? (
        <div class="composer">
          <Notice tone="neutral">This conversation is archived, so it can only be read.</Notice>
        </div>
      ) : (
        <Composer
          conversation={conversation}
          thread={thread}
          onSent={(sent) => {
            timeline.add({ messages: [sent], cursor: sent.cursor });
            if (timeline.newer) showNewest.mutate();
            redraw();
            scroller.current?.scrollTo({ top: 0 });
          }}
        />
      )}
    </div>
  );
}

/** One read mark covers the threads too, and the message that began one may be far above. */
function NewReplies({ replies }: { replies: Message[] }) {
  const { me, to } = useWorkspace();
  return replies
    .filter(({ author }) => author.id !== me.id)
    .map(({ thread, conversation, author }) => (
      <a key={thread} class="divider link" href={to.conversation(conversation, { thread })}>
        New in a thread, from {author.name ?? "the server"}
      </a>
    ));
}

/** The requests whose turns are not in view: in a thread, further up, or another person's that one approves for. */
function OtherRequests({ timeline }: { timeline: Timeline }) {
  const shown = timeline.running().map(({ id }) => id);
  const others = useGet("/approvals").data?.approvals.filter(
    ({ conversation, turn }) => conversation === timeline.conversation && !shown.includes(turn),
  );
  return others?.map((approval) => (
    <Post key={approval.id} continues author={{ kind: "agent", ...approval.agent }} at={approval.created}>
      <ApprovalCard approval={approval} />
    </Post>
  ));
}

/** Loads when it scrolls into view. */
function More({ label, load, manual }: { label: string; load: () => Promise<void>; manual?: boolean }) {
  const ref = useRef<HTMLDivElement>(null);
  const { mutate, isPending } = useAction(load);
  useEffect(() => {
    if (manual || !ref.current) return undefined;
    const observer = new IntersectionObserver(([entry]) => entry?.isIntersecting && mutate());
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [manual, mutate]);
  return (
    <div ref={ref} class="more">
      <Button tone="quiet" busy={isPending} onClick={() => mutate()}>
        {label}
      </Button>
    </div>
  );
}

function Beginning({ conversation: { kind, name } }: { conversation: Conversation }) {
  return kind === "channel" ? (
    <Empty icon={Hash} title={`This is the start of #${name}`}>
      An agent here answers when you mention it with @.
    </Empty>
  ) : (
    <Empty icon={MessageSquare} title={`Give ${name} something to do`}>
      You see each step as it happens, and can review or rewind what it changes.
    </Empty>
  );
}

/** Marks messages as read once they have been on a screen that somebody may be looking at. */
function useReadMark({ id, read = 0 }: Conversation, shown: number) {
  const api = useApi();
  useEffect(() => {
    function mark() {
      if (document.hidden || shown <= read) return;
      // A mark that is lost is made again with the next message or visit.
      api
        .PUT("/conversations/{conversation}/read", { params: { path: { conversation: id } }, body: { read: shown } })
        .catch(() => {});
    }
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [api, id, read, shown]);
}
