import { useLocation } from "preact-iso";
import { useApi, useGet } from "../api/queries";
import { PasswordFields } from "../pages/settings/Credentials";
import { Button } from "../ui/Button";
import { Form } from "../ui/Form";
import { Notice } from "../ui/Marks";
import { SoloPage } from "../ui/Page";
import { Loaded } from "../ui/States";
import { useAction } from "../ui/Toasts";
import { goToProvider } from "./Identity";

// Only a code comes back from the provider in the URL, so a link cannot put words on this page.
const refusals = new Map([
  ["NO_ACCOUNT", "You have no account here. Ask an owner of the workspace for an invitation."],
  ["IDENTITY_TAKEN", "That identity belongs to another account."],
  ["PROVIDER_UNAVAILABLE", "The server cannot reach the sign-in provider. Try again later."],
]);

export function ProviderButton({ name, link }: { name: string; link?: string }) {
  const api = useApi();
  const start = useAction(() => goToProvider(api, link));
  return (
    <Button busy={start.isPending} onClick={() => start.mutate()}>
      Continue with {name}
    </Button>
  );
}

/** Stands at any URL, and loads that one again once the person is signed in. */
export function SignIn() {
  const api = useApi();
  const { error } = useLocation().query;
  return (
    <SoloPage title="Sign in">
      {error && <Notice tone="bad">{refusals.get(error) ?? "The sign-in did not go through. Try again."}</Notice>}
      <Loaded query={useGet("/api/v1/auth")}>
        {({ password, oidc, set_up }) =>
          !set_up ? (
            <p class="muted">Open the one-time link that the server printed when it started.</p>
          ) : (
            <>
              {password && (
                <Form
                  action="Sign in"
                  onSubmit={async (values) => {
                    await api.POST("/api/v1/auth/password", {
                      body: { browser: true, name: values.text("name"), password: values.exact("password") },
                    });
                    location.reload();
                  }}
                >
                  <PasswordFields />
                </Form>
              )}
              {oidc && <ProviderButton name={oidc.name} />}
              <p class="muted small">New here? You need an invitation from an owner of the workspace.</p>
            </>
          )
        }
      </Loaded>
    </SoloPage>
  );
}
