import { Globe, Plug, Plus, Power, Terminal } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button, Segments } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Field, type Values } from "../../ui/Form";
import { Badge } from "../../ui/Marks";
import { MenuItem } from "../../ui/Menu";
import { Row, Rows, Section } from "../../ui/Page";
import { Empty } from "../../ui/States";
import { useAction } from "../../ui/Toasts";
import type { McpServer } from "../schema";
import { CommandFields, commandOf, describeCommand, PairFields, pairsOf } from "./Secrets";
import { EntryMenu, named, unused, useChange, WithSettings } from "./settings";

const route = "/api/internal/machine/mcp-servers/{name}";

export function McpServers() {
  const change = useChange();
  const [editing, edit] = useState<{ server?: McpServer }>();
  const toggle = useAction(({ name, disabled }: McpServer) =>
    change((local) => local.PATCH(route, { params: named(name), body: { disabled: !disabled } })),
  );
  return (
    <WithSettings>
      {({ mcp_servers: servers }) => (
        <Section
          title="MCP servers"
          hint="Every agent on this computer gets their tools, from its next turn."
          actions={
            <Button icon={Plus} onClick={() => edit({})}>
              Add a server
            </Button>
          }
        >
          {servers.length === 0 ? (
            <Empty icon={Plug} title="No MCP servers yet" />
          ) : (
            <Rows>
              {servers.map((server) => (
                <Row
                  key={server.name}
                  icon={server.origin ? Globe : Terminal}
                  title={server.name}
                  detail={server.origin ?? describeCommand(server)}
                >
                  {server.disabled && <Badge>Off</Badge>}
                  <EntryMenu
                    name={server.name}
                    loses="Agents lose its tools, and what was saved for it is forgotten."
                    onEdit={() => edit({ server })}
                    remove={(local) => local.DELETE(route, { params: named(server.name) })}
                  >
                    <MenuItem icon={Power} onClick={() => toggle.mutate(server)}>
                      {server.disabled ? "Turn on" : "Turn off"}
                    </MenuItem>
                  </EntryMenu>
                </Row>
              ))}
            </Rows>
          )}
          {editing && <Editor server={editing.server} all={servers} onClose={() => edit(undefined)} />}
        </Section>
      )}
    </WithSettings>
  );
}

function Editor({ server, all, onClose }: { server?: McpServer; all: McpServer[]; onClose: () => void }) {
  const change = useChange();
  const [kind, setKind] = useState(server?.origin ? "url" : "program");
  const submit = (values: Values) =>
    change((local) =>
      local.PATCH(route, {
        params: named(server?.name ?? unused(values.text("name"), all)),
        body:
          kind === "url"
            ? { url: values.text("url") || undefined, headers: pairsOf(values, "headers", server?.headers) }
            : { command: commandOf(values, server), env: pairsOf(values, "env", server?.env) },
      }),
    );
  return (
    <FormDialog
      title={server ? `Edit ${server.name}` : "Add an MCP server"}
      action="Save"
      onClose={onClose}
      onSubmit={submit}
    >
      {!server && (
        <>
          <Field label="Name">
            <input name="name" required spellcheck={false} />
          </Field>
          <div>
            <Segments
              label="Kind"
              value={kind}
              options={[
                ["program", "A program"],
                ["url", "A URL"],
              ]}
              onChange={setKind}
            />
          </div>
        </>
      )}
      {kind === "url" ? (
        <div key="url" class="stack">
          <Field label="URL" hint={server && "Empty leaves it as it is."}>
            <input name="url" type="url" required={!server} placeholder={server?.origin} />
          </Field>
          <PairFields kind="headers" saved={server?.headers} />
        </div>
      ) : (
        <div key="program" class="stack">
          <CommandFields required saved={server} />
          <PairFields kind="env" saved={server?.env} />
        </div>
      )}
    </FormDialog>
  );
}
