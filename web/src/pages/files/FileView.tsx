import { useQuery } from "@tanstack/preact-query";
import { File, FileQuestion } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useMemo, useState } from "preact/hooks";
import { readUpTo } from "../../api/client";
import { parentOf, pathOf } from "../../api/href";
import { hasCode } from "../../api/problem";
import { useApi } from "../../api/queries";
import { folderRoute, type Place } from "../../app/paths";
import { Redirect } from "../../app/Redirect";
import { useWorkspace } from "../../app/workspace";
import { classes, Segments } from "../../ui/Button";
import { CodeLine } from "../../ui/CodeLine";
import { textOf } from "../../ui/Document";
import { bytes, count } from "../../ui/format";
import { languageOf, useHighlight } from "../../ui/highlight";
import { LongList } from "../../ui/LongList";
import { Markdown, type Relatives } from "../../ui/Markdown";
import { Empty, Loaded } from "../../ui/States";

const maxShown = 4 << 20;
const maxRendered = 512 << 10;
const images = new Set(["png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "bmp"]);

interface FileProps {
  place: Place;
  href: string;
}

export function FileView(props: FileProps) {
  const api = useApi();
  const [broken, setBroken] = useState(false);
  const path = pathOf(props.href);
  // Reading one that fails as text tells why: it may be gone, or its machine offline.
  if (!images.has(languageOf(path)) || broken) return <TextFile {...props} />;
  return (
    <div class="picture">
      <img
        src={api.resource(`${folderRoute(props.place)}/files/${props.href}`)}
        alt={path}
        onError={() => setBroken(true)}
      />
    </div>
  );
}

function TextFile({ place, href }: FileProps) {
  const api = useApi();
  const { to } = useWorkspace();
  const file = useQuery({
    queryKey: ["/machines/{machine}/folders/{folder}/files/{path}", place, href],
    gcTime: 30_000,
    async queryFn({ signal }) {
      const response = await api.raw(`${folderRoute(place)}/files/${href}`, { signal });
      const { bytes: content, whole } = await readUpTo(response, maxShown);
      const size = Number(response.headers.get("AgentTeam-Size") ?? content.length);
      return { size, whole, text: textOf(content) };
    },
  });
  // A symbolic link may lead to a directory.
  if (hasCode(file.error, "NOT_A_FILE")) return <Redirect to={to.files(place, `${href}/`)} />;
  return (
    <Loaded query={file}>
      {({ text, size, whole }) =>
        text === undefined ? (
          <Empty icon={FileQuestion} title="This file is not UTF-8 text">
            It has {bytes(size)}. Download it to open it.
          </Empty>
        ) : size === 0 ? (
          <Empty icon={File} title="This file is empty" />
        ) : (
          <Text place={place} href={href} text={text} size={size} whole={whole} />
        )
      }
    </Loaded>
  );
}

function Text({ place, href, text, size, whole }: FileProps & { text: string; size: number; whole: boolean }) {
  const api = useApi();
  const { to } = useWorkspace();
  const { query, route } = useLocation();
  const language = languageOf(pathOf(href));
  const kind =
    text.length > maxRendered
      ? undefined
      : ({ md: "markdown", markdown: "markdown", svg: "svg" } as Record<string, string | undefined>)[language];
  const view = kind && query.view !== "source" && !query.line ? "preview" : "source";
  const lines = useMemo(() => text.replace(/\n$/, "").split("\n"), [text]);
  const { machine, folder } = place;
  const relatives = useMemo((): Relatives => {
    const resolve = (relative: string) =>
      new URL(
        relative.replaceAll("\\", "/").replace(/^\/+/, "/"),
        `https://folder.invalid/${parentOf(href)}/`,
      ).pathname.replace(/^\/+/, "");
    return {
      link: (relative) => to.files({ machine, folder }, resolve(relative)),
      image: (relative) => api.resource(`${folderRoute({ machine, folder })}/files/${resolve(relative)}`),
    };
  }, [api, to, machine, folder, href]);
  return (
    <>
      {view === "source" ? (
        <Source text={text} lines={lines} language={language} marked={Number(query.line)} />
      ) : kind === "svg" ? (
        <Drawing text={text} label={pathOf(href)} />
      ) : (
        <div class="document" tabIndex={0}>
          <Markdown text={text} relatives={relatives} />
        </div>
      )}
      <div class="row file-facts muted small">
        <span class="grow clip">
          {whole
            ? `${count(lines.length, "line")} · ${bytes(size)}`
            : `Only the first ${bytes(maxShown)} of ${bytes(size)} are shown. Download it to see all.`}
        </span>
        {kind && (
          <Segments
            label="View"
            value={view}
            options={[
              ["preview", "Preview"],
              ["source", "Source"],
            ]}
            onChange={(next) => route(to.files(place, href, { view: next === "source" ? next : undefined }), true)}
          />
        )}
      </div>
    </>
  );
}

/** As an image, an SVG runs no script and loads nothing. */
function Drawing({ text, label }: { text: string; label: string }) {
  // Not a blob: URL, which opened in a tab would be a page of our origin.
  return (
    <div class="picture">
      <img src={`data:image/svg+xml,${encodeURIComponent(text)}`} alt={label} />
    </div>
  );
}

function Source({
  text,
  lines,
  language,
  marked,
}: {
  text: string;
  lines: string[];
  language: string;
  marked: number;
}) {
  const tokens = useHighlight(text, language);
  const target = useMemo(() => (marked > 0 ? ({ index: marked - 1, align: "center" } as const) : undefined), [marked]);
  const width = `${String(lines.length).length + 4}ch`;
  return (
    <LongList class="source" label="File content" items={lines} height={() => 20} target={target}>
      {(line, i) => (
        <div class={classes("source-line", i + 1 === marked && "marked")}>
          <span class="line-number" style={{ width }}>
            {i + 1}
          </span>
          <CodeLine text={line} tokens={tokens?.[i]} />
        </div>
      )}
    </LongList>
  );
}
