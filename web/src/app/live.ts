import type { QueryClient } from "@tanstack/preact-query";
import type { Events } from "../api/events";
import { refresh, type Route } from "../api/queries";
import type { Event } from "../api/schema";

const folder = "/machines/{machine}/folders/{folder}";

/** What may be out of date once files have changed. */
export const folderViews = [
  `${folder}/tree/{path}`,
  `${folder}/files/{path}`,
  `${folder}/review/summary`,
  `${folder}/review/files`,
  `${folder}/review/diff`,
  `${folder}/points`,
  `${folder}/trash`,
] as const;

const outdated: Partial<Record<Event["type"], Route[]>> = {
  agent: ["/agents", "/approvals", "/inbox"],
  approval: ["/approvals", "/inbox", "/agents"],
  conversation: ["/conversations"],
  message: ["/conversations"],
  presence: ["/machines", "/agents"],
  read_mark: ["/conversations", "/inbox"],
  review_request: ["/inbox"],
  schedule: ["/schedules", "/inbox"],
  task: ["/tasks", "/inbox"],
  turn: ["/agents", "/inbox"],
};

function routesOf(event: Event): readonly Route[] {
  // What was read before the stream began may have changed since.
  if (event.type === "ready") return Object.values(outdated).flat();
  return [...(outdated[event.type] ?? []), ...(event.turn?.changed ? folderViews : [])];
}

/** Reads again what each event outdates, one batch at a time. Returns how to stop. */
export function keepCurrent(cache: QueryClient, events: Events): () => void {
  const due = new Set<Route>();
  let running = false;
  async function work() {
    running = true;
    while (due.size > 0) {
      const routes = Array.from(due);
      due.clear();
      // One slow machine must not hold up the others' news.
      await Promise.race([refresh(cache, routes), new Promise((resolve) => setTimeout(resolve, 1000))]);
    }
    running = false;
  }
  return events.subscribe((event) => {
    for (const route of routesOf(event)) due.add(route);
    if (!running) void work();
  });
}
