import fc from "fast-check";
import { expect, test } from "vitest";
import { stepsOf } from "./steps";
import { Timeline } from "./timeline";

const message = (seq, more) => ({ id: `m${seq}`, conversation: "c", seq, text: `text ${seq}`, ...more });
const turn = (status) => ({ id: "t", conversation: "c", message: "m1", status });
const shown = (timeline) =>
  timeline.entries().map((entry) => [entry.message.text, ...entry.turns.map((each) => each.status)]);

test("pages and events give the same result in whatever order they arrive", () => {
  const arrivals = [
    (timeline) => timeline.add({ messages: [message(1, { turns: [turn("waiting")] })], cursor: 1 }),
    (timeline) => timeline.add({ messages: [message(1, { turns: [turn("running")] }), message(2)], cursor: 4 }),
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
    expect(timeline.entries()[0].message.replies).toBe(1);
  });
  fc.assert(property, { seed: 1 });
});

test("a message from beyond what is loaded does not join it", () => {
  const timeline = Object.assign(new Timeline("c"), { older: true, newer: true });
  timeline.add({ messages: [message(50)], cursor: 1 });
  for (const seq of [3, 90]) timeline.apply({ cursor: 2, message: message(seq) });
  expect(shown(timeline)).toEqual([["text 50"]]);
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
  for (const cursor of [3, 4, 0, 1, 2, 3]) timeline.addOutput({ turn: "t", cursor, event: events[cursor] });
  expect(stepsOf(timeline.outputOf("t"))).toMatchObject([
    { text: "Looking." },
    { tool: { name: "Read", output: "content" }, done: true },
    { tool: { name: "Bash" }, done: false },
  ]);
});
