import { Bot } from "lucide-preact";
import { useState } from "preact/hooks";
import { useRefresh } from "../../api/queries";
import { Button } from "../../ui/Button";
import { FormDialog } from "../../ui/Dialog";
import { Row, Rows } from "../../ui/Page";
import { connection, serverName, useSelection } from "../state";

/** Whether the selected workspace may run agents on this computer. */
export function AllowAgents() {
  const target = useSelection()?.target;
  const refresh = useRefresh();
  const [asking, ask] = useState<{ allowed: boolean }>();
  if (!target) return null;
  const { agents, workspace_name: workspace, server_url: url } = target;
  async function change(body: { allowed: boolean }) {
    await connection.select((local) => local.PUT("/api/internal/computer/agents", { body }));
    await refresh("/machines/{machine}/runtimes", "/machines/{machine}/folders");
  }
  return (
    <>
      <Rows>
        <Row icon={Bot} title="Agents" detail={`The workspace ${workspace} may ${agents ? "" : "not "}run them here.`}>
          <Button compact onClick={() => ask({ allowed: !agents })}>
            {agents ? "Forbid…" : "Allow…"}
          </Button>
        </Row>
      </Rows>
      {asking && (
        <FormDialog
          title={`${asking.allowed ? "Allow" : "Forbid"} agents on this computer?`}
          action={asking.allowed ? "Allow" : "Forbid"}
          danger
          onClose={() => ask(undefined)}
          onSubmit={() => change(asking)}
        >
          <p>
            {asking.allowed
              ? `Whoever controls ${serverName(url)} can then run programs here.`
              : "Turns that run or wait here fail. The folders that you share stay available."}
          </p>
        </FormDialog>
      )}
    </>
  );
}
