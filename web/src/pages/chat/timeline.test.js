import fc from "fast-check";
import { expect, test } from "vitest";
import { Timeline } from "./timeline";

const message = (seq, more) => ({ id: `m${seq}`, conversation: "c", seq, text: `text ${seq}`, ...more });
const turn = (status) => ({ id: "t", conversation: "c", message: "m1", status });
const shown = (timeline) =>
  timeline.entries().map((entry) => [entry.message.text, ...entry.turns.map((each) => each.status)]);

test("pages and events give the same result in whatever order they arrive", () => {
  const arrivals = [
    (timeline) => timeline.addPage({}, { messages: [message(1, { turns: [turn("waiting")] })], cursor: 1 }),
    (timeline) => timeline.addPage({}, { messages: [message(1, { turns: [turn("running")] }), message(2)], cursor: 4 }),
    (timeline) => timeline.apply({ cursor: 3, turn: turn("running") }),
    (timeline) => timeline.apply({ cursor: 5, message: message(2, { text: "" }) }),
    (timeline) => timeline.apply({ cursor: 6, message: message(3, { turn: "t" }) }),
    (timeline) => timeline.apply({ cursor: 7, turn: turn("completed") }),
    (timeline) => timeline.apply({ cursor: 8, message: message(4, { thread: "m1" }) }),
    (timeline) => timeline.apply({ cursor: 9, message: message(9, { conversation: "other" }) }),
  ];
  const property = fc.property(fc.shuffledSubarray(arrivals, { minLength: arrivals.length }), (order) => {
    const timeline = new Timeline("c");
    for (const arrive of order) arrive(timeline);
    expect(shown(timeline)).toEqual([["text 1"], [""], ["text 3", "completed"]]);
    expect(timeline.entries()[0].replies).toBe(1);
    expect([3, 4].map((read) => timeline.threadsAfter(read).length)).toEqual([1, 0]);
  });
  fc.assert(property, { seed: 1 });
});

test("news leaves the entries that it does not touch as they are", () => {
  const timeline = new Timeline("c");
  const failed = { ...turn("failed"), id: "f", message: "m4" };
  const messages = [
    message(1, { turns: [turn("completed")] }),
    message(2),
    message(3),
    message(4, { turns: [failed] }),
  ];
  timeline.addPage({}, { messages, cursor: 1 });
  const before = timeline.entries();
  timeline.apply({ cursor: 2, message: message(5, { thread: "m3" }) });
  expect(timeline.entries().map((entry, i) => entry === before[i])).toEqual([true, true, false, false]);
});

test("only its author may withdraw a message, until any of its turns has begun", () => {
  const timeline = new Timeline("c");
  timeline.addPage({}, { messages: [message(1, { author: { id: "me" }, turns: [turn("queued")] })], cursor: 1 });
  expect(["me", "other"].map((person) => timeline.mayWithdraw("m1", person))).toEqual([true, false]);
  timeline.apply({ cursor: 2, turn: { ...turn("running"), id: "second", started: "2027-01-01T00:00:00Z" } });
  expect(timeline.mayWithdraw("m1", "me")).toBe(false);
});

test("what is shown has no hole, and its ends say what is missing, whichever pages and events arrive", () => {
  const size = 3;
  const step = fc.oneof(
    fc.constantFrom("newest", "older", "newer"),
    fc.record({ withdrawn: fc.nat() }),
    fc.record({ written: fc.integer({ min: 1, max: 5 }), heard: fc.boolean() }),
  );
  const property = fc.property(fc.option(fc.nat(19), { nil: undefined }), fc.array(step), (start, steps) => {
    const timeline = new Timeline("c");
    const all = Array.from({ length: 20 }, (_, i) => message(i + 1));
    function load(span) {
      const found = all.filter(({ seq }) => seq > (span.after ?? 0) && seq < (span.before ?? Infinity));
      const messages = span.after === undefined ? found.slice(-size) : found.slice(0, size);
      timeline.addPage(span, { messages, more: found.length > size, cursor: 1 });
    }
    // An event may come before the first page.
    timeline.apply({ cursor: 1, message: all[1] });
    load({ after: start });
    for (const next of steps) {
      if (next.withdrawn !== undefined) timeline.apply({ cursor: 1, message: all[next.withdrawn % all.length] });
      for (let i = 0; i < (next.written ?? 0); i++) {
        all.push(message(all.length + 1));
        if (next.heard) timeline.apply({ cursor: 1, message: all.at(-1) });
      }
      // A stream that lost its cursor begins anew, and the newest page is read.
      if (next === "newest" || (next.heard === false && !timeline.newer)) load({});
      else if (typeof next === "string" && timeline[next]) load(timeline[next]);
      const expected = all.slice((timeline.older?.before ?? 1) - 1, timeline.newer?.after);
      expect(timeline.entries().map((entry) => entry.message.seq)).toEqual(expected.map(({ seq }) => seq));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("only an agent's last turn on a message can be sent again", () => {
  const attempt = (id, agent, second) => ({
    ...turn("failed"),
    id,
    agent: { id: agent },
    created: `2030-01-01T00:00:0${second}Z`,
  });
  const turns = [attempt("t1", "a", 1), attempt("t2", "b", 1), attempt("t3", "a", 2)];
  const timeline = new Timeline("c");
  timeline.addPage({}, { messages: [message(1, { turns })], cursor: 1 });
  expect(turns.map((each) => timeline.isRetried(each))).toEqual([true, false, false]);
});

test("output that comes twice and out of order makes each step once", () => {
  const events = [
    { kind: "text", text: "Look" },
    { kind: "text", text: "ing." },
    { kind: "tool_call", tool: { id: "1", name: "Read" } },
    { kind: "tool_call", tool: { id: "2", name: "Bash" } },
    { kind: "tool_result", tool: { id: "1", output: "content" } },
  ];
  const timeline = new Timeline("c");
  for (const cursor of [2, 0, 1, 2, 3, 4, 3]) {
    timeline.addOutput({ turn: "t", cursor, event: events[cursor] });
    timeline.stepsOf("t");
  }
  expect(timeline.stepsOf("t")).toMatchObject([
    { text: "Looking." },
    { tool: { name: "Read", output: "content" }, done: true },
    { tool: { name: "Bash" }, done: false },
  ]);
});
