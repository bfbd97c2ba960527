import { execFile, spawn } from "node:child_process";
import { homedir } from "node:os";
import { resolve } from "node:path";

export interface Process {
  pid: number;
  start: string;
}

export interface Identity {
  instance: string;
  url: string;
  process: Process;
  owner: { kind: "cli" | "service" | "electron"; process: Process };
}

export interface Running extends Identity {
  running: true;
  orphaned?: boolean;
  keep_running?: boolean;
  turns: number;
}

export type Status = (Running | { running: false }) & {
  profile_problem?: string;
  servers: { name: string; url: string }[];
};

/** How a daemon that was started here has ended. */
export interface Ending {
  /** Another daemon has the home, so this one never ran. */
  yielded: boolean;
  reason: string;
}

const exitRunning = 3;

const sentence = (printed: string) => printed.trim().replace(/^agentteam: /, "");

/** The `agentteam` binary, which knows processes, the profile and servers so that the host need not. */
export class Cli {
  readonly home = resolve((process.env.AGENTTEAM_HOME?.trim() || "~/.agentteam").replace(/^~(?=$|[/\\])/, homedir));
  // A daemon that outlives the app must not hold the app's directory open.
  readonly #options = { cwd: homedir(), env: { ...process.env, AGENTTEAM_HOME: this.home }, windowsHide: true };

  constructor(private readonly binary: string) {}

  #run(args: string[]): Promise<{ output: string; failure?: Error }> {
    return new Promise((done) => {
      execFile(this.binary, args, this.#options, (error, output, complaint) => {
        // The error's own message repeats the arguments, which may hold a join string.
        const reason = sentence(complaint) || `${this.binary} failed with ${error?.code ?? error?.signal}.`;
        done({ output, failure: error ? new Error(reason) : undefined });
      });
    });
  }

  async run(...args: string[]): Promise<string> {
    const { output, failure } = await this.#run(args);
    if (failure) throw failure;
    return output.trim();
  }

  /** Fails beside a daemon that does not answer, or that has another version of the control plane. */
  async status(): Promise<Status> {
    const { output, failure } = await this.#run(["status", "--json"]);
    if (failure && !output) throw failure;
    return JSON.parse(output) as Status;
  }

  /** Starts a daemon that this process owns, and that survives it. */
  startDaemon(): Promise<Ending> {
    const child = spawn(this.binary, ["daemon", "--owner", "electron"], {
      ...this.#options,
      detached: true,
      stdio: ["ignore", "ignore", "pipe"],
    });
    let printed = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => (printed = (printed + text).slice(0, 2000)));
    return new Promise((done) => {
      child.on("error", (error) => done({ yielded: false, reason: error.message }));
      child.on("close", (code, signal) =>
        done({ yielded: code === exitRunning, reason: sentence(printed) || `it ended with ${code ?? signal}` }),
      );
    });
  }
}
