import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, classes } from "./Button";
import { Form, type FormProps } from "./Form";
import { Notice } from "./Marks";

export interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children?: ComponentChildren;
}

/** Keeps a dialog element open and modal while it is mounted. */
export function useModal({ onOutside }: { onOutside?: () => void } = {}) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    const opener = document.activeElement;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => queueMicrotask(() => opener instanceof HTMLElement && opener.focus());
  }, []);
  useLayoutEffect(() => {
    const dialog = ref.current;
    // A click on the backdrop has the dialog itself as its target.
    if (dialog) dialog.onclick = (event) => (event.target === dialog ? onOutside?.() : undefined);
  });
  return ref;
}

const hasTyping = (dialog: HTMLDialogElement) =>
  Array.from(dialog.querySelectorAll("textarea")).some(
    ({ value, defaultValue }) => value !== defaultValue.replaceAll("\r\n", "\n"),
  );

export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const id = useId();
  const [warned, setWarned] = useState(false);
  // Escape is easily pressed once too often. After a confirm(), Electron on Windows would take no more typing.
  function keepTyping(event: Event & { currentTarget: HTMLDialogElement }) {
    // A file picker's own "cancel" bubbles.
    if (warned || event.target !== event.currentTarget || !hasTyping(event.currentTarget)) return;
    event.preventDefault();
    setWarned(true);
  }
  return (
    <dialog
      ref={useModal()}
      class={classes("dialog", wide && "wide")}
      aria-labelledby={id}
      onClose={onClose}
      onCancel={keepTyping}
      onInput={() => setWarned(false)}
    >
      <header class="row">
        <h2 id={id} class="grow">
          {title}
        </h2>
        <Button tone="quiet" icon={X} label="Close" onClick={onClose} />
      </header>
      <div class="stack">
        {warned && <Notice tone="warn">Press Escape again to close this, and lose what you typed.</Notice>}
        {children}
      </div>
    </dialog>
  );
}

/** A form, or a question to confirm, that closes once onSubmit has succeeded. */
export function FormDialog({ title, wide, onClose, onSubmit, ...form }: DialogProps & FormProps) {
  return (
    <Dialog title={title} wide={wide} onClose={onClose}>
      <Form {...form} onCancel={onClose} onSubmit={(values) => onSubmit(values).then(onClose)} />
    </Dialog>
  );
}
