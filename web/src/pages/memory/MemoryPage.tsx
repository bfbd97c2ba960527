import { keepPreviousData } from "@tanstack/preact-query";
import { ArrowLeft, FileText, Plus, SearchX } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { useState } from "preact/hooks";
import { isHref } from "../../api/href";
import { useApi, useGet, usePages, useRefresh } from "../../api/queries";
import type { Memory } from "../../api/schema";
import { useRuntime } from "../../app/runtime";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { FormDialog } from "../../ui/Dialog";
import { bytes, visible } from "../../ui/format";
import { Notice } from "../../ui/Marks";
import { Page, Row, Rows, Section } from "../../ui/Page";
import { Excerpt, SearchBox } from "../../ui/Search";
import { Empty, Loaded, MorePages } from "../../ui/States";
import { MemoryAgents, MemoryGuests } from "./Bindings";
import { NoteEditor, NoteView } from "./Note";

export default function MemoryPage() {
  const { to } = useWorkspace();
  const {
    params: { memory: name = "" },
    query: { tab, note },
  } = useRoute();
  const found = useGet("/memories/{memory}", { path: { memory: name } });
  const [writing, setWriting] = useState(false);
  return (
    <Page
      title={name}
      detail={found.data?.description}
      tabs={[
        { label: "Notes", href: to.memory(name), current: !tab },
        { label: "Access", href: to.memory(name, { tab: "access" }), current: Boolean(tab) },
      ]}
      actions={
        found.data?.access === "write" && (
          <Button icon={Plus} onClick={() => setWriting(true)}>
            New note
          </Button>
        )
      }
    >
      <Loaded query={found}>
        {(memory) =>
          tab ? (
            <Access memory={memory} />
          ) : note && isHref(note) ? (
            <NoteView
              key={note}
              memory={memory}
              href={note}
              back={<Button tone="quiet" icon={ArrowLeft} label="All notes" href={to.memory(name)} />}
            />
          ) : (
            <Notes memory={name} />
          )
        }
      </Loaded>
      {writing && <NoteEditor memory={name} onClose={() => setWriting(false)} />}
    </Page>
  );
}

function Notes({ memory }: { memory: string }) {
  const { to } = useWorkspace();
  const {
    query: { q = "" },
    route,
  } = useLocation();
  const pages = usePages("/memories/{memory}/notes", { path: { memory }, query: { limit: 200 } }, { enabled: !q });
  const found = useGet(
    "/memories/{memory}/search",
    { path: { memory }, query: { q, limit: 30 } },
    { enabled: Boolean(q), placeholderData: keepPreviousData },
  );
  return (
    <div class="stack">
      <SearchBox label="Search the notes" value={q} onSearch={(text) => route(to.memory(memory, { q: text }), true)} />
      {q ? (
        <Loaded query={found}>
          {({ hits, loose }) =>
            hits.length === 0 ? (
              <Empty icon={SearchX} title="No note has these words" />
            ) : (
              <>
                {loose && <Notice>No passage has all of these words. These come closest.</Notice>}
                <Rows>
                  {hits.map(({ path, href, line, heading, snippet }) => (
                    <Row
                      key={`${href} ${line}`}
                      icon={FileText}
                      href={to.memory(memory, { note: href })}
                      title={
                        <>
                          {visible(path)}:{line} <span class="muted small">{heading}</span>
                        </>
                      }
                      detail={
                        <span class="whole">
                          <Excerpt text={snippet} words={q.split(/\s+/)} />
                        </span>
                      }
                    />
                  ))}
                </Rows>
              </>
            )
          }
        </Loaded>
      ) : (
        <Loaded query={pages}>
          {(all) =>
            all[0]?.notes.length === 0 ? (
              <Empty icon={FileText} title="No notes yet">
                Write one, or give this Memory to an agent under Access.
              </Empty>
            ) : (
              <>
                <Rows>
                  {all
                    .flatMap((page) => page.notes)
                    .map(({ path, href, size }) => (
                      <Row key={href} icon={FileText} title={visible(path)} href={to.memory(memory, { note: href })}>
                        <span class="muted small">{bytes(size)}</span>
                      </Row>
                    ))}
                </Rows>
                <MorePages query={pages} />
              </>
            )
          }
        </Loaded>
      )}
    </div>
  );
}

function Access({ memory }: { memory: Memory }) {
  const api = useApi();
  const refresh = useRefresh();
  const { me, to } = useWorkspace();
  const { serverUrl } = useRuntime();
  const { route } = useLocation();
  const [deleting, setDeleting] = useState(false);
  const own = memory.owner.id === me.id;
  return (
    <>
      <Section title="Your agents" hint="An agent gets a clone on its machine, and tools to search it.">
        <MemoryAgents memory={memory} />
      </Section>
      {own && (
        <Section title="People">
          <MemoryGuests memory={memory} />
        </Section>
      )}
      <Section title="Clone it" hint="The first uses your login. For plain git, the password is an API token.">
        <Copyable text={`agentteam memory clone ${memory.name}`} />
        <Copyable text={`git clone ${serverUrl}${memory.git_path} ${memory.name}`} />
      </Section>
      {own && (
        <div>
          <Button tone="danger" onClick={() => setDeleting(true)}>
            Delete this Memory…
          </Button>
        </div>
      )}
      {deleting && (
        <FormDialog
          title={`Delete ${memory.name}?`}
          action="Delete"
          danger
          onClose={() => setDeleting(false)}
          onSubmit={async () => {
            await api.DELETE("/memories/{memory}", { params: { path: { memory: memory.id }, query: { force: true } } });
            route(to.memory());
            await refresh("/memories");
          }}
        >
          <p>All its notes and their history go, for everyone. This cannot be undone.</p>
        </FormDialog>
      )}
    </>
  );
}
