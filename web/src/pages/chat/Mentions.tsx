import type { RefObject } from "preact";
import { useId, useState } from "preact/hooks";
import type { Member } from "../../api/schema";

const partialMention = /(?:^|\s)@([\p{L}\p{N}_.-]*)$/u;

/** Offers to complete the @name that is being typed. */
export function useMentions(
  input: RefObject<HTMLTextAreaElement | null>,
  members: Member[],
  onText: (text: string) => void,
) {
  const id = useId();
  const [typed, setTyped] = useState<string>();
  const [index, setIndex] = useState(0);
  const matches =
    typed === undefined
      ? []
      : members.filter((member) => member.name?.toLowerCase().startsWith(typed.toLowerCase())).slice(0, 8);

  function update() {
    const area = input.current;
    setTyped(area ? partialMention.exec(area.value.slice(0, area.selectionStart))?.[1] : undefined);
    setIndex(0);
  }

  function choose(member?: Member) {
    const area = input.current;
    if (!area || !member || typed === undefined) return;
    area.setRangeText(`${member.name} `, area.selectionStart - typed.length, area.selectionStart, "end");
    onText(area.value);
    setTyped(undefined);
  }

  /** Returns whether the key was for the list. */
  function onKeyDown(event: KeyboardEvent): boolean {
    if (matches.length === 0) return false;
    if (event.key === "ArrowDown") setIndex((index + 1) % matches.length);
    else if (event.key === "ArrowUp") setIndex((index + matches.length - 1) % matches.length);
    else if (event.key === "Enter" || event.key === "Tab") choose(matches[index]);
    else if (event.key === "Escape") setTyped(undefined);
    else {
      if (event.key === "ArrowLeft" || event.key === "ArrowRight") setTyped(undefined);
      return false;
    }
    event.preventDefault();
    return true;
  }

  const list = matches.length > 0 && (
    <div id={id} class="mentions" role="listbox" aria-label="Members">
      {matches.map((member, i) => (
        <div
          key={member.id}
          id={id + i}
          class="menu-item"
          role="option"
          tabIndex={-1}
          aria-selected={i === index}
          onMouseDown={(event) => {
            event.preventDefault();
            choose(member);
          }}
        >
          @{member.name} <span class="muted">{member.kind}</span>
        </div>
      ))}
    </div>
  );
  return { update, onKeyDown, list, aria: list ? { "aria-controls": id, "aria-activedescendant": id + index } : {} };
}
