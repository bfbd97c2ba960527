import { Check } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useGet } from "../../api/queries";
import { useRuntime } from "../../app/runtime";
import { useWorkspace } from "../../app/workspace";
import { Button, classes } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { Page } from "../../ui/Page";
import { Loaded } from "../../ui/States";
import { NewAgentButton } from "../agents/NewAgent";
import { useMachines } from "../machines/useMachines";
import "./start.css";

export default function StartPage() {
  const { to } = useWorkspace();
  const { AddMachine } = useRuntime();
  const machines = useMachines();
  const machine = machines.data?.machines.find(({ online, guest }) => online && !guest)?.name;
  const folders = useGet(
    "/machines/{machine}/folders",
    { path: { machine: machine ?? "" } },
    {
      enabled: Boolean(machine),
      refetchInterval: ({ state }) => !state.data?.folders.length && 1500,
    },
  );
  const folder = folders.data?.folders[0]?.name;
  const place = machine && folder ? { machine, folder } : undefined;
  return (
    <Page title="Get started">
      <Loaded query={machines}>
        {() => (
          <ol class="start">
            <Step number={1} title="Add your machine" done={machine && `${machine} is connected.`} due>
              <AddMachine />
            </Step>
            <Step number={2} title="Share a folder" done={folder && `${folder} is shared.`} due={Boolean(machine)}>
              <p class="muted">Only what you share can be read from here. On {machine}, run:</p>
              <Copyable text="agentteam share ~/path/to/project --write" />
            </Step>
            <Step number={3} title="Create an agent" due={Boolean(machine)}>
              <p class="muted">
                It runs on {machine} with the login that its program has there, and asks before it acts.
              </p>
              <div class="row wrap">
                <NewAgentButton tone={place && "primary"} preset={{ machine, folder }} />
                {place && <Button href={to.files(place)}>Browse {folder}</Button>}
              </div>
            </Step>
          </ol>
        )}
      </Loaded>
    </Page>
  );
}

function Step({
  number,
  title,
  done,
  due,
  children,
}: {
  number: number;
  title: string;
  done?: string;
  due: boolean;
  children: ComponentChildren;
}) {
  return (
    <li class={classes(done && "done", !due && "muted")}>
      <span class="step-number" aria-hidden="true">
        {done ? <Check /> : number}
      </span>
      <div class="stack">
        <h2>{title}</h2>
        {done ? (
          <p class="muted" role="status">
            {done}
          </p>
        ) : (
          due && children
        )}
      </div>
    </li>
  );
}
