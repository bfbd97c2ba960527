import { useApi } from "../../api/queries";
import { toast, useAction } from "../../ui/Toasts";

/** Ends all of the person's join strings that have not been used. */
export function useUninvite() {
  const api = useApi();
  return useAction(async () => {
    await api.DELETE("/machine-invites");
    toast("Your unused join strings have ended. Machines that have joined stay.");
  });
}
