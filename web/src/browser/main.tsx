import { useLocation } from "preact-iso";
import { useEffect } from "preact/hooks";
import { createApi } from "../api/client";
import { Problem } from "../api/problem";
import { ApiContext, useGet } from "../api/queries";
import { App } from "../app/App";
import { mount } from "../app/mount";
import { Failure, Loading } from "../ui/States";
import { LinkPage } from "./LinkPage";
import { watchNotifications } from "./Notifications";
import { refusals, runtime } from "./runtime";
import { SignIn } from "./SignIn";

// A link's secret leaves the address bar and the history at once.
const secret = ["/signin", "/invite"].includes(location.pathname) ? location.hash.slice(1) : "";
if (secret) history.replaceState(null, "", location.pathname);
// Opening a second link in the same tab loads no new page.
addEventListener("hashchange", () => location.reload());

function Browser() {
  const { route } = useLocation();
  const { data, error, refetch, errorUpdateCount } = useGet("/api/v1/me");
  useEffect(() => refusals.subscribe(() => void refetch({ cancelRefetch: false })), [refetch]);
  useEffect(() => watchNotifications(route), []); // oxlint-disable-line react/exhaustive-deps
  // While it is asked again, a query without data has no error, and the form must not go.
  const signedOut = error ? error instanceof Problem && error.status === 401 : !data && errorUpdateCount > 0;
  if (!data && !signedOut)
    return error ? (
      <main class="solo">
        <Failure error={error} retry={refetch} />
      </main>
    ) : (
      <Loading />
    );
  if (secret) return <LinkPage secret={secret} user={signedOut ? undefined : data?.user} />;
  return data && !signedOut ? <App runtime={runtime} user={data.user} workspaces={data.workspaces} /> : <SignIn />;
}

mount(
  <ApiContext.Provider value={createApi(runtime.transport)}>
    <Browser />
  </ApiContext.Provider>,
);
