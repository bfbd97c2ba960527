import { Bell } from "lucide-preact";
import { useApi, useGet, useRefresh } from "../api/queries";
import type { PushSubscription } from "../api/schema";
import { Button } from "../ui/Button";
import { Row } from "../ui/Page";
import { useAction } from "../ui/Toasts";

// Browsers have no service workers on a connection that they do not trust.
const workers = navigator.serviceWorker as ServiceWorkerContainer | undefined;
const register = () => workers?.register("/worker.js");

/** Starts the service worker, and opens the page of a notification that is clicked. Returns how to stop. */
export function watchNotifications(open: (path: string) => void): () => void {
  const life = new AbortController();
  // Switching notifications on tries again, and says why it fails.
  register()?.catch(() => {});
  workers?.addEventListener("message", ({ data }: MessageEvent<string>) => open(data), life);
  return () => life.abort();
}

async function subscribe(key: string): Promise<PushSubscription> {
  if (!workers || !("PushManager" in window))
    throw new Error("This browser has no push here. On an iPhone, add the app to the Home Screen first.");
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("The browser blocks notifications from this site. Allow them in its settings.");
  await register();
  const { pushManager } = await workers.ready;
  // One that is left over may be for another key.
  await (await pushManager.getSubscription())?.unsubscribe();
  return (
    await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key })
  ).toJSON() as PushSubscription;
}

export function Notifications() {
  const api = useApi();
  const refresh = useRefresh();
  const push = useGet("/api/v1/push").data;
  const toggle = useAction(async ({ key, subscribed }: NonNullable<typeof push>) => {
    await (subscribed
      ? api.DELETE("/api/v1/push/subscription")
      : api.PUT("/api/v1/push/subscription", { body: await subscribe(key) }));
    await refresh("/api/v1/push");
  });
  return (
    <Row icon={Bell} title="Notifications on this device" detail="For requests, finished turns and failures.">
      {push && (
        <Button compact busy={toggle.isPending} onClick={() => toggle.mutate(push)}>
          {push.subscribed ? "Turn off" : "Turn on"}
        </Button>
      )}
    </Row>
  );
}
