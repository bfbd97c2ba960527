import { useMutation } from "@tanstack/preact-query";
import { Check, CircleAlert, X } from "lucide-preact";
import { Button } from "./Button";
import { Store, useStore } from "./store";

interface Toast {
  text: string;
  failed?: boolean;
  undo?: () => Promise<unknown>;
}

const toasts = new Store<Toast[]>([]);
const dismiss = (shown: Toast) => toasts.set(toasts.value.filter((other) => other !== shown));

export function toast(text: string, options?: Omit<Toast, "text">): void {
  const shown = { text, ...options };
  toasts.set([...toasts.value.slice(-2), shown]);
  setTimeout(() => dismiss(shown), shown.failed || shown.undo ? 12_000 : 4000);
}

export const toastFailure = (error: Error) => toast(error.message, { failed: true });

/** What a button does. A failure shows as a toast. */
export function useAction<Input = void, Output = unknown>(act: (input: Input) => Promise<Output>) {
  return useMutation({ mutationFn: act, onError: toastFailure });
}

export function Toasts() {
  function undo(shown: Toast) {
    dismiss(shown);
    shown.undo?.().catch(toastFailure);
  }
  return (
    <div class="toasts" role="status">
      {useStore(toasts).map((shown, i) => (
        <div key={i} class={`row tone-${shown.failed ? "bad" : "good"}`}>
          {shown.failed ? <CircleAlert /> : <Check />}
          <span class="grow">{shown.text}</span>
          {shown.undo && (
            <Button compact onClick={() => undo(shown)}>
              Undo
            </Button>
          )}
          <Button tone="quiet" icon={X} label="Dismiss" onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
