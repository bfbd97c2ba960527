import { FolderPlus } from "lucide-preact";
import { useState } from "preact/hooks";
import { useRefresh } from "../../api/queries";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Choices } from "../../ui/Form";
import { toast } from "../../ui/Toasts";
import { host, useSelection } from "../state";

export function ShareFolder() {
  const server = useSelection()?.target?.server ?? "";
  const refresh = useRefresh();
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={FolderPlus} onClick={() => setOpen(true)}>
        Share a folder
      </Button>
      {open && (
        <FormDialog
          title="Share a folder"
          action="Choose the folder…"
          onClose={() => setOpen(false)}
          onSubmit={async (values) => {
            const name = await host.shareFolder({ server, write: values.text("access") === "write" });
            if (name) toast(`${name} is shared.`);
            await refresh("/machines/{machine}/folders");
          }}
        >
          <p class="muted">It stays on this computer, and only you can reach it until you open it to others.</p>
          <Choices
            one
            label="Access"
            name="access"
            options={[
              { value: "read", label: "Read only", checked: true },
              { value: "write", label: "Read and write", hint: "for agents' work, uploads and rewinding" },
            ]}
          />
        </FormDialog>
      )}
    </>
  );
}
