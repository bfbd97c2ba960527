import { classes } from "../../ui/Button";
import { CodeLine } from "../../ui/CodeLine";
import { highlight, type Token } from "../../ui/highlight";
import { Store, useStore } from "../../ui/store";
import { changedPart, type Hunk, type Line } from "./patch";

const highlights = new WeakMap<Hunk, Store<Map<Line, Token[] | undefined>>>();

/** Highlights a hunk's two sides, once, when one of its lines first comes into view. */
function highlightOf(hunk: Hunk, language: string) {
  const known = highlights.get(hunk);
  if (known) return known;
  const store = new Store(new Map<Line, Token[] | undefined>());
  highlights.set(hunk, store);
  const sides = ["added", "removed"].map(async (without) => {
    const lines = hunk.lines.filter((line) => line.kind !== without);
    const tokens = await highlight({ language, text: lines.map((line) => line.text).join("\n") });
    return lines.map((line, i) => [line, tokens?.[i]] as const);
  });
  void Promise.all(sides).then((both) => store.set(new Map(both.flat())));
  return store;
}

interface DiffLineProps {
  hunk: Hunk;
  language: string;
  line: Line | undefined;
  /** What it replaced, or was replaced by. */
  other: Line | undefined;
  /** Which numbers it shows. */
  sides: readonly ("old" | "new")[];
  onComment: (line: Line) => void;
}

const signs = { same: " ", added: "+", removed: "−" };

export function DiffLine({ hunk, language, line, other, sides, onComment }: DiffLineProps) {
  const tokens = useStore(highlightOf(hunk, language));
  if (!line) return <div class="diff-line absent" />;
  return (
    <div class={classes("diff-line", `is-${line.kind}`)}>
      <button
        type="button"
        class="gutter"
        title="Comment on this line"
        aria-label={`Comment on ${line.kind === "same" ? "" : `${line.kind} `}line ${line.new ?? line.old}`}
        onClick={() => onComment(line)}
      >
        {sides.map((side) => (
          <span key={side} class="line-number" data-text={line[side]} />
        ))}
        <span class="line-number sign" data-text={signs[line.kind]} />
      </button>
      <CodeLine
        text={line.text}
        tokens={tokens.get(line)}
        stress={other && other !== line ? changedPart(line.text, other.text) : undefined}
      />
      {line.unended && <span class="line-note">no newline at the end</span>}
    </div>
  );
}
