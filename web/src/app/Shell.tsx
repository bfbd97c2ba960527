import { useLocation } from "preact-iso";
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Problem } from "../api/problem";
import { Button } from "../ui/Button";
import { useModal } from "../ui/Dialog";
import { Notice } from "../ui/Marks";
import { OpenNavigation } from "../ui/Page";
import { useStore } from "../ui/store";
import { Jump } from "./Jump";
import { useRuntime } from "./runtime";
import "./shell.css";
import { Sidebar } from "./Sidebar";
import { Views } from "./Views";
import { useWorkspace } from "./workspace";

export function Shell() {
  const { events } = useWorkspace();
  const { ConnectionNotice = Disconnected } = useRuntime();
  const { url } = useLocation();
  const main = useRef<HTMLElement>(null);
  const [overlay, setOverlay] = useState<"navigation" | "jump">();
  const close = () => setOverlay(undefined);
  const jump = () => setOverlay("jump");
  useLayoutEffect(close, [url]);
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      setOverlay("jump");
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);

  return (
    <div class="shell">
      <nav class="sidebar wide-only" aria-label="Workspace">
        <Button class="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </Button>
        <Sidebar onJump={jump} />
      </nav>
      <main ref={main} tabIndex={-1}>
        <ConnectionNotice failure={useStore(events.failure)} retry={events.reconnect} />
        <OpenNavigation.Provider value={useCallback(() => setOverlay("navigation"), [])}>
          <Views />
        </OpenNavigation.Provider>
      </main>
      {overlay === "navigation" && <Drawer onJump={jump} onClose={close} />}
      {overlay === "jump" && <Jump onClose={close} />}
    </div>
  );
}

function Drawer({ onJump, onClose }: { onJump: () => void; onClose: () => void }) {
  return (
    <dialog ref={useModal({ onOutside: onClose })} class="drawer" aria-label="Navigation" onClose={onClose}>
      <nav class="sidebar">
        <Sidebar onJump={onJump} />
      </nav>
    </dialog>
  );
}

export function Disconnected({ failure, retry }: { failure: Error | undefined; retry: () => void }) {
  if (!failure) return null;
  const away = failure instanceof Problem && failure.unreachable;
  return (
    <Notice
      tone="warn"
      action={
        <Button compact onClick={retry}>
          Try now
        </Button>
      }
    >
      {away ? "No connection to the server. Reconnecting… What you type is kept." : failure.message}
    </Notice>
  );
}
