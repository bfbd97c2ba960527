import { Plus } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useRef, useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Agent } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Choices, Field, type Values } from "../../ui/Form";
import { Notice } from "../../ui/Marks";
import { Loaded } from "../../ui/States";
import { toast } from "../../ui/Toasts";
import { modes, runtimeName } from "./runtimes";

export interface Preset {
  machine?: string;
  folder?: string;
  runtime?: string;
}

export function NewAgentButton({
  preset,
  tone,
  children = "New agent",
}: {
  preset?: Preset;
  tone?: "primary";
  children?: string;
}) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button tone={tone} icon={Plus} onClick={() => setOpen(true)}>
        {children}
      </Button>
      {open && <NewAgent preset={preset} onClose={() => setOpen(false)} />}
    </>
  );
}

export function ModeChoice({ mode = "ask" }: { mode?: Agent["mode"] }) {
  return (
    <Choices
      one
      label="What it may do"
      name="mode"
      options={Object.entries(modes).map(([value, [label, hint]]) => ({ value, label, hint, checked: value === mode }))}
    />
  );
}

export function Behaviour({ agent }: { agent?: Agent }) {
  return (
    <>
      <Field label="Model" hint="Empty leaves the choice to the runtime.">
        <input name="model" defaultValue={agent?.model} autocapitalize="none" spellcheck={false} />
      </Field>
      <Field label="Instructions" hint="They add to those that the runtime finds in the folder.">
        <textarea name="instructions" rows={4} defaultValue={agent?.instructions} />
      </Field>
    </>
  );
}

export function behaviourOf(values: Values) {
  return {
    mode: values.text("mode") as Agent["mode"],
    model: values.text("model"),
    instructions: values.text("instructions"),
  };
}

export function NewAgent({ preset = {}, onClose }: { preset?: Preset; onClose: () => void }) {
  const { to } = useWorkspace();
  const machines = useGet("/machines");
  const online =
    machines.data?.machines.filter((machine) => machine.online && !machine.guest).map(({ name }) => name) ?? [];
  // The form, and what is typed in it, outlasts a machine's lost connection.
  const offered = useRef(online);
  offered.current = Array.from(new Set([...offered.current, ...online]));
  const [first] = offered.current;
  if (first)
    return (
      <Creation machines={offered.current} preset={{ ...preset, machine: preset.machine ?? first }} onClose={onClose} />
    );
  return (
    <Dialog title="New agent" onClose={onClose}>
      <Loaded query={machines}>
        {() => (
          <>
            <p>An agent runs on a machine of yours, and none is online.</p>
            <div class="actions">
              <Button tone="primary" href={to.machines()} onClick={onClose}>
                See your machines
              </Button>
            </div>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Creation({
  machines,
  preset,
  onClose,
}: {
  machines: string[];
  preset: Preset & { machine: string };
  onClose: () => void;
}) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  const [{ machine, ...chosen }, choose] = useState(preset);
  const found = useGet("/machines/{machine}/runtimes", { path: { machine } });
  const folders =
    useGet("/machines/{machine}/folders", { path: { machine } }).data?.folders.filter(({ writable }) => writable) ?? [];
  const runtimes = found.data?.runtimes ?? [];
  const runtime =
    runtimes.find(({ name }) => name === chosen.runtime) ?? runtimes.find(({ code }) => !code) ?? runtimes[0];
  const folder = chosen.folder ?? folders[0]?.name ?? "";

  async function create(values: Values) {
    if (!runtime) throw new Error(`Still looking for runtimes on ${machine}.`);
    const agent = await body(
      api.POST("/agents", {
        body: {
          name: values.text("name"),
          machine,
          runtime: runtime.name,
          folder,
          worktree: values.has("worktree"),
          ...behaviourOf(values),
        },
      }),
    );
    if (agent.warning) toast(agent.warning, { failed: true });
    await refresh("/agents", "/conversations");
    route(to.conversation(agent.conversation));
  }

  return (
    <FormDialog title="New agent" action="Create" onClose={onClose} onSubmit={create}>
      <Field label="Name">
        <input name="name" required placeholder="fixer" autocomplete="off" autocapitalize="none" />
      </Field>
      <div class="columns">
        <Field label="Machine">
          <select value={machine} onChange={(event) => choose({ machine: event.currentTarget.value })}>
            {machines.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </Field>
        <Field label="Runtime">
          <select
            value={runtime?.name}
            onChange={(event) => choose({ ...chosen, machine, runtime: event.currentTarget.value })}
          >
            {found.isPending && <option>Looking…</option>}
            {runtimes.map(({ name, code }) => (
              <option key={name} value={name}>
                {runtimeName(name)}
                {code && " (not ready)"}
              </option>
            ))}
          </select>
        </Field>
      </div>
      {(found.error ?? runtime?.code) && <Notice tone="warn">{found.error?.message ?? runtime?.detail}</Notice>}
      <Field label="Folder">
        <select value={folder} onChange={(event) => choose({ ...chosen, machine, folder: event.currentTarget.value })}>
          {folders.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
          <option value="">A new, empty one of its own</option>
        </select>
      </Field>
      {folder && (
        <label class="row">
          <input type="checkbox" name="worktree" />
          Give it a git worktree and a branch of its own
        </label>
      )}
      <ModeChoice />
      <details>
        <summary class="muted">Model and instructions</summary>
        <div class="stack unfolded">
          <Behaviour />
        </div>
      </details>
    </FormDialog>
  );
}
