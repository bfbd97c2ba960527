import { AppWindow } from "lucide-preact";
import { useState } from "preact/hooks";
import { hasCode } from "../api/problem";
import { Disconnected } from "../app/Shell";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Notice } from "../ui/Marks";
import { Row } from "../ui/Page";
import { Store, useStore } from "../ui/store";
import { useAction } from "../ui/Toasts";
import { useDescriptor } from "./ComputerFields";
import { SignIn, type Frame } from "./onboarding/SignIn";
import { connection, host, serverName, update, useSelection } from "./state";

/** Tells of a reconciliation that failed. */
export function Trouble() {
  const trouble = useStore(connection.trouble);
  const retry = useAction(connection.reconcile);
  return trouble ? (
    <Notice
      tone="bad"
      action={
        <Button compact busy={retry.isPending} onClick={() => retry.mutate()}>
          Retry
        </Button>
      }
    >
      This window could not renew its session. {trouble.message}
    </Notice>
  ) : null;
}

/** What the person has put off until the page is next loaded. */
const dismissed = new Store<string[]>([]);

export function ConnectionNotice({ failure, retry }: { failure: Error | undefined; retry: () => void }) {
  const { target, setup_error: setupError } = useSelection() ?? {};
  const trouble = useStore(connection.trouble);
  const version = useStore(update);
  const hidden = useStore(dismissed);
  const dismiss = (what: string, label: string) => (
    <Button tone="quiet" compact onClick={() => dismissed.set([...hidden, what])}>
      {label}
    </Button>
  );
  if (trouble) return <Trouble />;
  if (target && (target.state === "sign_in_required" || hasCode(failure, "SIGN_IN_REQUIRED")))
    return <SignInAgain url={target.server_url} user={target.user} />;
  // The host is mending a refused bearer already, and says so if it cannot.
  if (failure && !hasCode(failure, "UI_SESSION_INVALID")) return <Disconnected failure={failure} retry={retry} />;
  if (setupError && !hidden.includes(setupError))
    return (
      <Notice tone="warn" action={dismiss(setupError, "Dismiss")}>
        This computer could not be set up as a machine. {setupError}
      </Notice>
    );
  if (!version || hidden.includes(version)) return null;
  return <Notice action={[dismiss(version, "Later"), <UpdateButton key="now" />]}>Version {version} is out.</Notice>;
}

const InDialog: Frame = ({ title, onCancel = () => {}, children }) => (
  <Dialog title={title} onClose={onCancel}>
    {children}
  </Dialog>
);

function SignInAgain({ url, user }: { url: string; user?: string }) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <Notice
        tone="warn"
        action={
          <Button compact onClick={() => setOpen(true)}>
            Sign in again
          </Button>
        }
      >
        Your login at {serverName(url)} has ended. What you type is kept.
      </Notice>
      {open && <SignIn Frame={InDialog} url={url} user={user} onCancel={close} onSignedIn={close} />}
    </>
  );
}

function UpdateButton() {
  const install = useAction(() => host.update());
  return (
    <Button compact busy={install.isPending} onClick={() => install.mutate()}>
      Update and restart
    </Button>
  );
}

export function Version() {
  const newer = useStore(update);
  const data = useDescriptor();
  return (
    <Row
      icon={AppWindow}
      title="Version"
      detail={[data?.version, newer && `${newer} is out`].filter(Boolean).join(" · ")}
    >
      {newer && <UpdateButton />}
    </Row>
  );
}
