import { Hash, MessageSquare } from "lucide-preact";
import { Fragment } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useApi, useGet } from "../../api/queries";
import type { Conversation, Message } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { day } from "../../ui/format";
import { Notice } from "../../ui/Marks";
import { Empty, Loaded } from "../../ui/States";
import { useAction } from "../../ui/Toasts";
import { ApprovalCard } from "./ApprovalCard";
import { Composer } from "./Composer";
import { MessageView, Post } from "./MessageView";
import { isRunning, type Entry, type Timeline } from "./timeline";
import { TurnView } from "./TurnView";
import { useTimeline } from "./useTimeline";

const pause = 5 * 60_000;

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
                {entries.flatMap((entry, i) => [
                  <Fragment key={entry.message.id}>
                    <Divider
                      message={entry.message}
                      previous={entries[i - 1]?.message}
                      unread={entry.message.id === firstNew}
                    />
                    <EntryView
                      entry={entry}
                      previous={entries[i - 1]}
                      timeline={timeline}
                      marked={entry.message.seq === around}
                    />
                  </Fragment>,
                  // Beside the messages and not in one, it keeps what is unfolded when a reply comes.
                  ...entry.turns.filter(isRunning).map((turn) => (
                    <Post
                      key={turn.id}
                      author={{ kind: "agent", ...turn.agent }}
                      at={turn.started ?? turn.created}
                      continues={entry.message.turn === turn.id}
                    >
                      <TurnView turn={turn} timeline={timeline} />
                    </Post>
                  )),
                ])}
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

function EntryView({
  entry: { message, turns },
  previous,
  timeline,
  marked,
}: {
  entry: Entry;
  previous?: Entry;
  timeline: Timeline;
  marked: boolean;
}) {
  const { to } = useWorkspace();
  const before = previous?.message;
  const continues =
    before?.author.id === message.author.id &&
    previous?.turns.length === 0 &&
    Date.parse(message.created) - Date.parse(before?.created ?? "") < pause;
  const threadHref = timeline.thread ? undefined : to.conversation(message.conversation, { thread: message.id });
  // The list is drawn again whenever any conversation has news.
  return useMemo(
    () => (
      <MessageView message={message} continues={continues} marked={marked} threadHref={threadHref}>
        {turns.map((turn) => !isRunning(turn) && <TurnView key={turn.id} turn={turn} timeline={timeline} />)}
      </MessageView>
    ),
    [message, turns, timeline, continues, marked, threadHref],
  );
}

function Divider({ message, previous, unread }: { message: Message; previous?: Message; unread: boolean }) {
  if (unread) return <div class="divider unread">New</div>;
  const sameDay = previous && new Date(previous.created).toDateString() === new Date(message.created).toDateString();
  return sameDay ? null : <div class="divider">{day(message.created)}</div>;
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
