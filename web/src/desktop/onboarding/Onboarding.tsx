import { LogOut, Plus } from "lucide-preact";
import { forgetDrafts } from "../../app/signOut";
import { Button } from "../../ui/Button";
import { Form } from "../../ui/Form";
import { Badge, Notice } from "../../ui/Marks";
import { Row, Rows, Section, SoloPage } from "../../ui/Page";
import { Loaded, Loading } from "../../ui/States";
import { useStore } from "../../ui/store";
import { toastFailure, useAction } from "../../ui/Toasts";
import { ComputerFields, computerOf } from "../ComputerFields";
import { Trouble } from "../Notices";
import type { SignedIn, Target } from "../schema";
import { connection, serverName, step, useSelection } from "../state";
import { SignIn, type Frame } from "./SignIn";
import { activate, open, useTargets } from "./targets";

export const StepPage: Frame = ({ title, children }) => (
  <SoloPage title={title}>
    <Trouble />
    {children}
  </SoloPage>
);

const back = () => step.set(undefined);
const choose = () => step.set({ name: "choose" });

function enter({ targets, joined }: SignedIn) {
  const selected = connection.selection.value?.target?.id;
  const target =
    targets.find(({ workspace_id }) => workspace_id === joined) ??
    targets.find(({ id }) => id === selected || targets.length === 1);
  choose();
  if (target) open(target).catch(toastFailure);
}

/** Leads from nothing, or from another workspace, into a workspace. */
export function Onboarding() {
  const shown = useStore(step);
  if (shown?.name === "sign in") return <SignIn Frame={StepPage} url={shown.url} onCancel={back} onSignedIn={enter} />;
  if (shown?.name !== "computer") return <Workspaces key={shown?.name} />;
  return (
    <StepPage title="Set up this computer">
      <Form
        action="Continue"
        cancel="Back"
        onCancel={choose}
        onSubmit={(values) => activate(shown.target, computerOf(values))}
      >
        <p class="muted">
          If you have no machine in the workspace <strong>{shown.target.workspace_name}</strong> yet, this computer
          becomes your first.
        </p>
        <ComputerFields />
      </Form>
    </StepPage>
  );
}

function Workspaces() {
  const query = useTargets();
  const { data, error } = query;
  const [selected, asked] = [useSelection()?.target, useStore(step)];
  if (!data && !error) return <Loading />;
  const problem = data?.problem && <Notice tone="warn">{data.problem}</Notice>;
  if (data?.targets.length === 0 && !problem && !asked) return <SignIn Frame={StepPage} onSignedIn={enter} />;
  return (
    <StepPage title="Choose a workspace">
      {problem}
      <Loaded query={query}>
        {({ targets }) =>
          targets.length === 0 ? (
            <p class="muted">You are in no workspace. An owner of one can send you an invitation.</p>
          ) : (
            Array.from(
              Map.groupBy(targets, (target) => target.server_url),
              ([url, there]) => <Server key={url} url={url} targets={there} />,
            )
          )
        }
      </Loaded>
      <div class="actions">
        {selected && asked && <Button onClick={back}>Back</Button>}
        <Button icon={Plus} onClick={() => step.set({ name: "sign in" })}>
          Add a server
        </Button>
      </div>
    </StepPage>
  );
}

const troubles = { sign_in_required: "Signed out", unreachable: "No connection", quarantined: "Needs repair" };

function Server({ url, targets }: { url: string; targets: Target[] }) {
  const { user, user_id: userId = "" } = targets.find((target) => target.user) ?? {};
  const opening = useAction(open);
  const signOut = useAction(() => connection.signOut(url).then(() => forgetDrafts(userId)));
  return (
    <Section
      title={serverName(url)}
      hint={user ? `Signed in as ${user}` : "This computer has joined it."}
      actions={
        user && (
          <Button
            tone="quiet"
            icon={LogOut}
            label={`Sign out of ${serverName(url)}`}
            busy={signOut.isPending}
            onClick={() => signOut.mutate()}
          />
        )
      }
    >
      <Rows>
        {targets.map((target) => (
          <Row key={target.id} title={target.workspace_name || target.machine_name}>
            {target.state !== "ready" && <Badge tone="warn">{troubles[target.state]}</Badge>}
            {target.state === "sign_in_required" ? (
              <Button compact onClick={() => step.set({ name: "sign in", url })}>
                Sign in
              </Button>
            ) : (
              <Button
                compact
                label={`Open ${target.workspace_name}`}
                busy={opening.isPending && opening.variables.id === target.id}
                onClick={() => opening.mutate(target)}
              >
                Open
              </Button>
            )}
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
