import type { Output, ToolCall } from "../../api/schema";

interface Base {
  /** The cursor of its first event. */
  cursor: number;
  time: string;
  /** The cursors of those of its events that came shortened. */
  cut: number[];
}

export type Step = Base &
  (
    | { kind: "text" | "thinking" | "notice" | "request" | "end"; text: string }
    | { kind: "tool"; tool: ToolCall; done: boolean }
  );

/** Joins the pieces of each text, and each tool call with its result. It takes output in order. */
export class Steps {
  readonly list: Step[] = [];
  readonly #calls = new Map<string, Step & { kind: "tool" }>();
  #lastTurn = "";

  constructor(outputs: Iterable<Output> = []) {
    for (const output of outputs) this.add(output);
  }

  add({ cursor, time, turn, cut, event }: Output): void {
    const [steps, calls] = [this.list, this.#calls];
    const base = { cursor, time, cut: cut ? [cursor] : [] };
    const { kind, text = "", tool, request, end } = event;
    const previous = turn === this.#lastTurn ? steps.at(-1) : undefined;
    const call = tool && calls.get(turn + tool.id);
    this.#lastTurn = turn;
    if ((kind === "text" || kind === "thinking") && previous?.kind === kind) {
      previous.text += text;
    } else if (kind === "text" || kind === "thinking" || kind === "notice") {
      steps.push({ ...base, kind, text });
    } else if (call && kind === "tool_result") {
      Object.assign(call, {
        tool: { ...call.tool, output: tool.output, failed: tool.failed },
        done: true,
        cut: [...call.cut, ...base.cut],
      });
    } else if (tool) {
      const step = { ...base, kind: "tool", tool, done: kind === "tool_result" } as const;
      calls.set(turn + tool.id, step);
      steps.push(step);
    } else if (kind === "request") {
      steps.push({ ...base, kind, text: request?.title || request?.tool || request?.kind || "" });
    } else if (end) {
      steps.push({ ...base, kind: "end", text: end.detail ? `${end.outcome}: ${end.detail}` : end.outcome });
    }
  }
}

export const stepsOf = (outputs: Iterable<Output>) => new Steps(outputs).list;
