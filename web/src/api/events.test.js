import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Events, oneHiddenTab } from "./events";
import { Problem } from "./problem";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

test("a stream that falls silent is opened again from its cursor, and a failure shows until then", async () => {
  const routes = [];
  const open = (text) =>
    new Response(new ReadableStream({ start: (stream) => stream.enqueue(new TextEncoder().encode(text)) }));
  const answers = [
    async () => open('data: {"type":"ready"}\n\ndata: {"type":"turn","cursor":7}\n\ndata: {"type":"output"}\n\n'),
    () => Promise.reject(Problem.unanswered()),
    async () => open(""),
  ];
  const events = new Events({ raw: (route) => answers[routes.push(route) - 1]() });
  const [heard, failures] = [[], []];
  events.subscribe(({ type }) => heard.push(type));
  events.failure.subscribe((failure) => failures.push(failure?.code));
  const life = new AbortController();
  void events.follow(life.signal);

  await vi.advanceTimersByTimeAsync(39_000);
  expect([routes, heard]).toEqual([["/events"], ["ready", "turn", "output"]]);
  await vi.advanceTimersByTimeAsync(3000);
  life.abort();
  expect(routes).toEqual(["/events", "/events?after=7", "/events?after=7"]);
  expect(failures).toEqual(["REMOTE_UNREACHABLE", undefined]);
});

/** A server that never answers, and the requests that are open there. */
function silentServer() {
  const open = new Set();
  const raw = (_, { signal }) =>
    new Promise((__, reject) => {
      open.add(signal);
      signal.addEventListener("abort", () => (open.delete(signal), reject(signal.reason)));
    });
  return { open, raw };
}

test("a server that takes the connection and says nothing counts as away", async () => {
  const [events, life] = [new Events(silentServer()), new AbortController()];
  void events.follow(life.signal);
  await vi.advanceTimersByTimeAsync(16_000);
  life.abort();
  expect(events.failure.value?.code).toBe("REMOTE_UNREACHABLE");
});

test("hidden tabs hold one connection among them, and one that is shown connects at once", async () => {
  let held = Promise.resolve();
  function request(_, { signal }, work) {
    const turn = held.then(() => signal.aborted || work());
    held = turn.catch(() => {});
    return Promise.race([turn, new Promise((__, reject) => signal.addEventListener("abort", reject))]);
  }
  vi.stubGlobal("navigator", { locks: { request } });
  vi.stubGlobal("document", { hidden: true });
  const [server, life] = [silentServer(), new AbortController()];
  const tabs = Array.from({ length: 7 }, () => new Events(server, oneHiddenTab));
  for (const tab of tabs) void tab.follow(life.signal);
  await vi.advanceTimersByTimeAsync(1000);
  expect(server.open.size).toBe(1);
  document.hidden = false;
  tabs[6].reconnect();
  await vi.advanceTimersByTimeAsync(1);
  expect([server.open.size, tabs[6].failure.value]).toEqual([2, undefined]);
  life.abort();
});
