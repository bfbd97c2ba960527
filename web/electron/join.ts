// agentteam://join#JOIN_STRING, which any web page can make the system open.
import type { Cli } from "./cli";
import type { MainWindow } from "./window";

const joinPrefix = "atjoin_";

/** The join string is made anew from what is shown, so that no other parser can find another server in it. */
function readLink(link: string): { server: string; pin: string; join: string } {
  try {
    const fragment = /^agentteam:\/\/join\/?#(.+)$/i.exec(link)?.[1] ?? "";
    const encoded = decodeURIComponent(fragment).trim();
    const fields = Buffer.from(encoded.slice(joinPrefix.length), "base64url").toString();
    const { u, p, t } = JSON.parse(fields) as { u: string; p: string; t: string };
    const url = new URL(u);
    const server = url.origin + url.pathname.replace(/\/$/, "");
    if (encoded.startsWith(joinPrefix) && /^https?:/.test(server) && /^sha256\/\/[\w+/]{43}=$/.test(p) && t) {
      const join = joinPrefix + Buffer.from(JSON.stringify({ u: server, p, t })).toString("base64url");
      return { server, pin: p, join };
    }
  } catch {
    // A parser's message would quote the secret.
  }
  throw new Error("This is not a whole link for adding a computer. Get a new one from the server's Machines page.");
}

/** Returns what opens a link. One that comes while another is open is dropped, so a page cannot pile up questions. */
export function linkOpener(window: MainWindow, cli: Cli): (link: string) => Promise<void> {
  let busy = false;
  return async (link) => {
    if (busy) return;
    busy = true;
    try {
      const { server, pin, join } = readLink(link);
      const choice = await window.ask({
        message: `Add this computer to ${server}?`,
        detail: [
          "It will belong to whoever made this link. Go on only if that was you, just now.",
          "Whoever controls the server can read the folders that you share with it. With agents, they can also run " +
            "any program on this computer as you.",
          `The server's pin is ${pin}`,
        ].join("\n\n"),
        buttons: ["Cancel", "Add Without Agents", "Add With Agents"],
      });
      if (choice === 0) return;
      const detail = await cli.run("join", `--no-agents=${choice !== 2}`, join);
      await window.tell("info", "This computer was added.", detail);
    } catch (error) {
      await window.tell("error", "This computer was not added.", (error as Error).message);
    } finally {
      busy = false;
    }
  };
}
