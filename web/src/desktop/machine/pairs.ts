export const linesOf = (text: string) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Reads lines such as NAME=value. An error gives only the line's number, since its text may be a secret. */
export function parsePairs(text: string, separator: "=" | ":"): Record<string, string> {
  const pair = new RegExp(`^(?:export\\s+)?([^\\s=:]+)\\s*${separator}\\s*(?:"(.*)"|'(.*)'|(.*))$`);
  return Object.fromEntries(
    text.split("\n").flatMap((line, i) => {
      if (/^\s*(#|$)/.test(line)) return [];
      const [, name, ...value] = pair.exec(line.trim()) ?? [];
      if (!name) throw new Error(`Line ${i + 1} is not of the form NAME${separator}value.`);
      return [[name, value.join("")]];
    }),
  );
}
