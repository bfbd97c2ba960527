import { ChevronDown, ChevronRight, FileText, Undo2 } from "lucide-preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ChangedFile } from "../../api/schema";
import type { Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button, classes } from "../../ui/Button";
import { visible } from "../../ui/format";
import { languageOf } from "../../ui/highlight";
import { LongList } from "../../ui/LongList";
import { LineCounts } from "../../ui/Marks";
import { useAction } from "../../ui/Toasts";
import { CommentBox } from "./CommentBox";
import { spotKey, spotOf, type Comment } from "./comments";
import { DiffLine } from "./DiffLine";
import type { Line } from "./patch";
import { rowsOf, type Layout, type Row } from "./rows";
import type { Review } from "./useReview";

interface DiffProps {
  place: Place;
  files: ChangedFile[];
  review: Review;
  layout: Layout;
  comments: Comment[];
  /** Changes a comment, or with undefined removes it. */
  onComment: (key: string, comment: Comment | undefined) => void;
  /** Absent where files cannot be put back. */
  onDiscard?: (file: ChangedFile) => void;
}

const heights: Record<Row["kind"], number> = {
  file: 41,
  loading: 400,
  note: 44,
  hunk: 26,
  line: 20,
  pair: 20,
  comment: 100,
};
const letters = { added: "A", modified: "M", deleted: "D", renamed: "R", conflicted: "!" };

/** The list of changed files, beside all their diffs in one scroll. */
export function Diff({ place, files, review, layout, comments, onComment, onDiscard }: DiffProps) {
  const { to } = useWorkspace();
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [target, setTarget] = useState<{ index: number }>();
  const [top, setTop] = useState(0);
  const begun = useRef("");
  const { patchOf } = review;
  // Typing in a comment moves no row, and laying out 10,000 of them again for each key would show.
  const spots = comments.map(spotKey).join("\n");
  const rows = useMemo(
    () =>
      files.flatMap((file) =>
        rowsOf(
          {
            file,
            patch: patchOf(file),
            folded: folded.has(file.href),
            comments: comments.filter(({ href }) => href === file.href),
          },
          layout,
        ),
      ),
    [files, patchOf, folded, layout, spots], // oxlint-disable-line react/exhaustive-deps
  );
  const current = rows[top]?.file;
  const goTo = (file: ChangedFile) => setTarget({ index: rows.findIndex((row) => row.file === file) });

  function heading(file: ChangedFile) {
    const isFolded = folded.has(file.href);
    function toggle() {
      setFolded(new Set(isFolded ? [...folded].filter((href) => href !== file.href) : [...folded, file.href]));
      if (file === current) goTo(file);
    }
    return (
      <div class="row diff-file">
        <Button
          tone="quiet"
          compact
          icon={isFolded ? ChevronRight : ChevronDown}
          label={isFolded ? "Show the diff" : "Hide the diff"}
          onClick={toggle}
        />
        <span class="mono clip" title={file.path}>
          {file.old_path && <span class="muted">{visible(file.old_path)} → </span>}
          {visible(file.path)}
        </span>
        <span class="grow counts">
          <LineCounts {...file} />
        </span>
        {file.status !== "deleted" && (
          <Button tone="quiet" compact icon={FileText} label="Open the file" href={to.files(place, file.href)} />
        )}
        {onDiscard && (
          <Button
            tone="quiet"
            compact
            icon={Undo2}
            label={`Discard the changes to ${file.path}`}
            onClick={() => onDiscard(file)}
          />
        )}
      </div>
    );
  }

  function draw(row: Row) {
    const { file } = row;
    function begin(line: Line) {
      const spot = spotOf(file.href, line);
      const key = (begun.current = spotKey(spot));
      onComment(key, {
        text: "",
        ...comments.find((each) => spotKey(each) === key),
        ...spot,
        path: file.path,
        code: line.text,
      });
    }
    const common = { language: languageOf(file.path), onComment: begin };
    switch (row.kind) {
      case "file":
        return heading(file);
      case "note":
        return <p class="diff-note">{row.text}</p>;
      case "loading":
        return <Pending file={file} load={review.loadFile} />;
      case "hunk":
        return <div class="diff-hunk mono clip">{visible(row.hunk.header)}</div>;
      case "line":
        return <DiffLine {...common} hunk={row.hunk} line={row.line} other={row.other} sides={["old", "new"]} />;
      case "pair":
        return (
          <div class="diff-pair">
            <DiffLine {...common} hunk={row.hunk} line={row.pair[0]} other={row.pair[1]} sides={["old"]} />
            <DiffLine {...common} hunk={row.hunk} line={row.pair[1]} other={row.pair[0]} sides={["new"]} />
          </div>
        );
      default: {
        const key = spotKey(row.comment);
        const comment = comments.find((each) => spotKey(each) === key);
        const takeFocus = () => begun.current === key && !(begun.current = "");
        return (
          comment && (
            <CommentBox
              comment={comment}
              adrift={row.adrift}
              takeFocus={takeFocus}
              onChange={(next) => onComment(key, next)}
            />
          )
        );
      }
    }
  }

  return (
    <div class="panes">
      <LongList
        class="side-pane wide-only"
        label="Changed files"
        items={files}
        height={() => 28}
        onEnd={review.loadMore}
      >
        {(file) => (
          <button
            type="button"
            class="side-item"
            aria-current={file === current}
            title={file.path}
            onClick={() => goTo(file)}
          >
            <span class={classes("mono status", file.status)} title={file.status}>
              {letters[file.status]}
            </span>
            <span class="clip grow">
              {visible(file.path.slice(file.path.lastIndexOf("/") + 1))}{" "}
              <span class="muted small">{visible(file.path.slice(0, Math.max(file.path.lastIndexOf("/"), 0)))}</span>
            </span>
          </button>
        )}
      </LongList>
      <div class="main-pane diff">
        {current && rows[top]?.kind !== "file" && <div class="pinned">{heading(current)}</div>}
        <LongList
          label="Diff"
          items={rows}
          keyOf={(row) => row.key}
          height={(row) => heights[row.kind]}
          target={target}
          onTop={setTop}
          onEnd={review.loadMore}
        >
          {draw}
        </LongList>
      </div>
    </div>
  );
}

/** Loads a file's diff unless it is scrolled past at once. */
function Pending({ file, load }: { file: ChangedFile; load: Review["loadFile"] }) {
  const { mutate, error } = useAction(() => load(file));
  useEffect(() => {
    const timer = setTimeout(mutate, 80);
    return () => clearTimeout(timer);
  }, [mutate, load]); // It is a new one for each comparison.
  return (
    <p class="diff-note pending">
      {error ? (
        <Button compact onClick={() => mutate()}>
          Try again
        </Button>
      ) : (
        "Loading…"
      )}
    </p>
  );
}
