import { Field } from "../../ui/Form";

const shortest = 10;

export function NewPassword({ label = "New password" }: { label?: string }) {
  return (
    <Field label={label} hint={`At least ${shortest} characters.`}>
      <input name="password" type="password" required minLength={shortest} autocomplete="new-password" />
    </Field>
  );
}
