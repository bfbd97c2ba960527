import { useQuery } from "@tanstack/preact-query";
import { Download, FileQuestion, Pencil, Trash2 } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { readUpTo } from "../../api/client";
import { hrefOf, isHref, nameOf, pathOf } from "../../api/href";
import { useApi, useRefresh } from "../../api/queries";
import type { Memory } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { asSaved, Document, isEditable, textOf } from "../../ui/Document";
import { Field } from "../../ui/Form";
import { visible } from "../../ui/format";
import { Empty, Loaded } from "../../ui/States";

const noteRoute = "/memories/{memory}/notes/{path}";
const routeOf = (memory: string, href: string) => `/memories/${encodeURIComponent(memory)}/notes/${href}`;
const maxShown = 512 << 10;

interface Opened {
  href: string;
  text: string;
  etag: string;
}

export function NoteView({ memory, href, back }: { memory: Memory; href: string; back: ComponentChildren }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  // What is being edited keeps its ETag, whatever is read in the meantime.
  const [editing, setEditing] = useState<Opened>();
  const [deleting, setDeleting] = useState(false);
  const note = useQuery({
    queryKey: [noteRoute, memory.id, href],
    async queryFn({ signal }) {
      const response = await api.raw(routeOf(memory.id, href), { signal });
      const { bytes, whole } = await readUpTo(response, maxShown);
      return { href, text: whole ? textOf(bytes) : undefined, etag: response.headers.get("ETag") ?? "" };
    },
  });
  const { text, etag = "" } = note.data ?? {};
  const writable = memory.access === "write";
  return (
    <div class="stack">
      <div class="row">
        {back}
        <h2 class="clip grow">{visible(pathOf(href))}</h2>
        {writable && isEditable(text) && (
          <Button tone="quiet" icon={Pencil} onClick={() => setEditing({ href, text, etag })}>
            Edit
          </Button>
        )}
        <Button
          tone="quiet"
          icon={Download}
          label="Download"
          href={api.resource(routeOf(memory.id, href))}
          download={nameOf(href)}
        />
        {writable && <Button tone="quiet" icon={Trash2} label="Delete the note" onClick={() => setDeleting(true)} />}
      </div>
      <Loaded query={note}>
        {() =>
          text === undefined ? (
            <Empty icon={FileQuestion} title="This note is not text, or too long to show">
              Download it to open it.
            </Empty>
          ) : (
            <Document path={pathOf(href)} text={text} />
          )
        }
      </Loaded>
      {editing && <NoteEditor memory={memory.name} note={editing} onClose={() => setEditing(undefined)} />}
      {deleting && (
        <FormDialog
          title={`Delete ${nameOf(href)}?`}
          action="Delete"
          danger
          onClose={() => setDeleting(false)}
          onSubmit={async () => {
            await api.DELETE(noteRoute, { params: { path: { memory: memory.id, path: href } } });
            route(to.memory(memory.name));
            await refresh("/memories/{memory}/notes");
          }}
        >
          <p>It stays in the Memory's git history.</p>
        </FormDialog>
      )}
    </div>
  );
}

/** Writes a new note, or replaces one unless somebody else has changed it since it was opened. */
export function NoteEditor({ memory, note, onClose }: { memory: string; note?: Opened; onClose: () => void }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  return (
    <FormDialog
      wide
      title={note ? `Edit ${nameOf(note.href)}` : "New note"}
      action="Save"
      onClose={onClose}
      onSubmit={async (values) => {
        const href = note?.href ?? hrefOf(values.text("path"));
        if (!isHref(href)) throw new Error('Give a path within this Memory, without "." or "..".');
        await api.raw(routeOf(memory, href), {
          method: "PUT",
          body: asSaved(values.exact("text"), note?.text),
          headers: note ? { "If-Match": note.etag } : { "If-None-Match": "*" },
        });
        await refresh("/memories/{memory}/notes", noteRoute);
        route(to.memory(memory, { note: href }));
      }}
    >
      {!note && (
        <Field label="Path">
          <input name="path" required placeholder="decisions/database.md" autocomplete="off" autocapitalize="none" />
        </Field>
      )}
      <Field label="Text">
        <textarea class="mono" name="text" rows={16} defaultValue={note?.text} />
      </Field>
    </FormDialog>
  );
}
