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
import { toastFailure } from "../../ui/Toasts";
import { useMachines } from "./useMachines";
import { useUninvite } from "./useUninvite";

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
  const uninvite = useUninvite();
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
  if (uninvite.isSuccess && !joined)
    return (
      <Notice
        action={
          <Button
            compact
            busy={invite.isFetching}
            onClick={() => void invite.refetch({ throwOnError: true }).then(uninvite.reset, toastFailure)}
          >
            Make a new one
          </Button>
        }
      >
        The join string is withdrawn.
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
          <div class="row wrap">
            {" "}
            <p class="row grow muted small" role="status">
              <Loader2 class="spinner" />
              {joined ? `${joined.name} has joined. Waiting for its daemon…` : "Waiting for the machine…"}
            </p>
            {!joined && (
              <Button tone="quiet" compact busy={uninvite.isPending} onClick={() => uninvite.mutate()}>
                Withdraw my join strings
              </Button>
            )}
          </div>
        </>
      )}
    </Loaded>
  );
}
