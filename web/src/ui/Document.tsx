import { Code } from "./Code";
import { languageOf } from "./highlight";
import { Markdown } from "./Markdown";

/** The text of a file, or nothing if it is binary, as git judges that. */
export function textOf(bytes: Uint8Array): string | undefined {
  return bytes.subarray(0, 8000).includes(0) ? undefined : new TextDecoder().decode(bytes);
}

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
