import { CircleAlert, CloudOff, Loader2, SearchX, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Problem } from "../api/problem";
import { Button } from "./Button";
import { Notice } from "./Marks";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Empty({ icon: Icon, title, actions, children }: EmptyProps) {
  return (
    <div class="state">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div class="row wrap">{actions}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <div class="state loading" role="status" aria-label="Loading">
      <Loader2 class="spinner" />
    </div>
  );
}

function headline(error: Error): [LucideIcon, string] {
  if (error instanceof Problem) {
    if (error.code === "MACHINE_OFFLINE") return [CloudOff, "Offline"];
    if (error.unreachable) return [CloudOff, "No connection"];
    if (error.status === 404) return [SearchX, "Not found"];
  }
  return [CircleAlert, "This could not be loaded"];
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const [icon, title] = headline(error);
  return (
    <Empty icon={icon} title={title} actions={retry && <Button onClick={() => retry()}>Try again</Button>}>
      {error.message}
    </Empty>
  );
}

interface Query<T> {
  data: T | undefined;
  error: Error | null;
  refetch: () => unknown;
}

/** Shows a query's data, or why there is none, and says when what it shows is out of date. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, refetch } = query;
  const refused = error instanceof Problem && (error.status === 403 || error.status === 404);
  if (error && (data === undefined || refused)) return <Failure error={error} retry={refetch} />;
  if (data === undefined) return <Loading />;
  // The shell already says so when the server is away.
  const stale = error && !(error instanceof Problem && error.unreachable);
  return (
    <>
      {stale && (
        <Notice
          tone="warn"
          action={
            <Button compact onClick={() => refetch()}>
              Try again
            </Button>
          }
        >
          This may be out of date. {error.message}
        </Notice>
      )}
      {children(data)}
    </>
  );
}

export function MorePages({
  query,
}: {
  query: { hasNextPage: boolean; isFetching: boolean; fetchNextPage: () => unknown };
}) {
  return query.hasNextPage ? (
    <Button busy={query.isFetching} onClick={() => query.fetchNextPage()}>
      Show more
    </Button>
  ) : null;
}
