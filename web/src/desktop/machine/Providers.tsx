import { Cloud, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field, type Values } from "../../ui/Form";
import { Row, Rows, Section } from "../../ui/Page";
import type { Provider } from "../schema";
import { EntryMenu, named, unused, useChange } from "./settings";

const route = "/api/internal/machine/providers/{name}";

const apis: Record<Provider["api"], string> = {
  anthropic: "Anthropic Messages",
  "openai-responses": "OpenAI Responses",
  "openai-chat": "OpenAI Chat Completions",
};

export function Providers({ providers }: { providers: Provider[] }) {
  const [editing, edit] = useState<{ provider?: Provider }>();
  return (
    <Section
      title="Providers"
      hint="They serve models in place of a runtime's own account."
      actions={
        <Button icon={Plus} onClick={() => edit({})}>
          Add a provider
        </Button>
      }
    >
      {providers.length === 0 ? (
        <p class="card padded muted">None yet. Each runtime uses its own login.</p>
      ) : (
        <Rows>
          {providers.map((provider) => (
            <Row
              key={provider.name}
              icon={Cloud}
              title={provider.name}
              detail={`${provider.origin} · ${apis[provider.api]}`}
            >
              <EntryMenu
                name={provider.name}
                loses="Its key is forgotten, and agents that use it cannot start."
                onEdit={() => edit({ provider })}
                remove={(local) => local.DELETE(route, { params: named(provider.name) })}
              />
            </Row>
          ))}
        </Rows>
      )}
      {editing && <Editor provider={editing.provider} all={providers} onClose={() => edit(undefined)} />}
    </Section>
  );
}

type Source = "key" | "variable" | "none";

function keyOf(source: Source, values: Values, saved?: Provider) {
  const [key, variable] = [values.text("key"), values.text("variable")];
  if (source === "key") return { key: key || undefined, key_env: "" };
  // One that was not typed anew stays unsent, so that the daemon keeps it from following a URL to another host.
  return { key: "", key_env: source === "variable" && !variable && saved?.key_env ? undefined : variable };
}

function Editor({ provider, all, onClose }: { provider?: Provider; all: Provider[]; onClose: () => void }) {
  const change = useChange();
  const [source, setSource] = useState<Source>(
    provider?.key_env ? "variable" : provider?.has_key === false ? "none" : "key",
  );
  const [api, setApi] = useState(provider?.api ?? "anthropic");
  const stays = (saved: unknown) => (saved ? "Empty leaves it as it is." : undefined);
  const submit = (values: Values) =>
    change((local) =>
      local.PATCH(route, {
        params: named(provider?.name ?? unused(values.text("name"), all)),
        body: {
          api,
          url: values.text("url") || undefined,
          ...keyOf(source, values, provider),
        },
      }),
    );
  return (
    <FormDialog
      title={provider ? `Edit ${provider.name}` : "Add a provider"}
      action="Save"
      onClose={onClose}
      onSubmit={submit}
    >
      {!provider && (
        <Field label="Name">
          <input name="name" required spellcheck={false} />
        </Field>
      )}
      <Field label="URL" hint={stays(provider)}>
        <input name="url" type="url" required={!provider} placeholder={provider?.origin} />
      </Field>
      <div class="columns">
        <Field label="API">
          <select value={api} onChange={(event) => setApi(event.currentTarget.value as Provider["api"])}>
            {Object.entries(apis).map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
          </select>
        </Field>
        <Field label="Credential">
          <select value={source} onChange={(event) => setSource(event.currentTarget.value as Source)}>
            <option value="key">A key</option>
            <option value="variable">A variable that holds one</option>
            <option value="none">None</option>
          </select>
        </Field>
      </div>
      {source === "key" && (
        <Field label="Key" hint={stays(provider?.has_key) ?? "It stays on this computer."}>
          <input name="key" type="password" required={!provider?.has_key} autocomplete="off" />
        </Field>
      )}
      {source === "variable" && (
        <Field label="Variable" hint={stays(provider?.key_env)}>
          <input name="variable" required={!provider?.key_env} placeholder={provider?.key_env} spellcheck={false} />
        </Field>
      )}
    </FormDialog>
  );
}
