import { FolderMinus } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { useApi, useRefresh } from "../../api/queries";
import type { Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { FormDialog } from "../../ui/Dialog";
import { Menu, MenuItem } from "../../ui/Menu";

/** Has a folder's machine stop serving it. */
export function Unshare({ place }: { place: Place }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  const [asking, setAsking] = useState(false);
  async function unshare() {
    await api.DELETE("/machines/{machine}/folders/{folder}", { params: { path: place } });
    route(to.machine(place.machine), true);
    await refresh("/machines/{machine}/folders");
  }
  return (
    <>
      <Menu label="Folder actions">
        <MenuItem icon={FolderMinus} danger onClick={() => setAsking(true)}>
          Stop sharing…
        </MenuItem>
      </Menu>
      {asking && (
        <FormDialog
          title={`Stop sharing ${place.folder}?`}
          action="Stop sharing"
          danger
          onClose={() => setAsking(false)}
          onSubmit={unshare}
        >
          <p>Its files stay on {place.machine}, and only there can it be shared again. Its guests lose their access.</p>
        </FormDialog>
      )}
    </>
  );
}
