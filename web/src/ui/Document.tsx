import { Code } from "./Code";
import { languageOf } from "./highlight";
import { Markdown } from "./Markdown";

/** The text of a file, or nothing if it is binary, as git judges that. */
export function textOf(bytes: Uint8Array): string | undefined {
  return bytes.subarray(0, 8000).includes(0) ? undefined : new TextDecoder().decode(bytes);
}

/** Bytes that are not UTF-8 were read as U+FFFD, and saving the text would destroy them. */
export const isEditable = (text?: string): text is string => text !== undefined && !text.includes("\ufffd");

/** A text area knows only LF, so this gives an edited file its own line endings back. */
export const asSaved = (edited: string, original = "") =>
  original.includes("\r\n") ? edited.replace(/\r?\n/g, "\r\n") : edited;

/** A small file, whole. */
export function Document({ path, text }: { path: string; text: string }) {
  const language = languageOf(path);
  return language === "md" ? (
    <div class="card padded">
      <Markdown text={text} />
    </div>
  ) : (
    <Code text={text} language={language} />
  );
}
