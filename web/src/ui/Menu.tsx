import { Ellipsis, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, classes, type ButtonProps } from "./Button";

const margin = 8;

/** A button that opens a list of MenuItems. With text it shows that, else its icon and label. */
export function Menu({ text, children, ...button }: ButtonProps & { text?: ComponentChildren }) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);

  useLayoutEffect(() => {
    const menu = list.current;
    const anchor = menu?.previousElementSibling?.getBoundingClientRect();
    if (!open || !menu || !anchor) return;
    const { width, height } = menu.getBoundingClientRect();
    const left = anchor.left + width + margin > innerWidth ? anchor.right - width : anchor.left;
    const top = anchor.bottom + height + margin > innerHeight ? anchor.top - height - 4 : anchor.bottom + 4;
    menu.style.left = `${Math.max(left, margin)}px`;
    menu.style.top = `${Math.max(top, margin)}px`;
    items(menu)[0]?.focus();
  }, [open]);

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !list.current) return;
    event.preventDefault();
    const all = items(list.current);
    all.at((all.findIndex((item) => item === document.activeElement) + step) % all.length)?.focus();
  }

  return (
    <>
      <Button tone="quiet" icon={text ? undefined : Ellipsis} {...button} popoverTarget={id}>
        {text}
      </Button>
      <div
        ref={list}
        id={id}
        class="menu"
        popover="auto"
        role="menu"
        tabIndex={-1}
        aria-label={button.label}
        onToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={onKeyDown}
        onClick={() => list.current?.hidePopover()}
      >
        {open && children}
      </div>
    </>
  );
}

const items = (menu: HTMLElement) => Array.from(menu.querySelectorAll<HTMLElement>(".menu-item"));

interface MenuItemProps {
  icon?: LucideIcon;
  danger?: boolean;
  href?: string;
  download?: string;
  onClick?: () => void;
  children: ComponentChildren;
}

export function MenuItem({ icon: Icon, danger, href, download, onClick, children }: MenuItemProps) {
  const common = { class: classes("menu-item", danger && "danger"), onClick };
  const content = [Icon && <Icon key="icon" />, children];
  return href ? (
    <a {...common} role="menuitem" href={href} download={download}>
      {content}
    </a>
  ) : (
    <button {...common} role="menuitem" type="button">
      {content}
    </button>
  );
}
