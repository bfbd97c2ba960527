import { Folder, FolderOpen } from "lucide-preact";
import { useGet } from "../../api/queries";
import type { Machine } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { Badge } from "../../ui/Marks";
import { Page, Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { useMachines } from "../machines/useMachines";

export default function FoldersPage() {
  const { to } = useWorkspace();
  return (
    <Page title="Folders">
      <Loaded query={useMachines()}>
        {({ machines }) =>
          machines.length === 0 ? (
            <Empty
              icon={FolderOpen}
              title="No folders yet"
              actions={
                <Button tone="primary" href={to.start()}>
                  Add a machine
                </Button>
              }
            >
              Folders stay on your machines, and you read them from here.
            </Empty>
          ) : (
            machines.map(
              (machine) =>
                !machine.revoked && (
                  <Section key={machine.id} title={machine.name}>
                    <Folders machine={machine} />
                  </Section>
                ),
            )
          )
        }
      </Loaded>
    </Page>
  );
}

export function Folders({ machine }: { machine: Machine }) {
  const { to } = useWorkspace();
  const folders = useGet(
    "/machines/{machine}/folders",
    { path: { machine: machine.name } },
    { enabled: machine.online },
  );
  if (!machine.online) return <p class="card padded muted">Its folders can be read when it is online again.</p>;
  return (
    <Loaded query={folders}>
      {({ folders: all }) =>
        all.length === 0 ? (
          <div class="card padded stack">
            <p class="muted">It shares no folder yet. On that machine, run:</p>
            <Copyable text="agentteam share ~/path/to/project --write" />
          </div>
        ) : (
          <Rows>
            {all.map(({ name, writable, available }) => (
              <Row key={name} icon={Folder} title={name} href={to.files({ machine: machine.name, folder: name })}>
                {!available && <Badge tone="warn">Missing</Badge>}
                {!writable && <Badge>Read-only</Badge>}
                <Button tone="quiet" compact href={to.review({ machine: machine.name, folder: name })}>
                  Changes
                </Button>
              </Row>
            ))}
          </Rows>
        )
      }
    </Loaded>
  );
}
