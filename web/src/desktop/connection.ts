import createClient, { type Client } from "openapi-fetch";
import { body, send, type Transport } from "../api/client";
import { Problem } from "../api/problem";
import { Emitter, Store } from "../ui/store";
import type { Bootstrap, Host } from "./host";
import type { ActiveServer, paths } from "./schema";

export type Local = Client<paths>;

/** The time during which one target is selected. */
export interface Epoch {
  readonly number: number;
  readonly transport: Transport;
}

export interface Selection extends ActiveServer {
  epoch: Epoch;
}

/** The window's lease on the daemon, and what it has selected there. */
export class Connection {
  /** Undefined until the first lease has been committed. */
  readonly selection = new Store<Selection | undefined>(undefined);
  /** Why the last reconciliation failed. */
  readonly trouble = new Store<Error | undefined>(undefined);
  /** Tells of new credentials. */
  readonly replaced = new Emitter();
  /** Tells of a new epoch, just before it begins. */
  readonly switching = new Emitter();

  #lease: Bootstrap = { baseUrl: "", bearer: "" };
  #queue: Promise<unknown> = Promise.resolve();
  #reconciling: Promise<void> | undefined;

  constructor(private readonly host: Pick<Host, "bootstrap" | "subscribe">) {
    host.subscribe((event) => {
      if (event.type === "session") void this.#adopt(event.bootstrap).catch(this.#fail);
      else if (event.type === "unavailable") this.#fail(new Error(event.detail));
    });
  }

  get lease(): Bootstrap {
    return this.#lease;
  }

  /** The daemon's own API. */
  get local(): Local {
    return this.#localWith(this.#lease);
  }

  /** Asks the host for a good lease. All who call meanwhile share the one attempt. */
  readonly reconcile = (): Promise<void> =>
    (this.#reconciling ??= this.host
      .bootstrap()
      .then((lease) => this.#adopt(lease))
      .catch(this.#fail)
      .finally(() => (this.#reconciling = undefined)));

  /** Takes note that a lease does not work. After a failure the host does the retrying, with its backoff. */
  refused(lease: Bootstrap): void {
    if (lease === this.#lease && !this.trouble.value) void this.reconcile();
  }

  /** Makes a call that answers with the selection. Whatever else is heard meanwhile waits for that answer. */
  select(call: (local: Local) => Promise<{ data?: ActiveServer }>): Promise<void> {
    return this.#inTurn(async () => this.#commit(await body(call(this.local))));
  }

  /** Takes what the selection stream said under a lease, unless something newer is known. */
  hear(active: ActiveServer, lease: Bootstrap): Promise<void> {
    return this.#inTurn(() => {
      if (lease === this.#lease && active.generation >= (this.selection.value?.generation ?? 0)) this.#commit(active);
    });
  }

  /** Follows a sign-in, which may have renewed the selected server's login or taken its place. */
  async signedIn(): Promise<void> {
    await this.select((local) => local.GET("/api/internal/servers/active"));
    this.replaced.emit();
  }

  /** Forgets a server's login, which also ends the window's session. */
  signOut(serverUrl: string): Promise<void> {
    // In one turn, or the stream would bring up the next page while the window has no session for it.
    return this.#inTurn(async () => {
      await this.local.POST("/api/internal/onboarding/logout", { body: { server_url: serverUrl } });
      await this.host
        .bootstrap()
        .then((lease) => this.#take(lease))
        .catch(this.#fail);
    });
  }

  readonly #fail = (error: Error) => this.trouble.set(error);

  #inTurn(work: () => void | Promise<void>): Promise<void> {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #adopt(lease: Bootstrap): Promise<void> {
    return this.#inTurn(() => this.#take(lease));
  }

  async #take(lease: Bootstrap) {
    const old = this.#lease;
    // For another daemon the host loads the page again, under a policy that admits it.
    if (old.baseUrl && old.baseUrl !== lease.baseUrl) return;
    if (lease.bearer === old.bearer && !this.trouble.value) return;
    const active = await body(this.#localWith(lease).GET("/api/internal/servers/active"));
    this.#lease = lease;
    this.#commit(active);
    this.trouble.set(undefined);
    this.replaced.emit();
  }

  #commit(active: ActiveServer) {
    const old = this.selection.value;
    if (old && old.target?.id === active.target?.id) return this.selection.set({ ...active, epoch: old.epoch });
    if (old) this.switching.emit();
    this.selection.set({ ...active, epoch: this.#epoch((old?.epoch.number ?? 0) + 1) });
  }

  #epoch(number: number): Epoch {
    const base = this.#lease.baseUrl;
    const over = { code: "ACTIVE_SERVER_CHANGED", detail: "Another workspace is open now, so this was not sent." };
    return {
      number,
      transport: {
        base,
        // The gateway would pass a late request of this epoch to the next one's server.
        fetch: async (request) =>
          this.selection.value?.epoch.number === number
            ? this.#fetch(request, this.#lease)
            : Response.json(over, { status: 409 }),
        resource: (path) => withBearer(base + path, this.#lease.bearer),
        onReplaced: this.replaced.subscribe,
      },
    };
  }

  #localWith(lease: Bootstrap): Local {
    const transport = { fetch: (request: Request) => this.#fetch(request, lease) };
    return createClient<paths>({ baseUrl: lease.baseUrl, fetch: (request) => send(transport, request) });
  }

  // A refused request is never sent again from here: only its caller knows whether that is safe.
  async #fetch(request: Request, lease: Bootstrap): Promise<Response> {
    request.headers.set("Authorization", `Bearer ${lease.bearer}`);
    const response = await fetch(request);
    if (response.status !== 401 || (await Problem.of(response.clone())).code !== "UI_SESSION_INVALID") return response;
    this.refused(lease);
    const detail = "The window had to renew its session, so this was not done. Try again.";
    return Response.json({ code: "UI_SESSION_INVALID", detail }, { status: 401 });
  }
}

/** For what cannot send a header. It takes the place of any bearer that the URL has. */
export function withBearer(address: string, bearer: string): string {
  const url = new URL(address);
  url.searchParams.set("accessToken", bearer);
  return url.href;
}
