import type { LineComment } from "../../api/schema";
import type { Line } from "./patch";

export interface Comment extends LineComment {
  href: string;
  /** The line as it was when the comment was made. */
  code: string;
}

export type Spot = Pick<Comment, "href" | "line" | "old">;

export function spotOf(href: string, line: Line): Spot {
  return line.new === undefined ? { href, line: line.old, old: true } : { href, line: line.new };
}

export const spotKey = ({ href, line, old }: Spot) => `${href}:${old ? "-" : ""}${line}`;

// A fence longer than any run of backticks in the text keeps it code.
const fenceFor = (text: string, least: number) =>
  "`".repeat(Math.max(least, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length + 1)));

/** All of a review as one message, in Markdown. */
export function reviewMessage(summary: string, comments: Comment[]): string {
  const parts = comments.map(({ path, line, old, code, text }) => {
    const [inline, fence] = [fenceFor(path, 1), fenceFor(code, 3)];
    const quoted = code.trim() && `${fence}\n${code.trimEnd()}\n${fence}\n`;
    return `${inline} ${path}:${line} ${inline}${old ? " (a removed line)" : ""}\n${quoted}${text}`;
  });
  return [summary || "Comments on the changes:", ...parts].join("\n\n");
}
