import "./code-line.css";
import { count, visible } from "./format";
import { Tokens, type Token } from "./highlight";

// Laying out a line of megabytes would freeze the page.
const maxLine = 5000;

function slice(tokens: Token[], start: number, end: number): Token[] {
  let at = 0;
  return tokens.flatMap(([kind, text]): Token[] => {
    const part = text.slice(Math.max(start - at, 0), Math.max(end - at, 0));
    at += text.length;
    return part ? [[kind, visible(part)]] : [];
  });
}

/** One line of a file, with a part of it perhaps stressed. */
export function CodeLine({
  text,
  tokens = [["", text]],
  stress,
}: {
  text: string;
  tokens?: Token[];
  stress?: [number, number];
}) {
  const length = Math.min(text.endsWith("\r") ? text.length - 1 : text.length, maxLine);
  const [start, end] = (stress ?? [length, length]).map((at) => Math.min(at, length)) as [number, number];
  return (
    <span class="code-line">
      <Tokens tokens={slice(tokens, 0, start)} />
      {end > start && (
        <span class="stress">
          <Tokens tokens={slice(tokens, start, end)} />
        </span>
      )}
      <Tokens tokens={slice(tokens, end, length)} />
      {text.length > maxLine && <span class="line-note">{count(text.length - maxLine, "more character")}</span>}
      {stress && text.endsWith("\r") && stress[1] === text.length && <span class="line-note">CR</span>}
    </span>
  );
}
