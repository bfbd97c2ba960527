import { Bot, Hash, Monitor, Search, Settings } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useId, useState } from "preact/hooks";
import { useGet } from "../api/queries";
import { useModal } from "../ui/Dialog";
import { destinations, type Destination } from "./destinations";
import { useWorkspace } from "./workspace";

/** Goes anywhere by keyboard. */
export function Jump({ onClose }: { onClose: () => void }) {
  const { to } = useWorkspace();
  const { route } = useLocation();
  const id = useId();
  const [text, setText] = useState("");
  const [index, setIndex] = useState(0);
  const agents = useGet("/agents").data?.agents ?? [];
  const channels =
    useGet("/conversations").data?.conversations.filter(({ kind, archived }) => kind === "channel" && !archived) ?? [];
  const machines = useGet("/machines").data?.machines ?? [];
  const wanted = text.trim();
  const options: Destination[] = [
    ...agents.map(({ name, conversation }) => ({ icon: Bot, label: name, href: to.conversation(conversation) })),
    ...channels.map((channel) => ({ icon: Hash, label: channel.name, href: to.conversation(channel.id) })),
    ...machines.map(({ name }) => ({ icon: Monitor, label: name, href: to.machine(name) })),
    ...destinations(to),
    { icon: Settings, label: "Settings", href: to.settings() },
  ]
    .filter(({ label }) => label.toLowerCase().includes(wanted.toLowerCase()))
    .slice(0, 9);
  options.push({
    icon: Search,
    label: wanted ? `Search messages for “${wanted}”` : "Search messages",
    href: to.search(wanted),
  });

  function go(option?: Destination) {
    if (option) route(option.href);
    onClose();
  }
  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
    if (event.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) setIndex((index + step) % options.length);
    else go(options[index]);
  }

  return (
    <dialog ref={useModal({ onOutside: onClose })} class="dialog jump" aria-label="Search or jump" onClose={onClose}>
      <input
        role="combobox"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={id + index}
        aria-label="Search or jump to"
        placeholder="Search or jump to…"
        autocapitalize="none"
        spellcheck={false}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setIndex(0);
        }}
      />
      <div id={id} role="listbox" aria-label="Places">
        {options.map((option, i) => (
          <button
            key={option.href}
            id={id + i}
            type="button"
            class="menu-item"
            role="option"
            tabIndex={-1}
            aria-selected={i === index}
            onClick={() => go(option)}
          >
            <option.icon />
            <span class="clip">{option.label}</span>
          </button>
        ))}
      </div>
    </dialog>
  );
}
