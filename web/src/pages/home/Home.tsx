import { useGet } from "../../api/queries";
import type { Machine } from "../../api/schema";
import { Redirect } from "../../app/Redirect";
import { useWorkspace } from "../../app/workspace";
import { Page } from "../../ui/Page";
import { Loaded } from "../../ui/States";

/** Leads to where the person can do something: their inbox, their files, or adding a machine. */
export function Home() {
  const { to, name } = useWorkspace();
  const agents = useGet("/agents");
  const machines = useGet("/machines");
  function next(all: Machine[]) {
    const online = all.find((machine) => machine.online);
    return online ? (
      <FirstFolder machine={online.name} />
    ) : (
      <Redirect to={all.length > 0 ? to.machines() : to.start()} />
    );
  }
  return (
    <Page title={name} fill>
      <Loaded query={agents}>
        {(data) =>
          data.agents.length > 0 ? (
            <Redirect to={to.inbox()} />
          ) : (
            <Loaded query={machines}>{(all) => next(all.machines)}</Loaded>
          )
        }
      </Loaded>
    </Page>
  );
}

function FirstFolder({ machine }: { machine: string }) {
  const { to } = useWorkspace();
  return (
    <Loaded query={useGet("/machines/{machine}/folders", { path: { machine } })}>
      {({ folders: [first] }) => <Redirect to={first ? to.files({ machine, folder: first.name }) : to.start()} />}
    </Loaded>
  );
}
