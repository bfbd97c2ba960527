import { Bot, Folder, Lock } from "lucide-preact";
import { useState } from "preact/hooks";
import { useGet } from "../../api/queries";
import type { Grant } from "../../api/schema";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded } from "../../ui/States";
import { AgentGrants, FolderSharing } from "../sharing/Grants";

const subjectOf = ({ agent, machine, folder }: Grant) => agent?.name ?? `${machine.name}:${folder}`;

export function Sharing() {
  const [editing, setEditing] = useState<Grant>();
  const close = () => setEditing(undefined);
  return (
    <Section title="What you have opened to others">
      <Loaded query={useGet("/grants")}>
        {({ grants }) =>
          grants.length === 0 ? (
            <Empty icon={Lock} title="Your folders and agents are yours alone">
              Open one to others from its own page.
            </Empty>
          ) : (
            <Rows>
              {Array.from(Map.groupBy(grants, subjectOf), ([subject, group]) => (
                <Row
                  key={subject}
                  icon={group[0]?.agent ? Bot : Folder}
                  title={subject}
                  detail={group.map(({ member, access }) => `${member?.name ?? "Everyone"} can ${access}`).join(" · ")}
                >
                  <Button compact onClick={() => setEditing(group[0])}>
                    Change
                  </Button>
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
      {editing?.agent && (
        <Dialog title={`Share ${editing.agent.name}`} onClose={close}>
          <AgentGrants agent={editing.agent} />
        </Dialog>
      )}
      {editing?.folder && (
        <FolderSharing place={{ machine: editing.machine.name, folder: editing.folder }} onClose={close} />
      )}
    </Section>
  );
}
