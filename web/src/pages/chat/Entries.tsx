import { Component } from "preact";
import { useMemo } from "preact/hooks";
import type { Message } from "../../api/schema";
import type { Paths } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { day } from "../../ui/format";
import { MessageView, Post } from "./MessageView";
import { isRunning, type Entry, type Timeline } from "./timeline";
import { TurnView } from "./TurnView";

const pause = 5 * 60_000;

/** So many seqs stand in one element, which the browser skips while it is out of view. */
const groupSize = 64;
const usualHeight = 80;

interface EntriesProps {
  entries: Entry[];
  timeline: Timeline;
  /** The seq of the message that a link led to. */
  marked?: number;
  firstNew?: string;
}

/** The messages that are loaded, and the turns that are running. */
export function Entries({ entries, timeline, marked, firstNew }: EntriesProps) {
  const { to } = useWorkspace();
  // Its parent is drawn again whenever any conversation has news.
  return useMemo(() => {
    const draw = ([i, entry]: [number, Entry]) => [
      <EntryView
        key={entry.message.id}
        entry={entry}
        previous={entries[i - 1]}
        timeline={timeline}
        marked={entry.message.seq === marked}
        unread={entry.message.id === firstNew}
        to={to}
      />,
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
    ];
    const groups = Map.groupBy(entries.entries(), ([, { message }]) => Math.floor(message.seq / groupSize));
    return Array.from(groups, ([key, group]) => (
      <div key={key} class="chat-group" style={{ containIntrinsicHeight: `auto ${group.length * usualHeight}px` }}>
        {group.flatMap(draw)}
      </div>
    ));
  }, [entries, timeline, marked, firstNew, to]);
}

interface EntryProps {
  entry: Entry;
  previous?: Entry;
  timeline: Timeline;
  marked: boolean;
  /** It is the first that the person has not read. */
  unread: boolean;
  to: Paths;
}

/** A message and its turns. Thousands may be loaded, so one whose props are the same is passed over. */
class EntryView extends Component<EntryProps> {
  override shouldComponentUpdate(next: EntryProps) {
    return (Object.keys(next) as (keyof EntryProps)[]).some((name) => next[name] !== this.props[name]);
  }

  override render({ entry: { message, turns, replies }, previous, timeline, marked, unread, to }: EntryProps) {
    const continues =
      previous?.message.author.id === message.author.id &&
      previous?.turns.length === 0 &&
      Date.parse(message.created) - Date.parse(previous.message.created) < pause;
    const threadHref = timeline.thread ? undefined : to.conversation(message.conversation, { thread: message.id });
    return (
      <>
        <Divider message={message} previous={previous?.message} unread={unread} />
        <MessageView message={message} replies={replies} continues={continues} marked={marked} threadHref={threadHref}>
          {turns.map((turn) => !isRunning(turn) && <TurnView key={turn.id} turn={turn} timeline={timeline} />)}
        </MessageView>
      </>
    );
  }
}

function Divider({ message, previous, unread }: { message: Message; previous?: Message; unread: boolean }) {
  if (unread) return <div class="divider unread">New</div>;
  const sameDay = previous && new Date(previous.created).toDateString() === new Date(message.created).toDateString();
  return sameDay ? null : <div class="divider">{day(message.created)}</div>;
}
