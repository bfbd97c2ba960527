import { Building2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { body } from "../api/client";
import { useApi } from "../api/queries";
import { pathsOf } from "../app/paths";
import { useWorkspace } from "../app/workspace";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field } from "../ui/Form";
import { Row } from "../ui/Page";

export function NewWorkspace() {
  const api = useApi();
  const [open, setOpen] = useState(false);
  if (!useWorkspace().me.admin) return null;
  return (
    <Row icon={Building2} title="Workspaces" detail="Each has its own members, machines and agents.">
      <Button compact onClick={() => setOpen(true)}>
        New workspace
      </Button>
      {open && (
        <FormDialog
          title="New workspace"
          action="Create"
          onClose={() => setOpen(false)}
          onSubmit={async (values) => {
            const { name } = await body(api.POST("/api/v1/workspaces", { body: { name: values.text("name") } }));
            location.assign(pathsOf(name).home());
          }}
        >
          <Field label="Name">
            <input name="name" required autocomplete="off" autocapitalize="none" />
          </Field>
        </FormDialog>
      )}
    </Row>
  );
}
