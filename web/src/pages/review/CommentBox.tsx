import { Trash2 } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { Button } from "../../ui/Button";
import type { Comment } from "./comments";

interface CommentBoxProps {
  comment: Comment;
  adrift?: boolean;
  /** True only for a comment that was begun just now, and not for one that scrolls back into view. */
  takeFocus: () => boolean;
  onChange: (comment: Comment | undefined) => void;
}

/** Each key that is typed is kept, so there is nothing to save. */
export function CommentBox({ comment, adrift, takeFocus, onChange }: CommentBoxProps) {
  const input = useRef<HTMLTextAreaElement>(null);
  useEffect(() => {
    if (takeFocus()) input.current?.focus();
  });
  return (
    <div class="diff-comment">
      {adrift && (
        <p class="muted small clip">
          Line {comment.line} has changed since. It was: <code>{comment.code}</code>
        </p>
      )}
      <div class="row">
        <textarea
          ref={input}
          class="grow"
          rows={2}
          aria-label={`Comment on line ${comment.line}`}
          placeholder="What should change here?"
          value={comment.text}
          onInput={(event) => onChange({ ...comment, text: event.currentTarget.value })}
          onKeyDown={(event) => event.key === "Escape" && !comment.text.trim() && onChange(undefined)}
        />
        <Button tone="quiet" icon={Trash2} label="Remove the comment" onClick={() => onChange(undefined)} />
      </div>
    </div>
  );
}
