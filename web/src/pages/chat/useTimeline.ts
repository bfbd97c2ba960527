import { useEffect, useMemo, useReducer, useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Timeline } from "./timeline";

const limit = 60;

/** Loads a conversation's newest messages, or those around a seq, and keeps them current. */
export function useTimeline(conversation: string, thread?: string, around?: number) {
  const api = useApi();
  const { events } = useWorkspace();
  const [, redraw] = useReducer<number, void>((n) => n + 1, 0);
  const [state, setState] = useState<{ loaded?: boolean; error?: Error }>({});

  const loader = useMemo(() => {
    const timeline = new Timeline(conversation, thread);
    let begun = false;

    async function page(query: { before?: number; after?: number }) {
      const history = await body(
        api.GET("/conversations/{conversation}/messages", {
          params: { path: { conversation }, query: { ...query, thread, limit } },
        }),
      );
      const forward = query.after !== undefined;
      if (!begun) timeline.older = forward ? query.after !== 0 : history.more;
      if (forward) timeline.newer = history.more;
      else if (query.before) timeline.older = history.more;
      begun = true;
      timeline.add(history);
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
      redraw();
    }

    async function load() {
      try {
        await Promise.all([
          page(around === undefined ? {} : { after: Math.max(around - limit / 2, 0) }),
          thread && opener(thread),
        ]);
        setState({ loaded: true });
      } catch (error) {
        setState({ loaded: begun, error: error as Error });
      }
      await Promise.allSettled(timeline.running().map((turn) => catchUp(turn.agent.id, turn.id)));
    }

    return {
      timeline,
      load,
      redraw,
      loadOlder: () => page({ before: timeline.range().first }),
      loadNewer: () => page({ after: timeline.range().last }),
    };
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
