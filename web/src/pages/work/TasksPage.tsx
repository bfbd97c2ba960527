import { ListChecks, Plus } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { useApi, useGet, usePages, useRefresh } from "../../api/queries";
import type { Task } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button, Segments } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Field, Form, type Values } from "../../ui/Form";
import { Markdown } from "../../ui/Markdown";
import { Time } from "../../ui/Marks";
import { Page, Rows } from "../../ui/Page";
import { Empty, Loaded, MorePages } from "../../ui/States";
import { useTeammates } from "../chat/Channel";
import { statuses, TaskRow } from "./TaskRow";

export default function TasksPage() {
  const { to } = useWorkspace();
  const {
    query: { show, task },
    route,
  } = useLocation();
  const [creating, setCreating] = useState(false);
  const pages = usePages("/tasks", {
    query: { all: show === "all", assignee: show === "mine" ? "me" : undefined, limit: 100 },
  });
  return (
    <Page
      title="Tasks"
      actions={
        <Button icon={Plus} onClick={() => setCreating(true)}>
          New task
        </Button>
      }
    >
      <div class="stack">
        <div>
          <Segments
            label="Show"
            value={show ?? ""}
            options={[
              ["", "To do"],
              ["mine", "Mine"],
              ["all", "All"],
            ]}
            onChange={(next) => route(to.tasks({ show: next }))}
          />
        </div>
        <Loaded query={pages}>
          {(all) =>
            all[0]?.tasks.length === 0 ? (
              <Empty icon={ListChecks} title="No tasks here">
                An agent starts on a task as soon as it is given one, and can hand it on.
              </Empty>
            ) : (
              <Rows>
                {all
                  .flatMap((page) => page.tasks)
                  .map((each) => (
                    <TaskRow key={each.id} task={each} show={show} />
                  ))}
              </Rows>
            )
          }
        </Loaded>
        <MorePages query={pages} />
      </div>
      {creating && <NewTask onClose={() => setCreating(false)} />}
      {task && <TaskDialog id={task} onClose={() => route(to.tasks({ show }), true)} />}
    </Page>
  );
}

function Assignee({ current }: { current?: Task["assignee"] }) {
  const teammates = useTeammates();
  // Without an option of its own, somebody else's agent would show as nobody, and be saved so.
  const offered = current ? [current, ...teammates.filter(({ id }) => id !== current.id)] : teammates;
  return (
    <Field label="Assignee">
      <select name="assignee">
        <option value="">Nobody</option>
        {offered.map(({ id, name }) => (
          <option key={id} value={id} selected={id === current?.id}>
            {name}
          </option>
        ))}
      </select>
    </Field>
  );
}

function NewTask({ onClose }: { onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const conversations = useGet("/conversations").data?.conversations.filter(({ archived }) => !archived) ?? [];
  return (
    <FormDialog
      title="New task"
      action="Create"
      onClose={onClose}
      onSubmit={async (values) => {
        await api.POST("/tasks", {
          body: {
            title: values.text("title"),
            description: values.text("description"),
            assignee: values.text("assignee"),
            conversation: values.text("conversation"),
          },
        });
        await refresh("/tasks");
      }}
    >
      <Field label="Title">
        <input name="title" required autocomplete="off" />
      </Field>
      <Field label="Description">
        <textarea name="description" rows={4} />
      </Field>
      <div class="columns">
        <Assignee />
        <Field label="Seen in">
          <select name="conversation">
            <option value="">Yours with the assignee</option>
            {conversations.map(({ id, name, kind }) => (
              <option key={id} value={id}>
                {kind === "channel" && "#"}
                {name}
              </option>
            ))}
          </select>
        </Field>
      </div>
    </FormDialog>
  );
}

function TaskDialog({ id, onClose }: { id: string; onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const found = useGet("/tasks/{id}", { path: { id } }, { gcTime: 0, staleTime: Infinity });
  async function save(task: Task, values: Values) {
    // Sending the assignee again would hand the task over anew, and the rest may have changed meanwhile.
    const changed = (name: string, was = "") => (values.text(name) === was.trim() ? undefined : values.text(name));
    await api.PATCH("/tasks/{id}", {
      params: { path: { id } },
      body: {
        status: changed("status", task.status) as Task["status"] | undefined,
        assignee: changed("assignee", task.assignee?.id),
        note: changed("note", task.note),
      },
    });
    await refresh("/tasks", "/inbox");
    onClose();
  }
  return (
    <Dialog wide title={found.data ? `#${found.data.number} ${found.data.title}` : "Task"} onClose={onClose}>
      <Loaded query={found}>
        {(task) => (
          <Form action="Save" onCancel={onClose} onSubmit={(values) => save(task, values)}>
            <p class="muted small">
              Made by {task.creator.name} <Time at={task.created} />, in{" "}
              <a href={to.conversation(task.conversation.id)}>{task.conversation.name}</a>
            </p>
            {task.description && <Markdown breaks text={task.description} />}
            <div class="columns">
              <Field label="Status">
                <select name="status">
                  {Object.entries(statuses).map(([value, [, , label]]) => (
                    <option key={value} value={value} selected={value === task.status}>
                      {label}
                    </option>
                  ))}
                </select>
              </Field>
              <Assignee current={task.assignee} />
            </div>
            <Field label="Note" hint="Progress, a result, or what the next assignee must know.">
              <textarea name="note" rows={3} defaultValue={task.note} />
            </Field>
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
