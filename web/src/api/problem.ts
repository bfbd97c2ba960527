/** A refusal by the server, or with status 0, a request that got no answer. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
  ) {
    super(detail);
  }

  static async of(response: Response): Promise<Problem> {
    const body = (await response.json().catch(() => ({}))) as { code?: string; detail?: string };
    // An error without a code comes from something in between, such as a reverse proxy.
    const code = body.code ?? (response.status >= 502 ? "REMOTE_UNREACHABLE" : "UNKNOWN");
    return new Problem(response.status, code, body.detail ?? `The server answered with status ${response.status}.`);
  }

  static unanswered(): Problem {
    return new Problem(0, "REMOTE_UNREACHABLE", "The server cannot be reached. Check your connection.");
  }

  /** The server itself is away, so the same request may work later. */
  get unreachable(): boolean {
    return ["REMOTE_UNREACHABLE", "SHUTTING_DOWN", "DATABASE_UNAVAILABLE"].includes(this.code);
  }
}

export function hasCode(error: unknown, code: string): error is Problem {
  return error instanceof Problem && error.code === code;
}
