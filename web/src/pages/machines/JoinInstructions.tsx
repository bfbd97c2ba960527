import { useQuery } from "@tanstack/preact-query";
import { Loader2 } from "lucide-preact";
import { useRef } from "preact/hooks";
import { body } from "../../api/client";
import { useApi } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { moment } from "../../ui/format";
import { Notice } from "../../ui/Marks";
import { Loaded } from "../../ui/States";
import { useMachines } from "./useMachines";

/** Gives the commands that enrol a machine, and notices when it connects. With appLink, also a link that the desktop app takes. */
export function JoinInstructions({ appLink }: { appLink?: boolean }) {
  const api = useApi();
  const { to } = useWorkspace();
  const invite = useQuery({
    queryKey: ["machine invite"],
    staleTime: Infinity,
    gcTime: 0,
    queryFn: () => body(api.POST("/machine-invites", { body: {} })),
  });
  const machines = useMachines().data?.machines;
  const known = useRef(machines);
  known.current ??= machines;
  const joined = machines?.find(
    ({ id, guest, revoked }) => !guest && !revoked && !known.current?.some((old) => old.id === id && !old.revoked),
  );
  if (joined?.online)
    return (
      <Notice
        tone="good"
        action={
          <Button compact href={to.machine(joined.name)}>
            Open it
          </Button>
        }
      >
        {joined.name} is connected.
      </Notice>
    );
  return (
    <Loaded query={invite}>
      {({ join, expires }) => (
        <>
          <p class="muted">Run this on the computer that has your code. It dials out, so it needs no open port.</p>
          <Copyable text={`agentteam join ${join}\nagentteam service install`} />
          <p class="muted small">
            The string works once, until {moment(expires)}. To try it without a service, run{" "}
            <code>agentteam daemon</code> instead of the second line.
            {appLink && (
              <>
                {" "}
                With the desktop app installed,{" "}
                <a href={`agentteam://join#${encodeURIComponent(join)}`}>add this computer</a>.
              </>
            )}
          </p>
          <p class="row muted small" role="status">
            <Loader2 class="spinner" />
            {joined ? `${joined.name} has joined. Waiting for its daemon…` : "Waiting for the machine…"}
          </p>
        </>
      )}
    </Loaded>
  );
}
