import { sameName, standsFor } from "../api/names";
import type { Ref } from "../api/schema";

/** A folder, by the names that routes take. */
export interface Place {
  machine: string;
  folder: string;
}

/** Whether an agent, a grant or a review request is of this folder. */
export const isAt = (place: Place, { machine, folder = "" }: { machine: Ref; folder?: string }) =>
  standsFor(place.machine, machine) && sameName(folder, place.folder);

export type Query = Record<string, string | undefined>;

export function queryString(query: Query = {}): string {
  const text = new URLSearchParams(
    Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])),
  ).toString();
  return text && `?${text}`;
}

/** The URL of every view of a workspace. */
export function pathsOf(workspace: string) {
  const at = (...segments: (string | undefined)[]) =>
    ["/w", ...[workspace, ...segments].flatMap((each) => (each ? encodeURIComponent(each) : []))].join("/");
  const folder = (place: Place, tab: string) => at("folders", place.machine, place.folder, tab);
  const below = (href?: string) => (href ? `/${href}` : "");
  return {
    home: () => at(),
    start: () => at("start"),
    inbox: () => at("inbox"),
    search: (q?: string) => at("search") + queryString({ q }),
    conversation: (id: string, query?: Query) => at("c", id) + queryString(query),
    agents: () => at("agents"),
    agent: (name: string, tab?: string) => at("agents", name, tab),
    machines: () => at("machines"),
    machine: (name: string, tab?: string) => at("machines", name, tab),
    folders: () => at("folders"),
    folder,
    files: (place: Place, href?: string, query?: Query) => folder(place, "files") + below(href) + queryString(query),
    review: (place: Place, query?: Query) => folder(place, "review") + queryString(query),
    tasks: (query?: Query) => at("tasks") + queryString(query),
    schedules: () => at("schedules"),
    memory: (name?: string, query?: Query) => at("memory", name) + queryString(query),
    skills: (name?: string, query?: Query) => at("skills", name) + queryString(query),
    settings: (tab?: string) => at("settings", tab),
  };
}

export type Paths = ReturnType<typeof pathsOf>;

/** The start of a folder's routes in the API. */
export const folderRoute = ({ machine, folder }: Place) =>
  `/machines/${encodeURIComponent(machine)}/folders/${encodeURIComponent(folder)}`;
