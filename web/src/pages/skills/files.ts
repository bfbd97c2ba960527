import type { SkillFile } from "../../api/schema";

export const mainFile = "SKILL.md";

export const bytesOf = ({ content }: SkillFile) => Uint8Array.from(atob(content), (byte) => byte.charCodeAt(0));

export async function skillFile(path: string, content: Blob): Promise<SkillFile> {
  const text = Array.from(new Uint8Array(await content.arrayBuffer()), (byte) => String.fromCharCode(byte)).join("");
  // A browser is not told a file's mode.
  return { path, content: btoa(text), executable: text.startsWith("#!") };
}

/** The files of a folder that the person picked, and its name. Hidden ones, such as .git and .env, stay behind. */
export async function pickedFolder(picked: File[]): Promise<{ name: string; files: SkillFile[] }> {
  const named = picked.map((file) => ({ file, segments: file.webkitRelativePath.split("/") }));
  const wanted = named.filter(({ segments }) => !segments.slice(1).some((segment) => segment.startsWith(".")));
  return {
    name: named[0]?.segments[0] ?? "",
    files: await Promise.all(wanted.map(({ file, segments }) => skillFile(segments.slice(1).join("/"), file))),
  };
}
