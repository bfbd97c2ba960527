import { History, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { count } from "../../ui/format";
import { Time } from "../../ui/Marks";
import { Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { RestoreDialog } from "./RestoreDialog";

const route = "/machines/{machine}/folders/{folder}/points";

export function PointsTab({ place, writable, own }: { place: Place; writable: boolean; own: boolean }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const [saving, setSaving] = useState(false);
  const [restoring, setRestoring] = useState<string>();
  return (
    <Section
      title="Recovery points"
      hint="One is saved before and after each turn of an agent."
      actions={
        (own || writable) && (
          <Button icon={Plus} onClick={() => setSaving(true)}>
            Save a point
          </Button>
        )
      }
    >
      <Loaded query={useGet(route, { path: place })}>
        {({ points }) =>
          !points?.length ? (
            <Empty icon={History} title="No recovery points yet">
              A point holds the folder's files as they are, so that you can compare with it or go back to it.
            </Empty>
          ) : (
            <Rows>
              {points.map(({ id, label, created, files, branch }) => (
                <Row
                  key={id}
                  icon={History}
                  title={label || "Without a label"}
                  href={to.review(place, { point: id })}
                  detail={
                    <>
                      <Time at={created} /> · {count(files, "file")}
                      {branch && ` · ${branch}`} · <code>{id.slice(0, 8)}</code>
                    </>
                  }
                >
                  {writable && (
                    <Button compact onClick={() => setRestoring(id)}>
                      Restore
                    </Button>
                  )}
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {saving && (
        <FormDialog
          title="Save a recovery point"
          action="Save"
          onClose={() => setSaving(false)}
          onSubmit={(values) =>
            api
              .POST(route, { params: { path: place }, body: { label: values.text("label") } })
              .then(() => refresh(route))
          }
        >
          <Field label="Label (optional)">
            <input name="label" placeholder="before the upgrade" autocomplete="off" />
          </Field>
        </FormDialog>
      )}
      {restoring && (
        <RestoreDialog
          title="Restore this point"
          action="Restore"
          place={place}
          point={restoring}
          onClose={() => setRestoring(undefined)}
        />
      )}
    </Section>
  );
}
