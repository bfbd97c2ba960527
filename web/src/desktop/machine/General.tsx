import { useState } from "preact/hooks";
import { Choices, Field, Form, type Values } from "../../ui/Form";
import { Section } from "../../ui/Page";
import { toast } from "../../ui/Toasts";
import type { Settings } from "../schema";
import { PairFields, pairsOf } from "./Secrets";
import { useChange, WithSettings } from "./settings";

export function General() {
  const change = useChange();
  // A new form after each save, which no longer shows the values that were typed.
  const [saves, setSaves] = useState(0);
  async function save(values: Values, saved: Settings) {
    const body = {
      keep_running: values.has("keep_running"),
      import_shell_env: values.has("import_shell_env"),
      max_processes: Number(values.text("max_processes")),
      max_trajectory_mib: Number(values.text("max_trajectory_mib")),
      env: pairsOf(values, "env", saved.env),
    };
    await change((local) => local.PATCH("/api/internal/machine/settings", { body }));
    setSaves(saves + 1);
    toast("Saved.");
  }
  return (
    <WithSettings>
      {(settings) => (
        <Section title="Settings" hint="They hold for this computer, on every server that it has joined.">
          <div class="card padded">
            <Form
              key={`${saves} ${JSON.stringify(settings)}`}
              action="Save"
              onSubmit={(values) => save(values, settings)}
            >
              <Choices
                label="When the app quits"
                name="keep_running"
                options={[{ value: "on", label: "Keep agents and folders available", checked: settings.keep_running }]}
              />
              <div class="columns">
                <Field label="Runtimes at once" hint="From the daemon's next start.">
                  <input name="max_processes" type="number" required min={1} defaultValue={settings.max_processes} />
                </Field>
                <Field label="History of each agent, in MiB" hint="The oldest part of its trajectory goes first.">
                  <input
                    name="max_trajectory_mib"
                    type="number"
                    required
                    min={1}
                    defaultValue={settings.max_trajectory_mib}
                  />
                </Field>
              </div>
              <Choices
                label="The environment of runtimes"
                name="import_shell_env"
                options={[
                  { value: "on", label: "Take the variables of my login shell", checked: settings.import_shell_env },
                ]}
              />
              <PairFields kind="env" saved={settings.env} />
            </Form>
          </div>
        </Section>
      )}
    </WithSettings>
  );
}
