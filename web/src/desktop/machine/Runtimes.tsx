import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { Plus, RefreshCw } from "lucide-preact";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import type { Runtime } from "../../api/schema";
import { runtimeName } from "../../pages/agents/runtimes";
import { RuntimeRows } from "../../pages/machines/RuntimeRows";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field, type Values } from "../../ui/Form";
import { Section } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import type { RuntimeSettings } from "../schema";
import { connection } from "../state";
import { AllowAgents } from "./AllowAgents";
import { Providers } from "./Providers";
import { CommandFields, commandOf, PairFields, pairsOf } from "./Secrets";
import { EntryMenu, named, unused, useChange, WithSettings } from "./settings";

const route = "/api/internal/machine/runtimes/{name}";

export function Runtimes() {
  return (
    <WithSettings>
      {({ runtimes, providers }) => (
        <>
          <AllowAgents />
          <Detected configured={runtimes} />
          <Providers providers={providers} />
        </>
      )}
    </WithSettings>
  );
}

function Detected({ configured }: { configured: RuntimeSettings[] }) {
  const [editing, edit] = useState<{ name?: string }>();
  const detected = useQuery({
    queryKey: ["detected", configured],
    placeholderData: keepPreviousData,
    // Each look starts every runtime.
    refetchOnWindowFocus: false,
    queryFn: ({ signal }) => body(connection.local.GET("/api/internal/machine/runtimes", { signal })),
  });
  const settingsOf = (name?: string) => configured.find((each) => each.name === name);
  const menu = ({ name }: Runtime) => (
    <EntryMenu
      name={runtimeName(name)}
      verb="Reset"
      loses="Its command, variables and model are forgotten. An ACP agent that you added is removed."
      onEdit={() => edit({ name })}
      remove={settingsOf(name) && ((local) => local.DELETE(route, { params: named(name) }))}
    />
  );
  return (
    <Section
      title="Runtimes"
      hint="The programs that agents run on."
      actions={
        <>
          <Button
            tone="quiet"
            icon={RefreshCw}
            label="Look again"
            busy={detected.isFetching}
            onClick={() => void detected.refetch()}
          />
          <Button icon={Plus} onClick={() => edit({})}>
            ACP agent
          </Button>
        </>
      }
    >
      <Loaded query={detected}>{({ runtimes }) => <RuntimeRows runtimes={runtimes} action={menu} />}</Loaded>
      {editing && (
        <Editor
          name={editing.name}
          saved={settingsOf(editing.name)}
          taken={[...configured, ...(detected.data?.runtimes ?? [])]}
          onClose={() => edit(undefined)}
        />
      )}
    </Section>
  );
}

interface EditorProps {
  /** Absent for a new ACP agent. */
  name?: string;
  saved?: RuntimeSettings;
  taken: { name: string }[];
  onClose: () => void;
}

function Editor({ name, saved, taken, onClose }: EditorProps) {
  const change = useChange();
  const submit = (values: Values) =>
    change((local) =>
      local.PATCH(route, {
        params: named(name ?? unused(values.text("name"), taken)),
        body: {
          command: commandOf(values, saved),
          env: pairsOf(values, "env", saved?.env),
          model: values.text("model"),
        },
      }),
    );
  return (
    <FormDialog
      title={name ? `Edit ${runtimeName(name)}` : "Add an ACP agent"}
      action="Save"
      onClose={onClose}
      onSubmit={submit}
    >
      {!name && (
        <Field label="Name">
          <input name="name" required spellcheck={false} />
        </Field>
      )}
      <Field label="Model" hint="For agents that name none.">
        <input name="model" defaultValue={saved?.model} spellcheck={false} />
      </Field>
      <CommandFields required={!name} saved={saved} />
      <PairFields kind="env" saved={saved?.env} />
    </FormDialog>
  );
}
