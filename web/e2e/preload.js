// Stands in for the Electron host: the real renderer, policy and UI sessions, but a loopback origin and a plain browser.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { vi } from "vitest";
import { Catalog } from "../electron/renderer.ts";
import { root, writeFiles } from "./world.js";

export class Host {
  /** While it is set, reconciling fails with this sentence. */
  trouble;
  /** The directory that the person picks when asked for one. */
  picked;
  updates = 0;

  static async start(computer, page) {
    const host = Object.assign(new Host(), { page });
    const catalog = new Catalog(join(root, "web/build/renderer"));
    host.server = createServer(async (request, response) => {
      const answer = await catalog.answer(request.url.split("?")[0], host.receipt.url);
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.bytes());
    });
    await once(host.server.listen(0, "127.0.0.1"), "listening");
    host.url = `http://127.0.0.1:${host.server.address().port}`;

    const home = join(computer.home, ".agentteam");
    writeFiles(home, { "profile.yaml": `servers: []\ndesktop:\n  dev_origins: ["${host.url}"]\n` });
    computer.start("daemon");
    const receipt = () => (host.receipt = JSON.parse(readFileSync(join(home, "daemon.json"), "utf8")));
    await vi.waitFor(receipt, { timeout: 60_000 });

    const calls = {
      bootstrap: () => (host.trouble ? Promise.reject(new Error(host.trouble)) : host.reconcile()),
      openSignIn: (url) => fetch(url).then((page) => page.body.cancel()),
      async shareFolder({ server, write }) {
        await computer.cli("share", host.picked, "--server", server, ...(write ? ["--write"] : []));
        return host.picked.split("/").at(-1);
      },
      update() {
        host.updates++;
      },
    };
    await page.exposeFunction("callHost", (name, input) => calls[name](input));
    await page.addInitScript((names) => {
      const listeners = new Set();
      window.tell = (event) => listeners.forEach((listener) => listener(event));
      window.agentteamHost = {
        ...Object.fromEntries(names.map((name) => [name, (input) => window.callHost(name, input)])),
        subscribe: (listener) => listeners.add(listener) && (() => listeners.delete(listener)),
      };
    }, Object.keys(calls));
    return host;
  }

  async control(action) {
    const { url, capability, instance, process, owner } = this.receipt;
    const response = await fetch(`${url}/api/internal/control/v2/ui-sessions/${action}`, {
      method: "POST",
      headers: { "AgentTeam-Control": capability, "AgentTeam-Instance": instance },
      body: JSON.stringify({ process, owner, session: this.session }),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }

  async lease(action) {
    ({ session: this.session, bearer: this.bearer } = await this.control(action));
    return { baseUrl: this.receipt.url, bearer: this.bearer };
  }

  /** Callers share one attempt, as in the real host. Two at once would each replace an ended session with their own. */
  reconcile() {
    return (this.reconciling ??= this.lease("reconcile").finally(() => (this.reconciling = undefined)));
  }

  tell(event) {
    return this.page.evaluate((told) => window.tell(told), event);
  }

  /** Does what the host does when a lease nears its end. */
  async rotate() {
    await this.tell({ type: "session", bootstrap: await this.lease("renew") });
  }
}
