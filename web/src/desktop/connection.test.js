import { expect, test, vi } from "vitest";
import { Connection } from "./connection";

vi.mock("../api/activity", () => ({}));

const baseUrl = "http://127.0.0.1:1";
const selected = (generation, id) => ({ generation, target: { id } });
const settled = () => new Promise((resolve) => setImmediate(resolve));

/** A connection that has selected "a", and whose later requests wait until the test answers them. */
async function connected() {
  const requests = [];
  vi.stubGlobal("fetch", (request) => new Promise((resolve) => requests.push({ request, resolve })));
  const host = {
    bootstrap: vi.fn(async () => ({ baseUrl, bearer: "first" })),
    subscribe: (tell) => (host.tell = tell),
  };
  async function answer(value, status = 200) {
    await settled();
    const { request, resolve } = requests.shift();
    resolve(Response.json(value, { status }));
    await settled();
    return request.headers.get("Authorization");
  }
  const connection = new Connection(host);
  await Promise.all([connection.reconcile(), answer(selected(1, "a"))]);
  return { connection, host, requests, answer, epoch: connection.selection.value.epoch };
}

test("a bearer counts only once the selection has been read with it", async () => {
  const { connection, host, answer, epoch } = await connected();
  host.tell({ type: "session", bootstrap: { baseUrl, bearer: "second" } });
  await settled();
  expect(connection.lease.bearer).toBe("first");
  expect(await answer(selected(1, "a"))).toBe("Bearer second");
  expect(connection.lease.bearer).toBe("second");
  expect(connection.selection.value.epoch).toBe(epoch);
});

test("a new session with another selection ends the epoch, which then sends nothing", async () => {
  const { connection, host, requests, answer, epoch } = await connected();
  host.tell({ type: "session", bootstrap: { baseUrl, bearer: "second" } });
  await answer({ generation: 0 });
  expect(connection.selection.value.target).toBeUndefined();
  expect((await epoch.transport.fetch(new Request(baseUrl))).status).toBe(409);
  expect(requests).toEqual([]);
});

test("an activation's answer comes before what the stream said meanwhile", async () => {
  const { connection, answer } = await connected();
  const seen = [];
  connection.selection.subscribe(({ target }) => seen.push(target.id));
  void connection.select((local) => local.POST("/api/internal/onboarding/activate"));
  void connection.hear(selected(1, "a"), connection.lease);
  void connection.hear(selected(3, "c"), connection.lease);
  void connection.hear(selected(4, "d"), { baseUrl, bearer: "an old one" });
  await answer(selected(2, "b"));
  expect(seen).toEqual(["b", "c"]);
});

test("refusals of the bearer share one reconciliation, and those of the login cause none", async () => {
  const { host, requests, answer, epoch } = await connected();
  host.bootstrap.mockClear().mockReturnValue(new Promise(() => {}));
  for (let i = 0; i < 3; i++) void epoch.transport.fetch(new Request(baseUrl));
  await answer({ code: "SIGN_IN_REQUIRED" }, 401);
  expect(host.bootstrap).not.toHaveBeenCalled();
  await answer({ code: "UI_SESSION_INVALID" }, 401);
  await answer({ code: "UI_SESSION_INVALID" }, 401);
  expect(host.bootstrap).toHaveBeenCalledOnce();
  expect(requests).toEqual([]);
});

test("another daemon's bearer goes nowhere", async () => {
  const { connection, host, requests } = await connected();
  host.tell({ type: "session", bootstrap: { baseUrl: "http://127.0.0.1:2", bearer: "second" } });
  await settled();
  expect([connection.lease.bearer, requests]).toEqual(["first", []]);
});
