import { FileDiff, FolderOpen, SearchX, Users, X } from "lucide-preact";
import { useRoute } from "preact-iso";
import { useState } from "preact/hooks";
import { standsFor } from "../../api/names";
import { useGet } from "../../api/queries";
import type { Agent, Conversation } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button, classes } from "../../ui/Button";
import { Page } from "../../ui/Page";
import { Empty, Loaded, Loading } from "../../ui/States";
import { AgentMenu, describeAgent, isOwn, placeOf, reviewOf } from "../agents/AgentControls";
import { ChannelMembers } from "./Channel";
import "./chat.css";
import { Messages } from "./Messages";

export default function ConversationPage() {
  const ref = useRoute().params.conversation ?? "";
  const listed = useGet("/conversations");
  // Open ones come first, so a name that was used again means the open one.
  const conversation = listed.data?.conversations.find((each) => standsFor(ref, each));
  return conversation ? (
    <Open key={conversation.id} conversation={conversation} />
  ) : (
    <Page title="Conversation" fill>
      <Loaded query={listed}>
        {() => (listed.isFetching ? <Loading /> : <Empty icon={SearchX} title="You are in no such conversation" />)}
      </Loaded>
    </Page>
  );
}

function Open({ conversation }: { conversation: Conversation }) {
  const { to } = useWorkspace();
  const { thread, at } = useRoute().query;
  const around = Number(at) || undefined;
  const isChannel = conversation.kind === "channel";
  const agent = useGet("/agents").data?.agents.find(
    ({ id }) => !isChannel && conversation.members.some((member) => member.id === id),
  );
  return (
    <Page
      fill
      title={isChannel ? `#${conversation.name}` : conversation.name}
      detail={agent && describeAgent(agent)}
      actions={
        isChannel ? <ChannelActions channel={conversation} /> : agent && isOwn(agent) && <AgentActions agent={agent} />
      }
    >
      <div class={classes("chat", thread && "threaded")}>
        <Messages key={(!thread && around) || 0} conversation={conversation} around={thread ? undefined : around} />
        {thread && (
          <aside class="thread" aria-label="Thread">
            <header class="row">
              <h2 class="grow">Thread</h2>
              <Button tone="quiet" icon={X} label="Close the thread" href={to.conversation(conversation.id)} />
            </header>
            <Messages key={thread} conversation={conversation} thread={thread} around={around} />
          </aside>
        )}
      </div>
    </Page>
  );
}

function AgentActions({ agent }: { agent: Agent }) {
  const { to } = useWorkspace();
  return (
    <>
      <Button class="wide-only" tone="quiet" icon={FolderOpen} href={to.files(placeOf(agent))}>
        Files
      </Button>
      <Button tone="quiet" icon={FileDiff} href={reviewOf(to, agent)}>
        Changes
      </Button>
      <AgentMenu agent={agent} />
    </>
  );
}

function ChannelActions({ channel }: { channel: Conversation }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button tone="quiet" icon={Users} onClick={() => setOpen(true)}>
        Members · {channel.members.length}
      </Button>
      {open && <ChannelMembers channel={channel} onClose={() => setOpen(false)} />}
    </>
  );
}
