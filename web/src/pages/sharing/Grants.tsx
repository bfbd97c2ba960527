import { Users } from "lucide-preact";
import { useState } from "preact/hooks";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Agent, Grant } from "../../api/schema";
import { isAt, type Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Loaded } from "../../ui/States";
import { AccessList } from "./AccessList";

export const everyone = "*";
export const readWrite = [
  ["read", "Can read"],
  ["write", "Can write"],
] as const;
export const talkApprove = [
  ["talk", "Can talk"],
  ["approve", "Can approve"],
] as const;

/** Those whom something can be opened to. */
export function useGuests(): { id: string; name: string; detail?: string }[] {
  const { me } = useWorkspace();
  const others = useGet("/members").data?.members.filter(({ id }) => id !== me.id) ?? [];
  return [{ id: everyone, name: "Everyone", detail: "future members too" }, ...others];
}

function levelIn<Level>(grants: Grant[], member: string) {
  return grants.find((grant) => (grant.member?.id ?? everyone) === member)?.access as Level | undefined;
}

export function FolderGrants({ place }: { place: Place }) {
  const api = useApi();
  const refresh = useRefresh();
  const guests = useGuests();
  const route = "/machines/{machine}/folders/{folder}/grants/{member}";
  return (
    <Loaded query={useGet("/grants")}>
      {({ grants }) => {
        const own = grants.filter((grant) => isAt(place, grant));
        return (
          <AccessList
            levels={readWrite}
            holders={guests.map((guest) => ({ ...guest, level: levelIn<"read" | "write">(own, guest.id) }))}
            onChange={async (member, access) => {
              const params = { path: { ...place, member } };
              await (access ? api.PUT(route, { params, body: { access } }) : api.DELETE(route, { params }));
              await refresh("/grants");
            }}
          />
        );
      }}
    </Loaded>
  );
}

export function AgentGrants({ agent }: { agent: Pick<Agent, "id"> }) {
  const api = useApi();
  const refresh = useRefresh();
  const guests = useGuests();
  const route = "/agents/{agent}/grants/{member}";
  return (
    <Loaded query={useGet("/grants")}>
      {({ grants }) => {
        const own = grants.filter((grant) => grant.agent?.id === agent.id);
        return (
          <AccessList<"talk" | "approve">
            levels={talkApprove}
            holders={guests.map((guest) => ({
              ...guest,
              level: levelIn(own, guest.id),
              barred: guest.id === everyone ? ["approve"] : [],
            }))}
            onChange={async (member, access) => {
              const params = { path: { agent: agent.id, member } };
              await (access ? api.PUT(route, { params, body: { access } }) : api.DELETE(route, { params }));
              await refresh("/grants");
            }}
          />
        );
      }}
    </Loaded>
  );
}

export function FolderSharing({ place, onClose }: { place: Place; onClose: () => void }) {
  return (
    <Dialog title={`Share ${place.folder}`} onClose={onClose}>
      <p class="muted">
        Others never see <code>.git</code>, what git ignores, or files with the names of secrets, such as{" "}
        <code>.env</code> and keys.
      </p>
      <FolderGrants place={place} />
    </Dialog>
  );
}

export function ShareFolderButton({ place }: { place: Place }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button tone="quiet" icon={Users} onClick={() => setOpen(true)}>
        Share
      </Button>
      {open && <FolderSharing place={place} onClose={() => setOpen(false)} />}
    </>
  );
}
