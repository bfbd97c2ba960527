import {
  BookOpen,
  Bot,
  CalendarClock,
  Folder,
  Inbox,
  ListChecks,
  Monitor,
  Sparkles,
  type LucideIcon,
} from "lucide-preact";
import type { Paths } from "./paths";

export interface Destination {
  icon: LucideIcon;
  label: string;
  href: string;
}

export function destinations(to: Paths): Destination[] {
  return [
    { icon: Inbox, label: "Inbox", href: to.inbox() },
    { icon: Folder, label: "Folders", href: to.folders() },
    { icon: Bot, label: "Agents", href: to.agents() },
    { icon: ListChecks, label: "Tasks", href: to.tasks() },
    { icon: CalendarClock, label: "Schedules", href: to.schedules() },
    { icon: BookOpen, label: "Memory", href: to.memory() },
    { icon: Sparkles, label: "Skills", href: to.skills() },
    { icon: Monitor, label: "Machines", href: to.machines() },
  ];
}
