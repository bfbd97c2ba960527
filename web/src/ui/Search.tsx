import { Search } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

const typingPause = 250;

/** Searches once the typing pauses, or on Enter. */
export function SearchBox({
  label,
  value,
  onSearch,
}: {
  label: string;
  value: string;
  onSearch: (text: string) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined);
  const searched = useRef<string>(undefined);
  function search(after: number) {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => onSearch((searched.current = input.current?.value.trim() ?? "")), after);
  }
  // An effect that waited for the paint would wipe what was typed until then.
  useLayoutEffect(() => {
    // By the time that its own search comes back, more may have been typed.
    if (input.current && value !== searched.current) input.current.value = searched.current = value;
  }, [value]);
  useEffect(() => () => clearTimeout(timer.current), []);
  return (
    <div class="search-box" role="search">
      <Search />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        autocapitalize="none"
        spellcheck={false}
        onInput={() => search(typingPause)}
        onKeyDown={(event) => event.key === "Enter" && search(0)}
      />
    </div>
  );
}

const lead = 30;

/** The part of a text around the first of the words, with each of them marked. */
export function Excerpt({ text, words }: { text: string; words: string[] }) {
  const pattern = new RegExp(
    `(${
      words
        .filter(Boolean)
        .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
        .join("|") || "$^"
    })`,
    "i",
  );
  const start = Math.max(text.search(pattern) - lead, 0);
  const pieces = ((start > 0 ? "…" : "") + text.slice(start, start + 300)).split(pattern);
  return <span class="excerpt">{pieces.map((piece, i) => (i % 2 ? <mark key={i}>{piece}</mark> : piece))}</span>;
}
