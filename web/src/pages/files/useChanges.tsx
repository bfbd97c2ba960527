import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { hrefOf, nameOf, pathOf, within } from "../../api/href";
import { hasCode } from "../../api/problem";
import { useApi, useRefresh } from "../../api/queries";
import { folderViews } from "../../app/live";
import { folderRoute, type Place } from "../../app/paths";
import { FormDialog } from "../../ui/Dialog";
import { count, visible } from "../../ui/format";
import { toast, useAction } from "../../ui/Toasts";

/** Uploads into a directory, and asks before it replaces anything. */
export function useUpload(place: Place, directory: string) {
  const api = useApi();
  const refresh = useRefresh();
  // Another directory may be open by the time that an upload has ended.
  const [clashes, setClashes] = useState<{ files: File[]; into: string }>();

  async function put(files: File[], into: string, overwrite: boolean) {
    const taken: File[] = [];
    try {
      for (const file of files) {
        const route = `${folderRoute(place)}/files/${within(into, hrefOf(file.name))}${overwrite ? "?overwrite=1" : ""}`;
        await api
          .raw(route, { method: "PUT", body: file })
          .catch((error: unknown) => (hasCode(error, "ALREADY_EXISTS") ? taken.push(file) : Promise.reject(error)));
      }
    } finally {
      void refresh(...folderViews);
    }
    if (taken.length < files.length) toast(`Uploaded ${count(files.length - taken.length, "file")}.`);
    setClashes(taken.length > 0 ? { files: taken, into } : undefined);
  }

  const upload = useAction(({ files, into }: { files: File[]; into: string }) => put(files, into, false));
  return {
    busy: upload.isPending,
    start: (files: FileList | null) => files?.length && upload.mutate({ files: Array.from(files), into: directory }),
    dialog: clashes && (
      <FormDialog
        title={`Replace ${count(clashes.files.length, "file")}?`}
        action="Replace"
        danger
        onClose={() => setClashes(undefined)}
        onSubmit={() => put(clashes.files, clashes.into, true)}
      >
        <ul class="card path-list">
          {clashes.files.map(({ name }) => (
            <li key={name} class="mono clip">
              {visible(within(pathOf(clashes.into), name))}
            </li>
          ))}
        </ul>
        <p>What is there now goes to the trash.</p>
      </FormDialog>
    ),
  };
}

export function useUntrash(place: Place) {
  const api = useApi();
  const refresh = useRefresh();
  return async (item: string, overwrite = false) => {
    await api.POST("/machines/{machine}/folders/{folder}/trash/{item}/restore", {
      params: { path: { ...place, item }, query: { overwrite } },
    });
    await refresh(...folderViews);
  };
}

/** Asks nothing first, because it can be undone. */
export function useDelete(place: Place, onDeleted: () => void) {
  const api = useApi();
  const refresh = useRefresh();
  const untrash = useUntrash(place);
  return useAction(async (path: string) => {
    const { trashed } = await body(
      api.DELETE("/machines/{machine}/folders/{folder}/files/{path}", { params: { path: { ...place, path } } }),
    );
    toast(`Moved ${nameOf(path)} to the trash.`, { undo: trashed && (() => untrash(trashed.id)) });
    onDeleted();
    await refresh(...folderViews);
  });
}
