import { keepPreviousData } from "@tanstack/preact-query";
import { Search, SearchX } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useGet } from "../../api/queries";
import type { Match } from "../../api/schema";
import { queryString, type Place, type Query } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { visible } from "../../ui/format";
import { Notice } from "../../ui/Marks";
import { Excerpt, SearchBox } from "../../ui/Search";
import { Empty, Loaded } from "../../ui/States";
import { iconOf, linkOf } from "./Directory";

const stops = {
  limit: "There are more matches than these. Search for something rarer.",
  time: "The search ran out of time, so there may be more matches.",
};

export function SearchTab({ place }: { place: Place }) {
  const { to } = useWorkspace();
  const { query, route } = useLocation();
  const { q = "", regexp, ignored } = query;
  const change = (changed: Query) =>
    route(to.folder(place, "search") + queryString({ q, regexp, ignored, ...changed }), true);
  const found = useGet(
    "/machines/{machine}/folders/{folder}/search",
    { path: place, query: { q, regexp: Boolean(regexp), ignored: Boolean(ignored) } },
    { enabled: q !== "", placeholderData: keepPreviousData },
  );
  return (
    <div class="stack">
      <div class="row wrap search-bar">
        <SearchBox label="Search names and contents" value={q} onSearch={(text) => change({ q: text })} />
        <Button pressed={Boolean(regexp)} onClick={() => change({ regexp: regexp ? "" : "1" })}>
          Regular expression
        </Button>
        <Button pressed={Boolean(ignored)} onClick={() => change({ ignored: ignored ? "" : "1" })}>
          Ignored files too
        </Button>
      </div>
      {q === "" ? (
        <Empty icon={Search} title={`Search ${place.folder}`}>
          Letter case matters only if you type a capital.
        </Empty>
      ) : (
        <Loaded query={found}>
          {({ matches, stopped }) => (
            <>
              {matches.length === 0 && <Empty icon={SearchX} title="Nothing matches" />}
              {Array.from(
                Map.groupBy(matches, (match) => match.href),
                ([href, group]) => (
                  <Found key={href} place={place} group={group} words={regexp ? [] : [q]} />
                ),
              )}
              {stopped && <Notice>{stops[stopped]}</Notice>}
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}

function Found({ place, group: [first, ...rest], words }: { place: Place; group: Match[]; words: string[] }) {
  const { to } = useWorkspace();
  if (!first) return null;
  const Icon = iconOf(first);
  return (
    <div class="card found">
      <a class="row" href={to.files(place, linkOf(first))}>
        <Icon class="muted" />
        <span class="clip">
          <Excerpt text={visible(first.path)} words={words} />
        </span>
      </a>
      {[first, ...rest].map(
        ({ line, text = "", href }) =>
          line && (
            <a key={line} class="row mono" href={to.files(place, href, { line: String(line) })}>
              <span class="line-number">{line}</span>
              <span class="clip">
                <Excerpt text={visible(text.trim())} words={words} />
              </span>
            </a>
          ),
      )}
    </div>
  );
}
