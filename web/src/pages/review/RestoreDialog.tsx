import { useQuery } from "@tanstack/preact-query";
import { body } from "../../api/client";
import { useApi, useRefresh } from "../../api/queries";
import type { Restored, RestoreRequest, RestoreStep } from "../../api/schema";
import { folderViews } from "../../app/live";
import type { Place } from "../../app/paths";
import { Dialog } from "../../ui/Dialog";
import { Choices, Form } from "../../ui/Form";
import { count, visible } from "../../ui/format";
import { Badge, Notice, type Tone } from "../../ui/Marks";
import { Loaded } from "../../ui/States";
import { toast } from "../../ui/Toasts";

/** Restores files, and reports it with a way back. */
export function useRestore(place: Place) {
  const api = useApi();
  const refresh = useRefresh();
  const call = (point: string, request: RestoreRequest) =>
    body(
      api.POST("/machines/{machine}/folders/{folder}/points/{point}/restore", {
        params: { path: { ...place, point } },
        body: request,
      }),
    );
  function report({ changed, kept, before, after }: Restored) {
    const undo = before ? () => call(before, { until: after, accept_moved_head: true }).then(report) : undefined;
    toast(
      `${count(changed, "path")} put back.${kept > 0 ? ` ${count(kept, "path")} had changed since, and stayed.` : ""}`,
      { undo },
    );
    void refresh(...folderViews);
  }
  return { call, report };
}

const actions: Record<RestoreStep["action"], [Tone, string]> = {
  create: ["good", "comes back"],
  overwrite: ["info", "goes back"],
  remove: ["bad", "is removed"],
  conflict: ["warn", "changed since"],
  protected: ["neutral", "stays"],
};

interface RestoreProps {
  title: string;
  action: string;
  place: Place;
  point: string;
  /** Puts back only what changed up to this later point. */
  until?: string;
  onClose: () => void;
}

/** Shows what a restore would do before it does it. */
export function RestoreDialog({ title, action, place, point, until, onClose }: RestoreProps) {
  const { call, report } = useRestore(place);
  const preview = useQuery({
    queryKey: ["restore", place, point, until],
    gcTime: 0,
    queryFn: () => call(point, { until, preview: true }),
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <Loaded query={preview}>
        {({ steps, changed, kept, head_moved }) =>
          changed + kept === 0 ? (
            <p>The files are already as they were then.</p>
          ) : (
            <Form
              action={action}
              danger
              onCancel={onClose}
              onSubmit={async (values) => {
                report(await call(point, { until, force: values.has("force"), accept_moved_head: head_moved }));
                onClose();
              }}
            >
              <p>{count(changed, "path")} will be put back. What is there now is saved first, so you can undo this.</p>
              {head_moved && (
                <Notice tone="warn">
                  Another commit is checked out than at that time. Only files go back, not commits.
                </Notice>
              )}
              <ul class="card path-list" tabIndex={0}>
                {steps?.map(({ path, href, action: step }) => (
                  <li key={href} class="row">
                    <span class="mono clip grow">{visible(path)}</span>
                    <Badge tone={actions[step][0]}>{actions[step][1]}</Badge>
                  </li>
                ))}
              </ul>
              {steps?.some((step) => step.action === "conflict") && (
                <Choices
                  label="Files that changed since stay as they are"
                  name="force"
                  options={[{ value: "1", label: "Put those back too" }]}
                />
              )}
            </Form>
          )
        }
      </Loaded>
    </Dialog>
  );
}
