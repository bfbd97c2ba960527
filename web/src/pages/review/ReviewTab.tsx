import { CircleCheck, GitBranch, History, RefreshCw, Send } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { standsFor } from "../../api/names";
import { hasCode } from "../../api/problem";
import { useGet } from "../../api/queries";
import type { ChangedFile, ReviewRequest, Summary } from "../../api/schema";
import { isAt, type Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button, Segments } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { count } from "../../ui/format";
import { Markdown } from "../../ui/Markdown";
import { Badge, LineCounts, Notice, Time } from "../../ui/Marks";
import { Row, Rows } from "../../ui/Page";
import { useNarrow } from "../../ui/scheme";
import { Empty, Loaded } from "../../ui/States";
import { useSaved } from "../../ui/store";
import { BaseChoice } from "./BaseChoice";
import { spotKey, type Comment } from "./comments";
import { Diff } from "./Diff";
import { DiscardDialog } from "./DiscardDialog";
import "./review.css";
import type { Layout } from "./rows";
import { SendComments, SendVerdict } from "./SendReview";
import { useReview, type Sides } from "./useReview";

export default function ReviewTab({ place, writable }: { place: Place; writable: boolean }) {
  const { me, id, to } = useWorkspace();
  const { query, route } = useLocation();
  const sides: Sides = { base: query.base, merge_base: query.merge_base, point: query.point, to: query.to };
  const narrow = useNarrow();
  const review = useReview(place, sides);
  const [layout = "unified", setLayout] = useSaved<Layout>("diff-layout");
  // Comments outlast a machine's name.
  const machine = useGet("/machines").data?.machines.find((each) => standsFor(place.machine, each))?.id;
  const [comments = [], setComments] = useSaved<Comment[]>(
    `comments/${me.id}/${id}/${machine ?? place.machine}/${place.folder.toLowerCase()}`,
  );
  // The dialog answers the request that it was opened for, even if another has come since.
  const [sending, setSending] = useState<{ request?: ReviewRequest }>();
  const [discarding, setDiscarding] = useState<ChangedFile>();
  const request = useGet("/inbox").data?.review_requests.find(
    (each) =>
      isAt(place, each) &&
      standsFor(query.agent ?? each.agent.id, each.agent) &&
      standsFor(query.conversation ?? each.conversation.id, each.conversation),
  );
  const written = comments.filter((comment) => comment.text.trim());
  const sendProps = {
    comments: written,
    onSent: () => setComments(() => undefined),
    onRemove: (comment: Comment) => onComment(spotKey(comment), undefined),
    onClose: () => setSending(undefined),
  };

  function onComment(key: string, comment: Comment | undefined) {
    setComments((all = []) => {
      const next = all.some((each) => spotKey(each) === key)
        ? all.flatMap((each) => (spotKey(each) === key ? (comment ?? []) : each))
        : all.concat(comment ?? []);
      return next.length > 0 ? next : undefined;
    });
  }

  return (
    <>
      <div class="toolbar wrap">
        <BaseChoice
          place={place}
          sides={sides}
          base={review.summary?.base}
          agent={query.agent}
          onChoose={(chosen) =>
            route(to.review(place, { ...chosen, agent: query.agent, conversation: query.conversation }))
          }
        />
        {review.summary && <Standing summary={review.summary} />}
        <span class="grow" />
        <Button
          tone="quiet"
          icon={RefreshCw}
          label="Compare again"
          busy={review.fetching}
          onClick={() => review.query.refetch()}
        />
        <span class="wide-only">
          <Segments
            label="Layout"
            value={layout}
            options={[
              ["unified", "Unified"],
              ["split", "Side by side"],
            ]}
            onChange={(next) => setLayout(() => next)}
          />
        </span>
        {(request || written.length > 0) && (
          <Button tone="primary" icon={Send} onClick={() => setSending({ request })}>
            {request ? "Finish the review" : `Send ${count(written.length, "comment")}`}
          </Button>
        )}
      </div>
      {request && (
        <div class="review-request">
          <Notice>
            <strong>{request.agent.name} asks for your review.</strong>
            <Markdown breaks text={request.summary} />
          </Notice>
        </div>
      )}
      {hasCode(review.query.error, "NO_BASE") ? (
        <Empty
          icon={History}
          title="There is nothing to compare with yet"
          actions={<Button href={to.folder(place, "points")}>Recovery points</Button>}
        >
          This folder is not a git repository. Save a recovery point, and what changes from then on shows here.
        </Empty>
      ) : (
        <Loaded query={review.query}>
          {(files) =>
            files.length === 0 ? (
              <Empty icon={CircleCheck} title="No changes">
                {review.summary?.totals.not_compared
                  ? "Nothing differs among the files that could be compared."
                  : "Nothing differs between the two sides."}
              </Empty>
            ) : (
              <Diff
                key={JSON.stringify(sides)}
                place={place}
                files={files}
                review={review}
                layout={narrow ? "unified" : layout}
                comments={comments}
                onComment={onComment}
                onDiscard={writable ? setDiscarding : undefined}
              />
            )
          }
        </Loaded>
      )}
      {sending &&
        (sending.request ? (
          <SendVerdict request={sending.request} {...sendProps} />
        ) : (
          <SendComments place={place} {...sendProps} />
        ))}
      {discarding && (
        <DiscardDialog
          place={place}
          sides={sides}
          base={review.summary?.base}
          file={discarding}
          onClose={() => setDiscarding(undefined)}
        />
      )}
    </>
  );
}

function Standing({ summary: { branch, operation, ahead, behind, against, commits, totals } }: { summary: Summary }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      {branch && (
        <span
          class="row muted small wide-only branch"
          title={against && `${ahead} ahead of ${against}, ${behind} behind`}
        >
          <GitBranch />
          <span class="clip">{branch}</span>
          {ahead > 0 && <span>↑{ahead}</span>}
          {behind > 0 && <span>↓{behind}</span>}
        </span>
      )}
      {operation && <Badge tone="warn">{operation} in progress</Badge>}
      {totals.files > 0 && (
        <span class="muted small">
          {count(totals.files, "file")} <LineCounts {...totals} />
        </span>
      )}
      {Boolean(totals.not_compared) && <Badge tone="warn">{totals.not_compared} under a git filter not compared</Badge>}
      {commits && commits.length > 0 && (
        <Button tone="quiet" compact onClick={() => setOpen(true)}>
          {count(commits.length, "commit")}
        </Button>
      )}
      {open && (
        <Dialog wide title="Commits since the base" onClose={() => setOpen(false)}>
          <Rows>
            {commits?.map(({ id, subject, author, time }) => (
              <Row
                key={id}
                title={subject}
                detail={
                  <>
                    {author} · <Time at={time} />
                  </>
                }
              >
                <code class="muted">{id.slice(0, 8)}</code>
              </Row>
            ))}
          </Rows>
        </Dialog>
      )}
    </>
  );
}
