import { useInfiniteQuery } from "@tanstack/preact-query";
import { Activity } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi } from "../../api/queries";
import type { Agent, Output } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { classes } from "../../ui/Button";
import { clock, moment } from "../../ui/format";
import { LongList } from "../../ui/LongList";
import { Time } from "../../ui/Marks";
import { Empty, Loaded } from "../../ui/States";
import { perFrame } from "../../ui/store";
import { stepsOf } from "../chat/steps";
import { StepView } from "../chat/StepView";
import "./trajectory.css";

/** All that an agent did, newest first, so that neither a live event nor an older page moves the other. */
export function Trajectory({ agent }: { agent: Agent }) {
  const api = useApi();
  const { events } = useWorkspace();
  const [live, setLive] = useState<Output[]>([]);
  const pages = useInfiniteQuery({
    queryKey: ["trajectory", agent.id],
    gcTime: 0,
    staleTime: Infinity,
    initialPageParam: undefined as number | undefined,
    queryFn: ({ pageParam: before, signal }) =>
      body(
        api.GET("/agents/{agent}/trajectory", {
          params: { path: { agent: agent.id }, query: { before, limit: 1000 } },
          signal,
        }),
      ),
    getNextPageParam: (page) => (page.older ? page.events[0]?.cursor : undefined),
  });
  const { refetch } = pages;
  useEffect(() => {
    const heard: Output[] = [];
    const show = perFrame(() => setLive([...heard]));
    return events.subscribe(({ type, output }) => {
      if (type === "gap" || type === "ready") void refetch();
      if (output?.agent !== agent.id) return;
      heard.push(output);
      show();
    });
  }, [events, agent.id, refetch]);

  const steps = useMemo(() => {
    const stored = pages.data?.pages.toReversed().flatMap((page) => page.events) ?? [];
    const newest = stored.at(-1)?.cursor ?? 0;
    return stepsOf(stored.concat(live.filter(({ cursor }) => cursor > newest))).toReversed();
  }, [pages.data, live]);

  return (
    <Loaded query={pages}>
      {() =>
        steps.length === 0 ? (
          <Empty icon={Activity} title="Nothing yet">
            Each step that {agent.name} takes is recorded on its machine, and shows here.
          </Empty>
        ) : (
          <LongList
            label="Trajectory, newest first"
            items={steps}
            keyOf={(step) => step.cursor}
            height={() => 30}
            onEnd={() => pages.hasNextPage && pages.fetchNextPage({ cancelRefetch: false })}
          >
            {(step) => (
              <div class={classes("trajectory-step", step.kind === "end" && "turn-end")}>
                <span class="muted small">
                  <Time at={step.time} format={clock} />
                </span>
                <div class="steps">
                  <StepView
                    agent={agent.id}
                    step={step.kind === "end" ? { ...step, text: `${step.text} · ${moment(step.time)}` } : step}
                  />
                </div>
              </div>
            )}
          </LongList>
        )
      }
    </Loaded>
  );
}
