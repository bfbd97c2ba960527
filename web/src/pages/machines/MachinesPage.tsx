import { Monitor, Plus, TicketX } from "lucide-preact";
import { useState } from "preact/hooks";
import { useRuntime } from "../../app/runtime";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { count } from "../../ui/format";
import { Badge, Dot } from "../../ui/Marks";
import { Menu, MenuItem } from "../../ui/Menu";
import { Page, Row, Rows } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { connectionOf, useMachines } from "./useMachines";
import { useUninvite } from "./useUninvite";

export default function MachinesPage() {
  const { to } = useWorkspace();
  const { AddMachine } = useRuntime();
  const uninvite = useUninvite();
  const [adding, setAdding] = useState(false);
  return (
    <Page
      title="Machines"
      actions={
        <>
          {" "}
          <Button icon={Plus} onClick={() => setAdding(true)}>
            Add a machine
          </Button>
          <Menu label="More actions">
            <MenuItem icon={TicketX} onClick={() => uninvite.mutate()}>
              Withdraw my join strings
            </MenuItem>
          </Menu>
        </>
      }
    >
      <Loaded query={useMachines()}>
        {({ machines }) =>
          machines.length === 0 ? (
            <Empty icon={Monitor} title="No machines yet">
              A machine is a computer of yours that runs agents and serves its folders.
            </Empty>
          ) : (
            <Rows>
              {machines.map((machine) => (
                <Row
                  key={machine.id}
                  title={machine.name}
                  href={to.machine(machine.name)}
                  detail={connectionOf(machine)}
                  lead={
                    <Dot tone={machine.online ? "good" : "neutral"} label={machine.online ? "Online" : "Offline"} />
                  }
                >
                  {machine.warm_links > 0 && <Badge tone="accent">{count(machine.warm_links, "warm link")}</Badge>}
                  {machine.guest && <Badge>Shared with you</Badge>}
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {adding && (
        <Dialog wide title="Add a machine" onClose={() => setAdding(false)}>
          <AddMachine />
        </Dialog>
      )}
    </Page>
  );
}
