import { KeyRound, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Token } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Choices, Field, Form } from "../../ui/Form";
import { day } from "../../ui/format";
import { Badge } from "../../ui/Marks";
import { Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";

const route = "/api/v1/me/tokens";

export function Tokens() {
  const api = useApi();
  const refresh = useRefresh();
  const [creating, setCreating] = useState(false);
  const [revoking, setRevoking] = useState<Token>();
  return (
    <Section
      title="API tokens"
      hint="For scripts and other programs. Each acts as you."
      actions={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New token
        </Button>
      }
    >
      <Loaded query={useGet(route)}>
        {({ tokens }) =>
          tokens.length === 0 ? (
            <Empty icon={KeyRound} title="No tokens" />
          ) : (
            <Rows>
              {tokens.map((token) => (
                <Row
                  key={token.id}
                  icon={KeyRound}
                  title={token.name}
                  detail={`${token.workspace ?? "All workspaces"} · made ${day(token.created)} · ${token.expires ? `until ${day(token.expires)}` : "does not expire"}`}
                >
                  {token.service && <Badge>Service</Badge>}
                  <Button compact onClick={() => setRevoking(token)}>
                    Revoke
                  </Button>
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {creating && <NewToken onClose={() => setCreating(false)} />}
      {revoking && (
        <FormDialog
          title={`Revoke ${revoking.name}?`}
          action="Revoke"
          danger
          onClose={() => setRevoking(undefined)}
          onSubmit={() =>
            api.DELETE(`${route}/{token}`, { params: { path: { token: revoking.id } } }).then(() => refresh(route))
          }
        >
          <p>Whatever uses it stops working at once.</p>
        </FormDialog>
      )}
    </Section>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const workspace = useWorkspace();
  const [secret, setSecret] = useState<string>();
  return (
    <Dialog title="New token" onClose={onClose}>
      {secret ? (
        <>
          <p>Copy it now. It is not shown again.</p>
          <Copyable text={secret} />
        </>
      ) : (
        <Form
          action="Create"
          onCancel={onClose}
          onSubmit={async (values) => {
            const request = {
              name: values.text("name"),
              workspace: workspace.id,
              service: values.text("kind") === "service",
              expires_in: Number(values.text("days")) * 86_400,
            };
            setSecret((await body(api.POST(route, { body: request }))).secret);
            await refresh(route);
          }}
        >
          <div class="columns">
            <Field label="Name">
              <input name="name" required placeholder="backup" autocomplete="off" autocapitalize="none" />
            </Field>
            <Field label="Expires">
              <select name="days">
                <option value="90">In 90 days</option>
                <option value="7">In a week</option>
                <option value="365">In a year</option>
                <option value="0">Never</option>
              </select>
            </Field>
          </div>
          <Choices
            one
            label="Kind"
            name="kind"
            options={[
              { value: "personal", label: "Personal", hint: "for commands that you wait for", checked: true },
              { value: "service", label: "Service", hint: "background work; it can allow nothing" },
            ]}
          />
        </Form>
      )}
    </Dialog>
  );
}
