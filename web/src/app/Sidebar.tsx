import { Archive, ChevronsUpDown, Hash, LogOut, Plus, Search, Settings, Users } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLocation } from "preact-iso";
import { useEffect, useState } from "preact/hooks";
import { useGet } from "../api/queries";
import type { Conversation, Inbox } from "../api/schema";
import { AgentDot } from "../pages/agents/AgentDot";
import { NewAgent } from "../pages/agents/NewAgent";
import { NewChannel } from "../pages/chat/Channel";
import { Button, classes } from "../ui/Button";
import { Avatar } from "../ui/Marks";
import { Menu, MenuItem } from "../ui/Menu";
import { attention } from "../ui/Page";
import { destinations } from "./destinations";
import { useRuntime } from "./runtime";
import { useSignOut } from "./signOut";
import { useWorkspace } from "./workspace";

export function waitingIn({ approvals, review_requests, schedules, failures, tasks }: Inbox): number {
  return approvals.length + review_requests.length + schedules.length + failures.length + tasks.length;
}

export function Sidebar({ onJump }: { onJump: () => void }) {
  const { name, me, to } = useWorkspace();
  const { WorkspaceChoices } = useRuntime();
  const { path } = useLocation();
  const signOut = useSignOut(me.id);
  const [creating, setCreating] = useState<"agent" | "channel">();
  // A hidden tab may hear no events, and its title has the count.
  const inbox = useGet("/inbox", undefined, { refetchInterval: 60_000, refetchIntervalInBackground: true }).data;
  const agents = useGet("/agents").data?.agents;
  const conversations = useGet("/conversations").data?.conversations;
  const channels = conversations?.filter(({ kind, archived }) => kind === "channel" && !archived);
  // Those of agents that are gone or closed, too.
  const past =
    agents &&
    conversations?.filter(
      ({ id, kind, archived }) => archived || (kind === "direct" && !agents.some((agent) => agent.conversation === id)),
    );

  const waiting = inbox ? waitingIn(inbox) : 0;
  useEffect(() => attention.set(waiting), [waiting]);

  function link(id: string, label: string, lead: ComponentChildren, conversation?: Conversation) {
    const current = path === to.conversation(id) || path === to.conversation(label);
    return (
      <a
        key={id}
        class={classes("side-item", Boolean(conversation?.unread) && "unread")}
        href={to.conversation(id)}
        aria-current={current && "page"}
      >
        {lead}
        <span class="clip grow">{label}</span>
        <Count n={conversation?.unread} of="unread" />
      </a>
    );
  }

  return (
    <>
      <div class="row sidebar-top">
        <Menu
          class="switcher"
          text={
            <>
              <img src="/icon.svg" alt="" width={22} height={22} />
              <span class="clip">{name}</span>
              <ChevronsUpDown />
            </>
          }
        >
          <WorkspaceChoices />
          <hr />
          <MenuItem icon={Users} href={to.settings("members")}>
            Members
          </MenuItem>
        </Menu>
        <Button tone="quiet" icon={Search} label="Search or jump (Ctrl+K)" onClick={onJump} />
      </div>
      <div class="sidebar-lists">
        {destinations(to).map(({ icon: Icon, label, href }) => (
          <a key={href} class="side-item" href={href} aria-current={path.startsWith(href) && "page"}>
            <Icon />
            <span class="grow">{label}</span>
            {href === to.inbox() && <Count n={waiting} of="waiting" />}
          </a>
        ))}
        <div class="row side-heading">
          <span class="grow">Conversations</span>
          <Button tone="quiet" compact icon={Plus} label="New agent" onClick={() => setCreating("agent")} />
        </div>
        {agents?.map((agent) =>
          link(
            agent.conversation,
            agent.name,
            <span class="dot-slot">
              <AgentDot agent={agent} />
            </span>,
            conversations?.find(({ id }) => id === agent.conversation),
          ),
        )}
        {agents?.length === 0 && <p class="side-hint">No agents yet</p>}
        <div class="row side-heading">
          <span class="grow">Channels</span>
          <Button tone="quiet" compact icon={Plus} label="New channel" onClick={() => setCreating("channel")} />
        </div>
        {channels?.map((channel) => link(channel.id, channel.name, <Hash />, channel))}
        {channels?.length === 0 && <p class="side-hint">No channels yet</p>}
        {past && past.length > 0 && (
          <details>
            <summary class="side-heading">Archived</summary>
            {past.map((each) => link(each.id, each.name, each.kind === "channel" ? <Hash /> : <Archive />, each))}
          </details>
        )}
      </div>
      <div class="row sidebar-bottom">
        <a class="side-item grow" href={to.settings()} aria-current={path.startsWith(to.settings()) && "page"}>
          <Avatar name={me.name} />
          <span class="clip grow">{me.name}</span>
          <Settings />
          <span class="unseen">Settings</span>
        </a>
        <Button tone="quiet" icon={LogOut} label="Sign out" onClick={signOut} />
      </div>
      {creating === "agent" && <NewAgent onClose={() => setCreating(undefined)} />}
      {creating === "channel" && <NewChannel onClose={() => setCreating(undefined)} />}
    </>
  );
}

function Count({ n = 0, of }: { n?: number; of: string }) {
  return (
    n > 0 && (
      <span class="count">
        {n > 99 ? "99+" : n}
        <span class="unseen"> {of}</span>
      </span>
    )
  );
}
