import { toastFailure } from "../ui/Toasts";
import { useRuntime } from "./runtime";

/** Forgets what a person typed on this device and did not send. */
export function forgetDrafts(user: string): void {
  // The device may hold drafts of another login, at another server.
  const own = (key: string) => key.startsWith(`draft/${user}/`) || key.startsWith(`comments/${user}/`);
  for (const key of Object.keys(localStorage).filter(own)) localStorage.removeItem(key);
}

export function useSignOut(user: string): () => void {
  const runtime = useRuntime();
  return () => void runtime.signOut().then(() => forgetDrafts(user), toastFailure);
}
