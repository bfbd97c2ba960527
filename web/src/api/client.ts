import createClient, { defaultPathSerializer, type Client } from "openapi-fetch";
import { origin } from "./activity";
import { Problem } from "./problem";
import type { paths } from "./schema";

/** How a host reaches its server. */
export interface Transport {
  /** What comes before "/api/…" in a request's URL. */
  readonly base: string;
  /** Sends a request with the host's credentials. */
  fetch(request: Request): Promise<Response>;
  /** The URL of a path for what the browser loads itself, such as an image or a download. */
  resource(path: string): string;
  /** Hears of new credentials, after which streams must reconnect. Returns how to stop. */
  onReplaced?(listener: () => void): () => void;
}

/** Sends a request, and throws a Problem unless it succeeds. */
export async function send(transport: Pick<Transport, "fetch">, request: Request): Promise<Response> {
  const response = await transport.fetch(request).catch((error: unknown) => {
    throw request.signal.aborted ? error : Problem.unanswered();
  });
  if (!response.ok) throw await Problem.of(response);
  return response;
}

type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface Api extends Pick<Client<paths>, Method> {
  /** For bodies that are not JSON. */
  raw(route: string, init?: RequestInit): Promise<Response>;
  resource(route: string): string;
}

/**
 * The server's API. A route that does not start with "/api/" is below the workspace.
 * A {path} parameter takes an href, which is encoded already. Refusals are thrown.
 */
export function createApi(transport: Transport, workspace = ""): Api {
  const resolve = (route: string) =>
    route.startsWith("/api/") ? route : `/api/v1/workspaces/${encodeURIComponent(workspace)}${route}`;
  function marked(request: Request) {
    if (!request.headers.has("AgentTeam-Origin")) request.headers.set("AgentTeam-Origin", origin());
    return send(transport, request);
  }
  const client = createClient<paths>({
    baseUrl: transport.base,
    fetch: marked,
    pathSerializer: (url, { path, ...params }) =>
      defaultPathSerializer(url, params).replace("{path}", () => (typeof path === "string" ? path : "")),
  });
  const request = client.request as (method: string, route: string, init?: object) => unknown;
  const method = <M extends Method>(name: M) =>
    ((route: string, init?: object) => request(name, resolve(route), init)) as Api[M];
  return {
    GET: method("GET"),
    POST: method("POST"),
    PUT: method("PUT"),
    PATCH: method("PATCH"),
    DELETE: method("DELETE"),
    raw: (route, init) => marked(new Request(transport.base + resolve(route), init)),
    resource: (route) => transport.resource(resolve(route)),
  };
}

/** The body of a call's answer. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** Reads at most about limit bytes of an answer, and stops the rest from being sent. */
export async function readUpTo(response: Response, limit: number): Promise<{ bytes: Uint8Array; whole: boolean }> {
  const reader = response.body?.getReader();
  const chunks: BlobPart[] = [];
  let size = 0;
  while (reader && size <= limit) {
    const { value } = await reader.read().catch(() => Promise.reject(Problem.unanswered()));
    if (!value) break;
    chunks.push(value);
    size += value.length;
  }
  await reader?.cancel();
  return { bytes: new Uint8Array(await new Blob(chunks).slice(0, limit).arrayBuffer()), whole: size <= limit };
}
