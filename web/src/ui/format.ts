const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "short" });
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const clocks = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const compactNumbers = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const day = (at: string) => dates.format(new Date(at));
export const clock = (at: string) => clocks.format(new Date(at));
export const moment = (at: string) => moments.format(new Date(at));
export const compact = (n: number) => compactNumbers.format(n);

/** "5 min. ago" or "in 2 hr.", and the date from a week on. */
export function ago(at: string): string {
  const minutes = (Date.parse(at) - Date.now()) / 60_000;
  const distance = Math.abs(minutes);
  if (distance < 1) return minutes > 0.1 ? "in a moment" : "just now";
  if (distance < 60) return relative.format(Math.trunc(minutes), "minute");
  if (distance < 24 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return distance < 7 * 24 * 60 ? relative.format(Math.trunc(minutes / (24 * 60)), "day") : day(at);
}

export function bytes(size: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), units.length - 1);
  const value = size / 1024 ** power;
  return `${value.toFixed(power > 0 && value < 10 ? 1 : 0)} ${units[power]}`;
}

export function count(n: number, one: string, many = one + "s"): string {
  return `${n.toLocaleString("en")} ${n === 1 ? one : many}`;
}

// The two joiners and the emoji selectors stay, as ordinary writing needs them.
const unseen = /[^\P{Cc}\t\n]|[\u2028\u2029]|(?!\u200c|\u200d|\ufe0e|\ufe0f)\p{Default_Ignorable_Code_Point}/gu;

/** Shows the characters that could hide or reorder part of a command or a name. */
export function visible(text: string): string {
  return text.replace(unseen, (hidden) => {
    const code = (hidden.codePointAt(0) ?? 0).toString(16).padStart(4, "0");
    return code.length > 4 ? `\\u{${code}}` : `\\u${code}`;
  });
}

/** Changes only the space between the tokens. Parsing would round large numbers, and drop a key that comes twice. */
export function prettyJSON(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text; // It was cut short.
  }
  let depth = 0;
  // A limit on the indentation keeps the result in proportion.
  const line = (step: number) => `\n${"  ".repeat(Math.min((depth += step), 20))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    if (token === ",") return token + line(0);
    return token === ":" ? ": " : token.trim();
  });
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(Math.round(milliseconds / 1000), 1);
  if (seconds < 60) return `${seconds} s`;
  return seconds < 3600
    ? `${Math.floor(seconds / 60)} min ${seconds % 60} s`
    : `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}
