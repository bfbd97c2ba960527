// The first that matches wins: each browser also claims to be those after it.
const browsers = [
  ["Edg", "Edge"],
  ["Firefox", "Firefox"],
  ["Chrome", "Chrome"],
  ["Safari", "Safari"],
];
const systems = [
  ["iPhone", "iPhone"],
  ["iPad", "iPad"],
  ["Android", "Android"],
  ["Windows", "Windows"],
  ["Macintosh", "macOS"],
  ["Linux", "Linux"],
];

/** Shortens the name of a login that is a browser's own description of itself. */
export function describeDevice(device: string): string {
  const [browser, system] = [browsers, systems].map((known) => known.find(([sign = ""]) => device.includes(sign))?.[1]);
  return device.startsWith("Mozilla/") && browser && system ? `${browser} on ${system}` : device || "Unknown device";
}
