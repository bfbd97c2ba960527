import type { ComponentChildren } from "preact";
import type { Runtime } from "../../api/schema";
import { Badge } from "../../ui/Marks";
import { Row, Rows } from "../../ui/Page";
import { runtimeName } from "../agents/runtimes";

export function RuntimeRows({
  runtimes,
  action,
}: {
  runtimes: Runtime[];
  action?: (runtime: Runtime) => ComponentChildren;
}) {
  return (
    <Rows>
      {runtimes.map((runtime) => {
        const { name, version, path, code, detail } = runtime;
        return (
          <Row
            key={name}
            title={
              <>
                {runtimeName(name)} <span class="muted small">{version}</span>
              </>
            }
            detail={<span class="whole">{detail ?? path}</span>}
          >
            {!code ? (
              <Badge tone="good">Ready</Badge>
            ) : code === "RUNTIME_MISSING" ? (
              <Badge>Not installed</Badge>
            ) : (
              <Badge tone="warn">{code === "LOGIN_REQUIRED" ? "Not logged in" : "Not ready"}</Badge>
            )}
            {action?.(runtime)}
          </Row>
        );
      })}
    </Rows>
  );
}
