import { keepPreviousData, useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { body } from "../../api/client";
import { save, saved } from "../../ui/store";
import type { ComputerRequest, Target } from "../schema";
import { connection, step } from "../state";

/** What the daemon knows at once, and again when the servers have answered. */
export function useTargets() {
  const fresh = { gcTime: 0, staleTime: 0 };
  const asked = useQuery({
    ...fresh,
    queryKey: ["workspaces"],
    queryFn: () => body(connection.local.GET("/api/internal/onboarding/workspaces")),
  });
  const { refetch } = asked;
  useEffect(() => connection.replaced.subscribe(() => void refetch()), [refetch]);
  return useQuery({
    ...fresh,
    queryKey: ["targets", asked.dataUpdatedAt],
    placeholderData: keepPreviousData,
    queryFn: () => body(connection.local.GET("/api/internal/servers/available")),
  });
}

const askedKey = ({ id }: Target) => `computer-asked/${id}`;

export async function activate(target: Target, computer: ComputerRequest): Promise<void> {
  await connection.select((local) =>
    local.POST("/api/internal/onboarding/activate", { body: { id: target.id, ...computer } }),
  );
  save(askedKey(target), true);
  step.set(undefined);
}

/** Opens a workspace. The first time that this could make the computer a machine, it asks before. */
export async function open(target: Target): Promise<void> {
  if (target.id === connection.selection.value?.target?.id) step.set(undefined);
  else if (target.computer === "none" && !saved(askedKey(target))) step.set({ name: "computer", target });
  else await activate(target, { no_agents: true });
}
