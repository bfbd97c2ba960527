import { Loader2, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

export interface ButtonProps {
  tone?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  compact?: boolean;
  busy?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  /** Ignores the second half of a double click, which would hit whatever has taken the button's place. */
  single?: boolean;
  submit?: boolean;
  /** Makes it a link. */
  href?: string;
  download?: string;
  class?: string;
  popoverTarget?: string;
  onClick?: (event: MouseEvent) => void;
  children?: ComponentChildren;
}

export function Button({
  tone,
  icon,
  label,
  compact,
  busy,
  disabled,
  pressed,
  single,
  submit,
  href,
  download,
  onClick,
  children,
  class: more,
  ...rest
}: ButtonProps) {
  const Icon = busy ? Loader2 : icon;
  const common = {
    class: classes("button", tone, compact && "compact", !children && "icon", more),
    "aria-label": label,
    title: label,
    onClick: (event: MouseEvent) => (single && event.detail > 1 ? undefined : onClick?.(event)),
    ...rest,
  };
  const content = [Icon && <Icon key="icon" class={busy ? "spinner" : undefined} />, children];
  return href ? (
    <a {...common} href={href} download={download}>
      {content}
    </a>
  ) : (
    <button {...common} type={submit ? "submit" : "button"} disabled={disabled || busy} aria-pressed={pressed}>
      {content}
    </button>
  );
}

export function classes(...names: (string | false | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

interface SegmentsProps<T> {
  label: string;
  value: T;
  options: readonly (readonly [value: T, label: string])[];
  onChange: (value: T) => void;
}

/** A choice among a few options, all in view. */
export function Segments<T extends string>({ label, value, options, onChange }: SegmentsProps<T>) {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <Button key={option} tone="quiet" compact pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </Button>
      ))}
    </div>
  );
}
