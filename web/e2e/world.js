// A real server, machines with the real Claude Code, and a scripted model, all on loopback.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

export const root = join(import.meta.dirname, "../..");
export const binary = join(root, "bin/agentteam");
export const password = "a long enough password";

export function writeFiles(directory, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), content);
  }
}

/** A child process, with all that it has printed. */
class Program {
  lines = [];

  constructor(command, args, env) {
    this.child = spawn(command, args, { env });
    this.ended = once(this.child, "exit");
    for (const input of [this.child.stdout, this.child.stderr])
      createInterface({ input }).on("line", (line) => this.lines.push(line));
  }

  async prints(pattern) {
    for (;;) {
      const match = pattern.exec(this.lines.join("\n"));
      if (match) return match;
      if (this.child.exitCode !== null)
        throw new Error(`It ended without printing ${pattern}:\n${this.lines.join("\n")}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  }

  async stop() {
    this.child.kill();
    await this.ended;
  }
}

export class World {
  directory = mkdtempSync(join(tmpdir(), "agentteam-web-"));
  #programs = [];

  static async start(script = {}) {
    const world = new World();
    world.runtimes = execFileSync(join(root, "e2e/runtimes.sh"), { encoding: "utf8" }).trim();
    const model = world.run(join(root, "bin/model"), [], {});
    model.child.stdin.write(JSON.stringify(script));
    [world.modelUrl] = await model.prints(/http:\S+/);
    return world;
  }

  run(command, args, env) {
    const program = new Program(command, args, env);
    this.#programs.push(program);
    return program;
  }

  /** Starts the server; the second time, at the same addresses. */
  async startServer(...flags) {
    const [listen, local] = [this.tlsUrl, this.url].map((url) => (url ? new URL(url).host : "127.0.0.1:0"));
    this.server = this.run(
      binary,
      ["server", "--data", join(this.directory, "server"), "--listen", listen, "--local-listen", local, ...flags],
      { PATH: process.env.PATH },
    );
    [[this.tlsUrl], [this.url]] = await Promise.all([
      this.server.prints(/https:\/\/[\d.:]+/),
      this.server.prints(/http:\/\/[\d.:]+/),
    ]);
  }

  /** The link of the first start, as the plain listener serves it. */
  async setUpLink() {
    return this.url + (await this.server.prints(/\/signin#[\w.-]+/))[0];
  }

  /** Starts a server that page is signed in to as "owner", and a machine "laptop" that shares "greeter". Returns that folder's path. */
  async startWithMachine(page, files, ...flags) {
    await this.startServer(...flags);
    const post = async (route, data) =>
      (await page.request.post(`${this.url}/api/v1${route}`, { data, failOnStatusCode: true })).json();
    await post("/auth/link", {
      browser: true,
      name: "owner",
      password,
      secret: new URL(await this.setUpLink()).hash.slice(1),
    });
    const laptop = this.computer("laptop");
    const project = laptop.repository("greeter", files);
    await laptop.cli("join", (await post("/workspaces/default/machine-invites", {})).join, "--name", "laptop");
    await laptop.cli("share", project, "--write");
    await laptop.start("daemon").prints(/connected/);
    return project;
  }

  /** A computer with a home of its own, whose runtimes find no login and reach only the scripted model. */
  computer(name) {
    const home = join(this.directory, name);
    mkdirSync(home);
    const env = {
      HOME: home,
      PATH: `${this.runtimes}:/usr/bin:/bin`,
      SHELL: "/bin/sh",
      DBUS_SYSTEM_BUS_ADDRESS: `unix:path=${home}/no-bus`,
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${home}/no-bus`,
      ANTHROPIC_BASE_URL: this.modelUrl,
      ANTHROPIC_API_KEY: "sk-made-up-for-tests",
      ANTHROPIC_MODEL: "scripted",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
    };
    return {
      home,
      env,
      cli: async (...args) => (await promisify(execFile)(binary, args, { env })).stdout.trim(),
      start: (...args) => this.run(binary, args, env),
      /** Makes a git repository with one commit, and returns its path. */
      repository(folder, files) {
        const cwd = join(home, folder);
        writeFiles(cwd, files);
        for (const args of [
          ["init", "-qb", "main"],
          ["add", "."],
          ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Start"],
        ]) {
          execFileSync("git", args, { cwd, env });
        }
        return cwd;
      },
    };
  }

  async stop() {
    for (const program of this.#programs.toReversed()) await program.stop();
    rmSync(this.directory, { recursive: true, force: true });
  }
}
