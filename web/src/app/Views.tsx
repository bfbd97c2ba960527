import { Compass, RefreshCw } from "lucide-preact";
import type { ComponentType } from "preact";
import { lazy, Route, Router, useLocation } from "preact-iso";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Home } from "../pages/home/Home";
import { Button } from "../ui/Button";
import { Page } from "../ui/Page";
import { Empty } from "../ui/States";

function Broken({ children }: { children: string }) {
  return (
    <Page title="Something went wrong" fill>
      <Empty
        icon={RefreshCw}
        title="This page could not be shown"
        actions={
          <Button tone="primary" onClick={() => location.reload()}>
            Reload
          </Button>
        }
      >
        {children}
      </Empty>
    </Page>
  );
}

const NotLoaded = () => (
  <Broken>Its code did not load. The connection may be down, or the server has a newer version.</Broken>
);
const NotFound = () => (
  <Page title="Not found" fill>
    <Empty icon={Compass} title="There is no such page" />
  </Page>
);

const view = (load: () => Promise<{ default: ComponentType }>) =>
  lazy(() => load().catch(() => ({ default: NotLoaded })));

const conversation = view(() => import("../pages/chat/ConversationPage"));
const folder = view(() => import("../pages/files/FolderPage"));

const views: Record<string, ComponentType> = {
  "": Home,
  "/start": view(() => import("../pages/home/StartPage")),
  "/inbox": view(() => import("../pages/work/InboxPage")),
  "/search": view(() => import("../pages/chat/SearchPage")),
  "/c/:conversation": conversation,
  "/agents": view(() => import("../pages/agents/AgentsPage")),
  "/agents/:agent/:tab?": view(() => import("../pages/agents/AgentPage")),
  "/machines": view(() => import("../pages/machines/MachinesPage")),
  "/machines/:machine/:tab?": view(() => import("../pages/machines/MachinePage")),
  "/folders": view(() => import("../pages/files/FoldersPage")),
  "/folders/:machine/:folder/:tab?": folder,
  "/folders/:machine/:folder/:tab/*": folder,
  "/tasks": view(() => import("../pages/work/TasksPage")),
  "/schedules": view(() => import("../pages/work/SchedulesPage")),
  "/memory": view(() => import("../pages/memory/MemoriesPage")),
  "/memory/:memory": view(() => import("../pages/memory/MemoryPage")),
  "/skills/:skill?": view(() => import("../pages/skills/SkillsPage")),
  "/settings/:tab?": view(() => import("../pages/settings/SettingsPage")),
};

export function Views() {
  const { path } = useLocation();
  const [error, reset] = useErrorBoundary() as [Error | undefined, () => void];
  useEffect(reset, [path]); // oxlint-disable-line react/exhaustive-deps
  // The two that people open most are ready before their first click.
  useEffect(() => {
    const timer = setTimeout(() => [conversation, folder].forEach((each) => void each.preload()), 1000);
    return () => clearTimeout(timer);
  }, []);
  if (error) return <Broken>{error.message}</Broken>;
  return (
    <Router>
      {Object.entries(views).map(([pattern, component]) => (
        <Route key={pattern} path={`/w/:workspace${pattern}`} component={component} />
      ))}
      <Route default component={NotFound} />
    </Router>
  );
}
