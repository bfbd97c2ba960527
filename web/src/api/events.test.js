import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Events } from "./events";
import { Problem } from "./problem";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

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
