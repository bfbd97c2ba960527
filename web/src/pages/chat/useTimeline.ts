import { useEffect, useMemo, useReducer, useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Timeline, type Span } from "./timeline";

const limit = 60;

/** Loads a conversation's newest messages, or those around a seq, and keeps them current. */
export function useTimeline(conversation: string, thread?: string, around?: number) {
  const api = useApi();
  const { events } = useWorkspace();
  const [, redraw] = useReducer<number, void>((n) => n + 1, 0);
  const [state, setState] = useState<{ loaded?: boolean; error?: Error }>({});

  const loader = useMemo(() => {
    const timeline = new Timeline(conversation, thread);

    async function page(span: Span = {}) {
      const history = await body(
        api.GET("/conversations/{conversation}/messages", {
          params: { path: { conversation }, query: { ...span, thread, limit } },
        }),
      );
      timeline.addPage(span, history);
      redraw();
    }

    async function opener(id: string) {
      timeline.add({ messages: [await body(api.GET("/messages/{id}", { params: { path: { id } } }))], cursor: 0 });
    }

    // Output is not sent again, so what a running turn did before we listened is on its machine.
    async function catchUp(agent: string, turn: string) {
      const trajectory = await body(
        api.GET("/agents/{agent}/trajectory", { params: { path: { agent }, query: { turn, limit: 1000 } } }),
      );
      for (const output of trajectory.events) timeline.addOutput(output);
    }

    async function load() {
      try {
        await Promise.all([
          // Who reads further up is not taken to the end by a new connection.
          timeline.newer
            ? undefined
            : page(timeline.loaded || !around ? {} : { after: Math.max(around - limit / 2, 0) }),
          thread && opener(thread),
        ]);
        setState({ loaded: true });
      } catch (error) {
        setState({ loaded: timeline.loaded, error: error as Error });
      }
      await Promise.allSettled(timeline.running().map((turn) => catchUp(turn.agent.id, turn.id)));
    }

    return { timeline, load, redraw, page };
  }, [api, conversation, thread, around]);

  useEffect(() => {
    void loader.load();
    return events.subscribe((event) => {
      if (event.type === "ready" || event.type === "gap") void loader.load();
      else if (loader.timeline.apply(event)) redraw();
    });
  }, [events, loader]);

  return {
    ...loader,
    query: { data: state.loaded ? loader.timeline : undefined, error: state.error ?? null, refetch: loader.load },
  };
}
