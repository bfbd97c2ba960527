import { useQuery } from "@tanstack/preact-query";
import { Laptop, Server } from "lucide-preact";
import { useState } from "preact/hooks";
import { body } from "../api/client";
import { useRefresh } from "../api/queries";
import { JoinInstructions } from "../pages/machines/JoinInstructions";
import { Button } from "../ui/Button";
import { Form } from "../ui/Form";
import { Row, Rows } from "../ui/Page";
import { toast } from "../ui/Toasts";
import { ComputerFields, computerOf } from "./ComputerFields";
import type { Target } from "./schema";
import { connection } from "./state";

function standing({ computer, machine_name }: Target): string {
  return {
    bound: `It is the machine ${machine_name}.`,
    none: "It needs no command.",
    elsewhere: `It has joined this server for another workspace or person. Run "agentteam leave" first.`,
    unverified: "It has joined before, and the server has not confirmed that.",
  }[computer];
}

/** This computer, as the server has just confirmed it, and the way to add any other. */
export function AddMachine() {
  const refresh = useRefresh();
  const [chosen, choose] = useState<"this" | "other">();
  const check = useQuery({
    queryKey: ["this computer"],
    gcTime: 0,
    queryFn: () => body(connection.local.POST("/api/internal/computer/check")),
  });
  const computer = check.error ? "unverified" : check.data?.computer;
  const detail = check.error?.message ?? (check.data ? standing(check.data) : "Asking the server…");
  return (
    <>
      <Rows>
        <Row icon={Laptop} title="This computer" detail={<span class="whole">{detail}</span>}>
          {computer === "unverified" ? (
            <Button compact busy={check.isFetching} onClick={() => void check.refetch()}>
              Check again
            </Button>
          ) : (
            <Button compact disabled={computer !== "none"} pressed={chosen === "this"} onClick={() => choose("this")}>
              {computer === "bound" ? "Already added" : "Add it"}
            </Button>
          )}
        </Row>
        <Row icon={Server} title="Another machine" detail={<span class="whole">It joins from a terminal.</span>}>
          <Button compact pressed={chosen === "other"} onClick={() => choose("other")}>
            Get the command
          </Button>
        </Row>
      </Rows>
      {chosen === "other" && <JoinInstructions />}
      {chosen === "this" && computer === "none" && (
        <Form
          action="Add this computer"
          onSubmit={async (values) => {
            const added = await body(connection.local.POST("/api/internal/computer", { body: computerOf(values) }));
            toast(`${added.machine_name} is connected.`);
            choose(undefined);
            await Promise.all([check.refetch(), refresh("/machines")]);
          }}
        >
          <ComputerFields />
        </Form>
      )}
    </>
  );
}
