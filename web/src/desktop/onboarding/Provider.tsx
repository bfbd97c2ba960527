import { useMutation } from "@tanstack/preact-query";
import { useEffect, useRef, useState } from "preact/hooks";
import { body } from "../../api/client";
import { Button } from "../../ui/Button";
import { Field } from "../../ui/Form";
import { Notice } from "../../ui/Marks";
import type { paths, SignedIn } from "../schema";
import { connection, host } from "../state";

const route = "/api/internal/onboarding/oidc";

interface ProviderProps {
  name: string;
  request: paths[typeof route]["post"]["requestBody"]["content"]["application/json"];
  finish: (login: SignedIn) => Promise<void>;
}

/** Signs in at the server's OIDC provider, in the system's browser. */
export function Provider({ name, request, finish }: ProviderProps) {
  const waiting = useRef(false);
  const [account, setAccount] = useState("");
  function giveUp() {
    // If this fails, the flow ends by itself, or with the next one.
    if (waiting.current) connection.local.DELETE(route).catch(() => {});
  }
  useEffect(() => giveUp, []);
  const flow = useMutation({
    async mutationFn() {
      waiting.current = true;
      await host.openSignIn(
        (await body(connection.local.POST(route, { body: { ...request, name: account.trim() } }))).open_url,
      );
      const login = await body(connection.local.GET(route));
      waiting.current = false;
      await finish(login);
    },
  });
  function cancel() {
    giveUp();
    flow.reset();
  }
  return flow.isPending ? (
    <Notice
      action={
        <Button compact onClick={cancel}>
          Cancel
        </Button>
      }
    >
      Finish signing in with {name} in your browser.
    </Notice>
  ) : (
    <>
      {flow.error && <Notice tone="bad">{flow.error.message}</Notice>}
      {flow.error && request.link && (
        <Field label="Account name" hint="For a new account, if your name at the provider will not do.">
          <input value={account} spellcheck={false} onInput={(event) => setAccount(event.currentTarget.value)} />
        </Field>
      )}
      <Button onClick={() => flow.mutate()}>Continue with {name}</Button>
    </>
  );
}
