import { BookOpen, Plus } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet, useRefresh } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { count } from "../../ui/format";
import { Badge, Time } from "../../ui/Marks";
import { Page, Row, Rows } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";

export default function MemoriesPage() {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  const [creating, setCreating] = useState(false);
  return (
    <Page
      title="Memory"
      actions={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New Memory
        </Button>
      }
    >
      <Loaded query={useGet("/memories")}>
        {({ memories }) =>
          memories.length === 0 ? (
            <Empty icon={BookOpen} title="No Memory yet">
              A Memory is a git repository of notes that agents search, read and add to.
            </Empty>
          ) : (
            <Rows>
              {memories.map(({ id, name, description, owner, access, bindings, updated }) => (
                <Row
                  key={id}
                  icon={BookOpen}
                  title={name}
                  href={to.memory(name)}
                  detail={
                    <>
                      {description && `${description} · `}
                      {owner.name} · <Time at={updated} />
                    </>
                  }
                >
                  {access === "read" && <Badge>Read-only</Badge>}
                  {bindings.length > 0 && <Badge tone="accent">{count(bindings.length, "agent")}</Badge>}
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {creating && (
        <FormDialog
          title="New Memory"
          action="Create"
          onClose={() => setCreating(false)}
          onSubmit={async (values) => {
            const { name } = await body(
              api.POST("/memories", { body: { name: values.text("name"), description: values.text("description") } }),
            );
            await refresh("/memories");
            route(to.memory(name));
          }}
        >
          <Field label="Name">
            <input name="name" required placeholder="team-notes" autocomplete="off" autocapitalize="none" />
          </Field>
          <Field label="What belongs in it?" hint="Agents read this.">
            <textarea name="description" rows={2} maxLength={500} />
          </Field>
        </FormDialog>
      )}
    </Page>
  );
}
