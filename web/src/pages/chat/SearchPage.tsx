import { Search, SearchX } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useGet, usePages } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Avatar, Time } from "../../ui/Marks";
import { Page, Row, Rows } from "../../ui/Page";
import { Excerpt, SearchBox } from "../../ui/Search";
import { Empty, Loaded, MorePages } from "../../ui/States";

export default function SearchPage() {
  const { to } = useWorkspace();
  const { query, route } = useLocation();
  const q = query.q ?? "";
  const found = usePages("/messages", { query: { q, limit: 50 } }, { enabled: q !== "" });
  const conversations = useGet("/conversations").data?.conversations;
  function place(id: string) {
    const conversation = conversations?.find((each) => each.id === id);
    return conversation && (conversation.kind === "channel" ? `in #${conversation.name}` : `with ${conversation.name}`);
  }
  return (
    <Page title="Search">
      <SearchBox label="Search messages" value={q} onSearch={(text) => route(to.search(text), true)} />
      {q === "" ? (
        <Empty icon={Search} title="Search your conversations">
          It finds the messages that have all of your words.
        </Empty>
      ) : (
        <Loaded query={found}>
          {(pages) =>
            pages[0]?.messages.length === 0 ? (
              <Empty icon={SearchX} title="No message has all of these words" />
            ) : (
              <Rows>
                {pages
                  .flatMap((page) => page.messages)
                  .map(({ id, author: { name = "server", kind }, conversation, thread, seq, text, created }) => (
                    <Row
                      key={id}
                      lead={<Avatar name={name} agent={kind === "agent"} />}
                      href={to.conversation(conversation, { thread, at: String(seq) })}
                      title={<Excerpt text={text} words={q.split(/\s+/)} />}
                      detail={
                        <>
                          {name} {place(conversation)} · <Time at={created} />
                        </>
                      }
                    />
                  ))}
              </Rows>
            )
          }
        </Loaded>
      )}
      <MorePages query={found} />
    </Page>
  );
}
