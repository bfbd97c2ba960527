import { MonitorX, Pencil, Unplug } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { useState } from "preact/hooks";
import { standsFor } from "../../api/names";
import { useApi, useGet, useRefresh } from "../../api/queries";
import type { Machine } from "../../api/schema";
import { useRuntime } from "../../app/runtime";
import { useWorkspace } from "../../app/workspace";
import { FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { Badge } from "../../ui/Marks";
import { Menu, MenuItem } from "../../ui/Menu";
import { Facts, Page, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { Folders } from "../files/FoldersPage";
import { Latency } from "./Latency";
import { RuntimeRows } from "./RuntimeRows";
import { carriers, connectionOf, milliseconds, useMachines } from "./useMachines";

export default function MachinePage() {
  const { to } = useWorkspace();
  const runtime = useRuntime();
  const { machine: ref = "", tab } = useRoute().params;
  const machines = useMachines();
  const machine = machines.data?.machines.find((each) => standsFor(ref, each));
  const more = (machine && runtime.machineTabs?.(machine)) ?? [];
  const View = more.find(({ name }) => name === tab)?.View ?? Overview;
  const tabs = [{ name: undefined, label: "Overview" }, ...more].map(({ name, label }) => ({
    label,
    href: to.machine(ref, name),
    current: name === tab,
  }));
  return (
    <Page
      title={machine?.name ?? ref}
      tabs={more.length > 0 ? tabs : undefined}
      actions={machine && !machine.guest && <Actions machine={machine} />}
    >
      <Loaded query={machines}>
        {() =>
          machine ? (
            <View key={machine.id} machine={machine} />
          ) : (
            <Empty icon={MonitorX} title="You have no such machine" />
          )
        }
      </Loaded>
    </Page>
  );
}

function Overview({ machine }: { machine: Machine }) {
  const { online, carrier, round_trip_ms, guest } = machine;
  const { FolderActions } = useRuntime();
  return (
    <>
      <Facts
        facts={{
          Status: <Badge tone={online ? "good" : "neutral"}>{online ? "Online" : connectionOf(machine)}</Badge>,
          Carrier: carrier && carriers[carrier],
          "Round trip": round_trip_ms ? milliseconds(round_trip_ms) : undefined,
          "Warm links": online && !guest && machine.warm_links,
          "Demand links": online && !guest && machine.demand_links,
          Version: machine.version,
        }}
      />
      {!guest && <Latency machine={machine.id} />}
      <Section title="Folders" actions={FolderActions && <FolderActions machine={machine} />}>
        <Folders machine={machine} />
      </Section>
      {online && !guest && <Runtimes machine={machine.name} />}
    </>
  );
}

function Runtimes({ machine }: { machine: string }) {
  const found = useGet("/machines/{machine}/runtimes", { path: { machine } }, { staleTime: 30_000 });
  return (
    <Section title="Runtimes">
      <Loaded query={found}>{({ runtimes }) => <RuntimeRows runtimes={runtimes} />}</Loaded>
    </Section>
  );
}

function Actions({ machine: { id, name } }: { machine: Machine }) {
  const api = useApi();
  const refresh = useRefresh();
  const { to } = useWorkspace();
  const { route } = useLocation();
  const [dialog, setDialog] = useState<"rename" | "revoke">();
  const params = { path: { machine: id } };
  const close = () => setDialog(undefined);
  const then = (href: string) => () => refresh("/machines", "/agents").then(() => route(href, true));
  return (
    <>
      <Menu label="Machine actions">
        <MenuItem icon={Pencil} onClick={() => setDialog("rename")}>
          Rename…
        </MenuItem>
        <MenuItem icon={Unplug} danger onClick={() => setDialog("revoke")}>
          Revoke…
        </MenuItem>
      </Menu>
      {dialog === "rename" && (
        <FormDialog
          title={`Rename ${name}`}
          action="Rename"
          onClose={close}
          onSubmit={(values) =>
            api
              .PATCH("/machines/{machine}", { params, body: { name: values.text("name") } })
              .then(then(to.machine(values.text("name"))))
          }
        >
          <Field label="Name">
            <input name="name" required defaultValue={name} autocapitalize="none" />
          </Field>
        </FormDialog>
      )}
      {dialog === "revoke" && (
        <FormDialog
          title={`Revoke ${name}?`}
          action="Revoke"
          danger
          onClose={close}
          onSubmit={() => api.DELETE("/machines/{machine}/key", { params }).then(then(to.machines()))}
        >
          <p>
            Its links close at once, and it must join again to come back. Its files stay on it, and its agents'
            conversations stay here.
          </p>
        </FormDialog>
      )}
    </>
  );
}
