import { useQuery } from "@tanstack/preact-query";
import { body } from "../api/client";
import { Choices, Field, type Values } from "../ui/Form";
import type { ComputerRequest } from "./schema";
import { connection } from "./state";

export const useDescriptor = () =>
  useQuery({ queryKey: ["runtime"], queryFn: () => body(connection.local.GET("/api/internal/runtime")) }).data;

/** Asks what this computer is to be as a machine. */
export function ComputerFields() {
  return (
    <>
      <Field label="Machine name">
        <input name="machine" maxLength={63} placeholder={useDescriptor()?.machine_name} autocapitalize="none" />
      </Field>
      <Choices
        one
        label="May it run agents?"
        name="agents"
        options={[
          {
            value: "yes",
            label: "Yes",
            hint: "Whoever controls the server can then run programs here.",
            checked: true,
          },
          { value: "no", label: "No", hint: "It only serves the folders that you share." },
        ]}
      />
    </>
  );
}

export const computerOf = (values: Values): ComputerRequest => ({
  name: values.text("machine"),
  no_agents: values.text("agents") !== "yes",
});
