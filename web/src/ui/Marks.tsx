import { CircleAlert, Info } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { classes } from "./Button";
import { ago, moment } from "./format";
import { Store, useStore } from "./store";

export type Tone = "neutral" | "good" | "warn" | "bad" | "info" | "accent" | "violet";

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ComponentChildren }) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

export function Dot({ tone, label, busy }: { tone: Tone; label: string; busy?: boolean }) {
  return <span class={classes("dot", `tone-${tone}`, busy && "busy")} role="img" aria-label={label} title={label} />;
}

const avatarTones: Tone[] = ["accent", "info", "violet", "warn", "good"];

/** Round for a person, square for an agent. */
export function Avatar({ name, agent }: { name: string; agent?: boolean }) {
  const letters = Array.from(name);
  const tone = avatarTones[letters.reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % avatarTones.length];
  return (
    <span class={classes("avatar", `tone-${tone}`, agent && "agent")} aria-hidden="true">
      {letters[0]?.toUpperCase()}
    </span>
  );
}

export function Notice({
  tone = "info",
  action,
  children,
}: {
  tone?: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}) {
  const alarming = tone === "bad" || tone === "warn";
  return (
    <div class={`notice tone-${tone}`} role={tone === "bad" ? "alert" : "status"}>
      {alarming ? <CircleAlert /> : <Info />}
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

const minute = new Store(0);
setInterval(() => minute.set(minute.value + 1), 60_000);

/** A time as people say it, with the exact one on hover. */
export function Time({ at, format = ago }: { at: string; format?: (at: string) => string }) {
  useStore(minute);
  return (
    <time dateTime={at} title={moment(at)}>
      {format(at)}
    </time>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="mono">
      {added > 0 && <span class="added">+{added}</span>} {removed > 0 && <span class="removed">−{removed}</span>}
    </span>
  );
}
