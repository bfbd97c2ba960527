import { ScrollText } from "lucide-preact";
import { pathOf } from "../../api/href";
import { useGet, usePages } from "../../api/queries";
import { moment, visible } from "../../ui/format";
import { Badge } from "../../ui/Marks";
import { Row, Rows, Section } from "../../ui/Page";
import { Empty, Loaded, MorePages } from "../../ui/States";

export function Audit() {
  const pages = usePages("/audit", { query: { limit: 100 } });
  const known = [
    useGet("/agents").data?.agents,
    useGet("/machines").data?.machines,
    useGet("/members").data?.members,
    useGet("/memories").data?.memories,
    useGet("/conversations").data?.conversations,
  ];
  const names = new Map(known.flatMap((list) => list?.map(({ id, name }) => [id, name] as const) ?? []));
  return (
    <Section title="Audit trail" hint="Sign-ins, sharing, permission decisions and changes, newest first.">
      <Loaded query={pages}>
        {(all) =>
          all[0]?.entries.length === 0 ? (
            <Empty icon={ScrollText} title="Nothing has happened yet" />
          ) : (
            <Rows>
              {all
                .flatMap((page) => page.entries)
                .map(({ id, time, actor, address, operation, target, detail, outcome }) => (
                  <Row
                    key={id}
                    title={
                      <>
                        {operation.replaceAll("-", " ")}{" "}
                        <code class="muted">
                          {visible(pathOf(target ?? "").replace(/[^/]+/g, (segment) => names.get(segment) ?? segment))}
                        </code>
                      </>
                    }
                    detail={
                      <span class="whole">
                        {[actor?.name ?? actor?.kind ?? "nobody", moment(time), address, detail && visible(detail)]
                          .filter(Boolean)
                          .join(" · ")}
                      </span>
                    }
                  >
                    {outcome !== "ok" && <Badge tone={outcome === "failed" ? "bad" : "warn"}>{outcome}</Badge>}
                  </Row>
                ))}
            </Rows>
          )
        }
      </Loaded>
      <MorePages query={pages} />
    </Section>
  );
}
