import { useMutation } from "@tanstack/preact-query";
import { ArrowUp, Paperclip, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { body } from "../../api/client";
import { Problem } from "../../api/problem";
import { useApi } from "../../api/queries";
import type { Attachment, Conversation, Sent } from "../../api/schema";
import { useWorkspace } from "../../app/workspace";
import { Button } from "../../ui/Button";
import { Notice } from "../../ui/Marks";
import { useSaved } from "../../ui/store";
import { useAction } from "../../ui/Toasts";
import { useMentionable } from "./Channel";
import { useMentions } from "./Mentions";

interface Draft {
  text: string;
  attachments: Attachment[];
  /** Stays until the draft changes, so sending again after a lost answer posts nothing twice. */
  key: string;
}

const blank: Draft = { text: "", attachments: [], key: "" };
const hasKeyboard = matchMedia("not (pointer: coarse)");

export function Composer({
  conversation,
  thread,
  onSent,
}: {
  conversation: Conversation;
  thread?: string;
  onSent: (sent: Sent) => void;
}) {
  const api = useApi();
  const { me } = useWorkspace();
  const input = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const [draft = blank, setDraft] = useSaved<Draft>(`draft/${me.id}/${thread ?? conversation.id}`);
  const edit = (change: (now: Draft) => Partial<Draft>) =>
    setDraft((now = blank) => {
      const next = { ...now, ...change(now), key: crypto.randomUUID() };
      return next.text || next.attachments.length > 0 ? next : undefined;
    });
  const mentions = useMentions(input, useMentionable(conversation), (text) => edit(() => ({ text })));

  const send = useMutation({
    async mutationFn({ text, attachments, key }: Draft) {
      const sent = await body(
        api.POST("/conversations/{conversation}/messages", {
          params: { path: { conversation: conversation.id }, header: { "Idempotency-Key": key } },
          body: { text, thread, attachments: attachments.map((each) => each.id) },
        }),
      );
      // What was typed in the meantime is the next message.
      edit((now) => ({
        text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
        attachments: now.attachments.filter((each) => !attachments.some((gone) => gone.id === each.id)),
      }));
      onSent(sent);
    },
  });
  const attach = useAction(async (files: File[]) => {
    for (const file of files) {
      const route = `/conversations/${conversation.id}/attachments?name=${encodeURIComponent(file.name)}`;
      const attachment = (await (await api.raw(route, { method: "POST", body: file })).json()) as Attachment;
      edit((now) => ({ attachments: [...now.attachments, attachment] }));
    }
  });

  const ready = (draft.text.trim() !== "" || draft.attachments.length > 0) && !send.isPending && !attach.isPending;
  function onKeyDown(event: KeyboardEvent) {
    // In Safari the Enter that ends a composition has only this code to tell it by.
    if (event.isComposing || event.keyCode === 229 || mentions.onKeyDown(event)) return;
    if (event.key === "Enter" && !event.shiftKey && (hasKeyboard.matches || event.metaKey || event.ctrlKey)) {
      event.preventDefault();
      if (ready) send.mutate(draft);
    }
  }
  function takeFiles(event: Event, files?: FileList | null) {
    if (!files?.length) return;
    event.preventDefault();
    attach.mutate(Array.from(files));
  }
  function onPaste(event: ClipboardEvent) {
    // Office programs add a picture of the text that was copied.
    const isText = ["text/plain", "text/html"].every((type) => event.clipboardData?.types.includes(type));
    if (!isText) takeFiles(event, event.clipboardData?.files);
  }
  useEffect(() => {
    if (hasKeyboard.matches) input.current?.focus();
  }, []);

  const label = thread
    ? "Reply in the thread"
    : `Message ${conversation.kind === "channel" ? "#" : ""}${conversation.name}`;
  return (
    <div class="composer">
      {send.error && (
        <Notice tone="bad">
          {send.error instanceof Problem && send.error.unreachable
            ? "No answer came from the server. Your message is kept, and sending it again will not post it twice."
            : send.error.message}
        </Notice>
      )}
      <div class="composer-box">
        {mentions.list}
        {draft.attachments.length > 0 && (
          <div class="row wrap attached">
            {draft.attachments.map(({ id, name }) => (
              <span key={id} class="chip">
                <span class="clip">{name}</span>
                <Button
                  tone="quiet"
                  compact
                  icon={X}
                  label={`Remove ${name}`}
                  onClick={() => edit((now) => ({ attachments: now.attachments.filter((each) => each.id !== id) }))}
                />
              </span>
            ))}
          </div>
        )}
        <Button
          tone="quiet"
          icon={Paperclip}
          label="Attach files"
          busy={attach.isPending}
          onClick={() => picker.current?.click()}
        />
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            takeFiles(event, event.currentTarget.files);
            event.currentTarget.value = "";
          }}
        />
        <textarea
          ref={input}
          aria-label={label}
          placeholder={label}
          rows={draft.text.split("\n").length}
          value={draft.text}
          {...mentions.aria}
          onInput={({ currentTarget: { value } }) => {
            edit(() => ({ text: value }));
            mentions.update();
          }}
          onKeyDown={onKeyDown}
          onClick={mentions.update}
          onPaste={onPaste}
          onDrop={(event) => takeFiles(event, event.dataTransfer?.files)}
        />
        <Button
          tone="primary"
          icon={ArrowUp}
          label="Send"
          busy={send.isPending}
          disabled={!ready}
          onClick={() => send.mutate(draft)}
        />
      </div>
    </div>
  );
}
