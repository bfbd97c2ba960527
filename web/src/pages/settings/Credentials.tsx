import { useState } from "preact/hooks";
import type { LinkInfo } from "../../api/schema";
import { Segments } from "../../ui/Button";
import { Field } from "../../ui/Form";
import { NewPassword } from "./NewPassword";

function OwnPassword({ autofocus }: { autofocus?: boolean }) {
  return (
    <Field label="Password">
      <input name="password" type="password" required autofocus={autofocus} autocomplete="current-password" />
    </Field>
  );
}

export function PasswordFields({ name }: { name?: string }) {
  return (
    <>
      <Field label="Name">
        <input
          name="name"
          required
          autofocus={!name}
          defaultValue={name}
          autocomplete="username"
          autocapitalize="none"
        />
      </Field>
      <OwnPassword autofocus={Boolean(name)} />
    </>
  );
}

/** What a page says of a one-time link. */
export function linkWords({ purpose, user, workspace }: LinkInfo) {
  switch (purpose) {
    case "invitation":
      return { title: `Join ${workspace}`, lead: `${user} has invited you.`, action: "Join" };
    case "set_up":
      return {
        title: "Set up this server",
        lead: "You are its first user, and its administrator.",
        action: "Create my account",
      };
    case "sign_in":
      return { title: `Sign in as ${user}?`, lead: "The link works once.", action: `Sign in as ${user}` };
    default:
      return { title: "Get back in", lead: `This link is for ${user}.`, action: "Set the password" };
  }
}

/** The name and the password that a link asks for. */
export function LinkFields({ link }: { link: LinkInfo }) {
  const [account, setAccount] = useState<"new" | "own">("new");
  return (
    <>
      {link.purpose === "invitation" && (
        <div>
          <Segments
            label="Account"
            value={account}
            options={[
              ["new", "I am new here"],
              ["own", "I have an account"],
            ]}
            onChange={setAccount}
          />
        </div>
      )}
      {(link.purpose === "invitation" || link.purpose === "set_up") && (
        <Field label="Your name">
          <input name="name" required autofocus autocomplete="username" autocapitalize="none" />
        </Field>
      )}
      {account === "new" ? <NewPassword label="Password" /> : <OwnPassword />}
    </>
  );
}
