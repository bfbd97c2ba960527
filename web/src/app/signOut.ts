import { toastFailure } from "../ui/Toasts";
import { useRuntime } from "./runtime";

/** Ends the login, and forgets what the person typed on this device and did not send. */
export function useSignOut(user: string): () => void {
  const runtime = useRuntime();
  function forget() {
    // The device may hold drafts of another login, at another server.
    const own = (key: string) => key.startsWith(`draft/${user}/`) || key.startsWith(`comments/${user}/`);
    for (const key of Object.keys(localStorage).filter(own)) localStorage.removeItem(key);
  }
  return () => void runtime.signOut().then(forget, toastFailure);
}
