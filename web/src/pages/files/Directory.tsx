import { File, FileSymlink, Folder, FolderOpen } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { usePages } from "../../api/queries";
import type { Entry } from "../../api/schema";
import type { Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { bytes, visible } from "../../ui/format";
import { LongList } from "../../ui/LongList";
import { Time } from "../../ui/Marks";
import { Empty, Loaded } from "../../ui/States";

export const treeRoute = "/machines/{machine}/folders/{folder}/tree/{path}";

export const isDirectory = ({ kind }: { kind: string }) => kind === "directory";
export const linkOf = (entry: { kind: string; href: string }) => entry.href + (isDirectory(entry) ? "/" : "");
export const iconOf = (entry: { kind: string }) =>
  isDirectory(entry) ? Folder : entry.kind === "symlink" ? FileSymlink : File;

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** Sorts within each page, so a further page moves nothing that is in view. */
export function entriesOf(pages: { entries: Entry[] }[]): Entry[] {
  return pages.flatMap((page) =>
    page.entries.toSorted((a, b) => Number(isDirectory(b)) - Number(isDirectory(a)) || byName(a.name, b.name)),
  );
}

export function Directory({ place, href }: { place: Place; href: string }) {
  const { to } = useWorkspace();
  const pages = usePages(treeRoute, { path: { ...place, path: href } });
  const entries = useMemo(() => entriesOf(pages.data ?? []), [pages.data]);
  return (
    <Loaded query={pages}>
      {() =>
        entries.length === 0 ? (
          <Empty icon={FolderOpen} title="This directory is empty" />
        ) : (
          <LongList
            label="Directory"
            items={entries}
            height={() => 37}
            onEnd={() => pages.hasNextPage && pages.fetchNextPage({ cancelRefetch: false })}
          >
            {(entry) => {
              const Icon = iconOf(entry);
              return (
                <a class="row entry" href={to.files(place, linkOf(entry))}>
                  <Icon class={entry.kind} />
                  <span class="clip grow">{visible(entry.name)}</span>
                  <span class="muted small">{entry.kind === "file" && bytes(entry.size)}</span>
                  <span class="muted small wide-only">
                    <Time at={entry.modified} />
                  </span>
                </a>
              );
            }}
          </LongList>
        )
      }
    </Loaded>
  );
}
