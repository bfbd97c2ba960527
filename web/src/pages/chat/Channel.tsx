import { Archive } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Conversation, Member } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Choices, Field } from "../../ui/Form";
import { Avatar } from "../../ui/Marks";
import { Row, Rows } from "../../ui/Page";
import { useAction } from "../../ui/Toasts";
import { isOwn } from "../agents/AgentControls";

export type Teammate = Required<Member>;

/** The agents that the person may talk to, and the workspace's people. */
export function useTeammates(): Teammate[] {
  const agents = useGet("/agents").data?.agents ?? [];
  const people = useGet("/members").data?.members ?? [];
  return [
    ...agents.map(({ id, name }): Teammate => ({ kind: "agent", id, name })),
    ...people.map(({ id, name }): Teammate => ({ kind: "person", id, name })),
  ];
}

/** A channel's people, and those of its agents that take the person's requests. */
export function useMentionable({ kind, members }: Conversation): Member[] {
  const agents = useGet("/agents").data?.agents ?? [];
  if (kind !== "channel") return [];
  return members.filter((member) => member.kind !== "agent" || agents.some(({ id }) => id === member.id));
}

export function NewChannel({ onClose }: { onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const { me, to } = useWorkspace();
  const { route } = useLocation();
  const others = useTeammates().filter(({ id }) => id !== me.id);
  return (
    <FormDialog
      title="New channel"
      action="Create"
      onClose={onClose}
      onSubmit={async (values) => {
        const channel = await body(
          api.POST("/conversations", {
            body: { name: values.text("name").replace(/^#/, ""), members: values.all("members") },
          }),
        );
        await refresh("/conversations");
        route(to.conversation(channel.id));
      }}
    >
      <Field label="Name">
        <input name="name" required autocomplete="off" autocapitalize="none" placeholder="release" />
      </Field>
      {others.length > 0 && (
        <Choices
          label="Members"
          name="members"
          options={others.map(({ id, name, kind }) => ({ value: id, label: name, hint: kind }))}
        />
      )}
    </FormDialog>
  );
}

export function ChannelMembers({ channel, onClose }: { channel: Conversation; onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const { me, to } = useWorkspace();
  const { route } = useLocation();
  const [archiving, setArchiving] = useState(false);
  const agents = useGet("/agents").data?.agents ?? [];
  const made = channel.creator === me.id;
  const outside = useTeammates().filter(
    ({ id, kind }) =>
      !channel.archived && (made || kind === "agent") && !channel.members.some((member) => member.id === id),
  );
  const mayRemove = (id: string) =>
    !channel.archived &&
    id !== channel.creator &&
    (made || id === me.id || agents.some((agent) => agent.id === id && isOwn(agent)));
  const change = useAction(async ({ member, joins }: { member: string; joins: boolean }) => {
    const params = { path: { conversation: channel.id, member } };
    await (joins
      ? api.PUT("/conversations/{conversation}/members/{member}", { params })
      : api.DELETE("/conversations/{conversation}/members/{member}", { params }));
    if (member === me.id) route(to.inbox());
    await refresh("/conversations");
  });
  const row = ({ id = "", name = "", kind }: Member, joins: boolean) => (
    <Row
      key={id}
      lead={<Avatar name={name} agent={kind === "agent"} />}
      title={name}
      detail={id === channel.creator ? "made this channel" : kind}
    >
      {(joins || mayRemove(id)) && (
        <Button compact single disabled={change.isPending} onClick={() => change.mutate({ member: id, joins })}>
          {joins ? "Add" : id === me.id ? "Leave" : "Remove"}
        </Button>
      )}
    </Row>
  );
  if (archiving) {
    return (
      <FormDialog
        title={`Archive #${channel.name}?`}
        action="Archive"
        danger
        onClose={onClose}
        onSubmit={() =>
          api
            .DELETE("/conversations/{conversation}", { params: { path: { conversation: channel.id } } })
            .then(() => refresh("/conversations"))
        }
      >
        <p>Its members can still read and search it, but nobody can write there again.</p>
      </FormDialog>
    );
  }
  return (
    <Dialog title={`Members of #${channel.name}`} onClose={onClose}>
      <Rows>{channel.members.map((member) => row(member, false))}</Rows>
      {outside.length > 0 && (
        <>
          <h3>Not in this channel</h3>
          <Rows>{outside.map((member) => row(member, true))}</Rows>
        </>
      )}
      {made && !channel.archived && (
        <div class="actions">
          <Button tone="danger" icon={Archive} onClick={() => setArchiving(true)}>
            Archive the channel
          </Button>
        </div>
      )}
    </Dialog>
  );
}
