import { Mail, UserPlus } from "lucide-preact";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Invitation, Person } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Choices, Field, Form } from "../../ui/Form";
import { moment } from "../../ui/format";
import { Avatar, Badge } from "../../ui/Marks";
import { Menu, MenuItem } from "../../ui/Menu";
import { Row, Rows, Section } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { useAction } from "../../ui/Toasts";

export function Members() {
  const { me, name } = useWorkspace();
  const [inviting, setInviting] = useState(false);
  const people = useGet("/members");
  const owning = people.data?.members.find(({ id }) => id === me.id)?.role === "owner";
  return (
    <>
      <Section
        title={`Members of ${name}`}
        hint="Owners invite and remove people. That gives them no right on anyone's machine."
        actions={
          owning && (
            <Button icon={UserPlus} onClick={() => setInviting(true)}>
              Invite
            </Button>
          )
        }
      >
        <Loaded query={people}>
          {({ members }) => (
            <Rows>
              {members.map((person) => (
                <Member key={person.id} person={person} owning={owning} />
              ))}
            </Rows>
          )}
        </Loaded>
      </Section>
      {owning && <Invitations />}
      {inviting && <Invite onClose={() => setInviting(false)} />}
    </>
  );
}

function Member({ person: { id, name, role }, owning }: { person: Person; owning: boolean }) {
  const api = useApi();
  const refresh = useRefresh();
  const workspace = useWorkspace();
  const self = id === workspace.me.id;
  const [dialog, setDialog] = useState<"hand over" | "remove">();
  const params = { path: { member: id } };
  const changed = () => refresh("/members", "/invitations");
  const setRole = useAction(() =>
    api.PATCH("/members/{member}", { params, body: { role: role === "owner" ? "member" : "owner" } }).then(changed),
  );
  const close = () => setDialog(undefined);
  return (
    <Row lead={<Avatar name={name} />} title={self ? `${name} (you)` : name}>
      {role === "owner" && <Badge tone="accent">Owner</Badge>}
      {(owning || self) && (
        <Menu label={`Actions for ${name}`}>
          {owning && (
            <MenuItem onClick={() => setRole.mutate()}>{role === "owner" ? "Make a member" : "Make an owner"}</MenuItem>
          )}
          {owning && !self && <MenuItem onClick={() => setDialog("hand over")}>Hand the workspace over…</MenuItem>}
          <MenuItem danger onClick={() => setDialog("remove")}>
            {self ? "Leave…" : "Remove…"}
          </MenuItem>
        </Menu>
      )}
      {dialog === "hand over" && (
        <FormDialog
          title={`Hand ${workspace.name} over to ${name}?`}
          action="Hand over"
          danger
          onClose={close}
          onSubmit={() => api.POST("/handover", { body: { to: id } }).then(changed)}
        >
          <p>They become an owner, and you a member.</p>
        </FormDialog>
      )}
      {dialog === "remove" && (
        <FormDialog
          title={self ? `Leave ${workspace.name}?` : `Remove ${name}?`}
          action={self ? "Leave" : "Remove"}
          danger
          onClose={close}
          onSubmit={() => api.DELETE("/members/{member}", { params }).then(self ? () => location.assign("/") : changed)}
        >
          <p>
            {self ? "Your" : "Their"} tokens, machines, invitations and schedules here end at once. What was written
            stays.
          </p>
        </FormDialog>
      )}
    </Row>
  );
}

function Invitations() {
  const api = useApi();
  const refresh = useRefresh();
  const invitations = useGet("/invitations").data?.invitations ?? [];
  const revoke = useAction((id: string) =>
    api.DELETE("/invitations/{id}", { params: { path: { id } } }).then(() => refresh("/invitations")),
  );
  return (
    invitations.length > 0 && (
      <Section title="Open invitations">
        <Rows>
          {invitations.map(({ id, note, role, by, expires }) => (
            <Row
              key={id}
              icon={Mail}
              title={note || "Without a note"}
              detail={`As ${role}, by ${by} · until ${moment(expires)}`}
            >
              <Button compact single disabled={revoke.isPending} onClick={() => revoke.mutate(id)}>
                Revoke
              </Button>
            </Row>
          ))}
        </Rows>
      </Section>
    )
  );
}

function Invite({ onClose }: { onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const [made, setMade] = useState<Invitation>();
  return (
    <Dialog title="Invite someone" onClose={onClose}>
      {made?.url ? (
        <>
          <p>Send them this link. It works once, until {moment(made.expires)}, and is not shown again.</p>
          <Copyable text={made.url} />
        </>
      ) : (
        <Form
          action="Make a link"
          onCancel={onClose}
          onSubmit={async (values) => {
            setMade(
              await body(
                api.POST("/invitations", {
                  body: { note: values.text("note"), role: values.text("role") as Person["role"] },
                }),
              ),
            );
            await refresh("/invitations");
          }}
        >
          <Field label="Who is it for?" hint="Only owners see this.">
            <input name="note" maxLength={200} autocomplete="off" />
          </Field>
          <Choices
            one
            label="Role"
            name="role"
            options={[
              { value: "member", label: "Member", checked: true },
              { value: "owner", label: "Owner", hint: "can invite and remove people" },
            ]}
          />
        </Form>
      )}
    </Dialog>
  );
}
