import { File, Folder, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { hasCode } from "../../api/problem";
import { useApi, usePages, useRefresh } from "../../api/queries";
import type { TrashItem } from "../../api/schema";
import type { Place } from "../../app/paths";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { bytes, count, day, visible } from "../../ui/format";
import { Time } from "../../ui/Marks";
import { Row, Rows } from "../../ui/Page";
import { Empty, Loaded, MorePages } from "../../ui/States";
import { toast, useAction } from "../../ui/Toasts";
import { useUntrash } from "./useChanges";

const route = "/machines/{machine}/folders/{folder}/trash";

export function TrashTab({ place, writable, own }: { place: Place; writable: boolean; own: boolean }) {
  const api = useApi();
  const refresh = useRefresh();
  const pages = usePages(route, { path: place });
  const untrash = useUntrash(place);
  const [clash, setClash] = useState<TrashItem>();
  const [purging, setPurging] = useState<TrashItem>();
  const restore = useAction((item: TrashItem) =>
    untrash(item.id).then(
      () => toast(`Put ${item.path} back.`),
      (error: unknown) => (hasCode(error, "ALREADY_EXISTS") ? setClash(item) : Promise.reject(error)),
    ),
  );
  return (
    <>
      <Loaded query={pages}>
        {(all) =>
          all[0]?.items.length === 0 ? (
            <Empty icon={Trash2} title="The trash is empty">
              Files that you delete or replace from here wait in it for a while.
            </Empty>
          ) : (
            <Rows>
              {all
                .flatMap((page) => page.items)
                .map((item) => (
                  <Row
                    key={item.id}
                    icon={item.files === 1 ? File : Folder}
                    title={visible(item.path) || place.folder}
                    detail={
                      <>
                        {item.reason} <Time at={item.trashed} /> · {count(item.files, "file")}, {bytes(item.bytes)} ·
                        kept until {day(item.expires)}
                      </>
                    }
                  >
                    {writable && (
                      <Button compact single disabled={restore.isPending} onClick={() => restore.mutate(item)}>
                        Put back
                      </Button>
                    )}
                    {writable && own && (
                      <Button
                        tone="quiet"
                        compact
                        icon={Trash2}
                        label={`Delete ${item.path} for good`}
                        onClick={() => setPurging(item)}
                      />
                    )}
                  </Row>
                ))}
            </Rows>
          )
        }
      </Loaded>
      <MorePages query={pages} />
      {clash && (
        <FormDialog
          title={`Replace ${clash.path}?`}
          action="Replace"
          danger
          onClose={() => setClash(undefined)}
          onSubmit={() => untrash(clash.id, true)}
        >
          <p>Something else has that name now. It would go to the trash.</p>
        </FormDialog>
      )}
      {purging && (
        <FormDialog
          title={`Delete ${purging.path} for good?`}
          action="Delete"
          danger
          onClose={() => setPurging(undefined)}
          onSubmit={() =>
            api
              .DELETE(`${route}/{item}`, { params: { path: { ...place, item: purging.id } } })
              .then(() => refresh(route))
          }
        >
          <p>This cannot be undone.</p>
        </FormDialog>
      )}
    </>
  );
}
