import { toastFailure } from "../ui/Toasts";
import { useRuntime } from "./runtime";

/** Ends the login, and forgets what the person typed on this device and did not send. */
export function useSignOut(): () => void {
  const runtime = useRuntime();
  function forget() {
    for (const key of Object.keys(localStorage)) if (/^(draft|comments)\//.test(key)) localStorage.removeItem(key);
  }
  return () => void runtime.signOut().then(forget, toastFailure);
}
