import { Check, Copy } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button } from "./Button";
import { toastFailure } from "./Toasts";

export function CopyButton({ text, label = "Copy", compact }: { text: string; label?: string; compact?: boolean }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return (
    <Button
      tone="quiet"
      compact={compact}
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : label}
      onClick={() => copy().catch(toastFailure)}
    />
  );
}

/** A command, a link or a secret that is there to be copied. */
export function Copyable({ text }: { text: string }) {
  return (
    <div class="copyable">
      <pre>{text}</pre>
      <CopyButton text={text} />
    </div>
  );
}
