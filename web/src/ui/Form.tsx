import { useMutation } from "@tanstack/preact-query";
import type { ComponentChildren } from "preact";
import { Button } from "./Button";
import { Notice } from "./Marks";

/** A submitted form's fields, by name. */
export interface Values {
  text(name: string): string;
  /** Untrimmed, as a password needs it. */
  exact(name: string): string;
  all(name: string): string[];
  has(name: string): boolean;
}

export interface FormProps {
  /** The text of the submit button. */
  action: string;
  danger?: boolean;
  onSubmit: (values: Values) => Promise<unknown>;
  onCancel?: () => void;
  cancel?: string;
  children?: ComponentChildren;
}

function valuesOf(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const all = (name: string) => data.getAll(name).filter((value) => typeof value === "string");
  const exact = (name: string) => all(name)[0] ?? "";
  return { all, exact, text: (name) => exact(name).trim(), has: (name) => data.has(name) };
}

/** Shows a refusal in place, and keeps what was typed. */
export function Form({ action, danger, onSubmit, onCancel, cancel = "Cancel", children }: FormProps) {
  const submit = useMutation({ mutationFn: onSubmit });
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        submit.mutate(valuesOf(event.currentTarget));
      }}
    >
      {children}
      {submit.error && <Notice tone="bad">{submit.error.message}</Notice>}
      <div class="actions">
        {onCancel && <Button onClick={onCancel}>{cancel}</Button>}
        <Button submit tone={danger ? "danger" : "primary"} busy={submit.isPending}>
          {action}
        </Button>
      </div>
    </form>
  );
}

export function Field({
  label,
  hint,
  children,
}: {
  label: string;
  hint?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <p class="muted small">{hint}</p>}
    </div>
  );
}

export interface Choice {
  value: string;
  label: string;
  hint?: string;
  checked?: boolean;
  disabled?: boolean;
}

/** Check boxes, or with one, radio buttons. */
export function Choices({
  label,
  name,
  one,
  options,
}: {
  label: string;
  name: string;
  one?: boolean;
  options: Choice[];
}) {
  return (
    <fieldset class="choices">
      <legend>{label}</legend>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type={one ? "radio" : "checkbox"}
            name={name}
            value={option.value}
            defaultChecked={option.checked}
            disabled={option.disabled}
          />
          <span>
            {option.label} <span class="muted small">{option.hint}</span>
          </span>
        </label>
      ))}
    </fieldset>
  );
}
