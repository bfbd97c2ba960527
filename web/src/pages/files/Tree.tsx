import { ChevronDown, ChevronRight } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { identityOf } from "../../api/href";
import { usePages } from "../../api/queries";
import type { Entry } from "../../api/schema";
import type { Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { visible } from "../../ui/format";
import { useNarrow } from "../../ui/scheme";
import { entriesOf, iconOf, isDirectory, linkOf, treeRoute } from "./Directory";

interface TreeProps {
  place: Place;
  /** The href that is open, and the directory that it is or is in. */
  current: string;
  directory: string;
}

// A larger directory is for the list beside the tree, which draws only what is in view.
const maxShown = 300;

export function Tree(props: TreeProps) {
  return (
    !useNarrow() && (
      <nav class="side-pane tree" aria-label="Files">
        <Branch {...props} href="" />
      </nav>
    )
  );
}

function Branch({ href, ...props }: TreeProps & { href: string }) {
  const { to } = useWorkspace();
  const { data, error } = usePages(treeRoute, { path: { ...props.place, path: href } });
  const entries = useMemo(() => entriesOf(data?.slice(0, 1) ?? []), [data]);
  return (
    <ul>
      {entries.slice(0, maxShown).map((entry) => (
        <Node key={entry.href} {...props} entry={entry} />
      ))}
      {entries.length > maxShown && (
        <li>
          <a class="side-item muted" href={to.files(props.place, href && `${href}/`)}>
            See all…
          </a>
        </li>
      )}
      {!data && href && <li class="side-item muted">{error ? "Could not be read" : "…"}</li>}
    </ul>
  );
}

function Node({ entry, ...props }: TreeProps & { entry: Entry }) {
  const { to } = useWorkspace();
  const leadsThere =
    isDirectory(entry) &&
    identityOf(`${props.directory}/`)
      .concat(",")
      .startsWith(`${identityOf(`${entry.href}/`)},`);
  const isCurrent = identityOf(entry.href) === identityOf(props.current);
  const [open, setOpen] = useState(leadsThere);
  useEffect(() => {
    if (leadsThere) setOpen(true);
  }, [leadsThere]);
  const Icon = isDirectory(entry) ? (open ? ChevronDown : ChevronRight) : iconOf(entry);
  const content = (
    <>
      <Icon />
      <span class="clip">{visible(entry.name)}</span>
    </>
  );
  return (
    <li>
      {isDirectory(entry) ? (
        <button
          type="button"
          class="side-item"
          aria-expanded={open}
          aria-current={isCurrent}
          onClick={() => setOpen(!open)}
        >
          {content}
        </button>
      ) : (
        <a class="side-item" href={to.files(props.place, linkOf(entry))} aria-current={isCurrent && "page"}>
          {content}
        </a>
      )}
      {open && <Branch {...props} href={entry.href} />}
    </li>
  );
}
