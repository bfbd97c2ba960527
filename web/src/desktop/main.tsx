import { useLocation } from "preact-iso";
import { useLayoutEffect } from "preact/hooks";
import { mount } from "../app/mount";
import { Failure, Loading } from "../ui/States";
import { useStore } from "../ui/store";
import { InEpoch } from "./InEpoch";
import { Onboarding } from "./onboarding/Onboarding";
import { keepResourcesFresh } from "./resources";
import { connection, host, step, update, useSelection } from "./state";

function Desktop() {
  const { route } = useLocation();
  const selection = useSelection();
  const trouble = useStore(connection.trouble);
  const shown = useStore(step);
  useLayoutEffect(() => {
    // Two servers may each have a workspace of the same name, so no URL outlasts an epoch.
    connection.switching.subscribe(() => route("/", true));
    host.subscribe((event) => {
      if (event.type === "update") update.set(event.version);
      if (event.type !== "navigate") return;
      step.set(undefined);
      route(event.path);
    });
    void connection.reconcile();
  }, []); // oxlint-disable-line react/exhaustive-deps

  if (!selection)
    return trouble ? (
      <main class="solo">
        <Failure error={trouble} retry={connection.reconcile} />
      </main>
    ) : (
      <Loading />
    );
  const { epoch, target } = selection;
  return target && !shown ? <InEpoch key={epoch.number} epoch={epoch} target={target} /> : <Onboarding />;
}

keepResourcesFresh(connection);
mount(<Desktop />);
