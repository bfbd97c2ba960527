import { useQuery } from "@tanstack/preact-query";
import { useEffect } from "preact/hooks";
import { body } from "../api/client";
import { useApi, useGet } from "../api/queries";
import type { LinkInfo, User } from "../api/schema";
import { pathsOf } from "../app/paths";
import { LinkFields, linkWords } from "../pages/settings/Credentials";
import { Button } from "../ui/Button";
import { Form, type Values } from "../ui/Form";
import { SoloPage } from "../ui/Page";
import { Loading } from "../ui/States";
import { useAction } from "../ui/Toasts";
import { ProviderButton } from "./SignIn";

interface LinkProps {
  secret: string;
  /** Who is signed in already. */
  user: User | undefined;
}

const enter = (workspace?: string) => location.replace(workspace ? pathsOf(workspace).home() : "/");

/** Does what a one-time link is for. */
export function LinkPage({ secret, user }: LinkProps) {
  const api = useApi();
  const { data: link, error } = useQuery({
    queryKey: ["link"],
    staleTime: Infinity,
    refetchOnWindowFocus: false,
    queryFn: () => body(api.POST("/api/v1/auth/link/inspect", { body: { secret } })),
  });
  async function spend(values?: Values) {
    const { joined } = await body(
      api.POST("/api/v1/auth/link", {
        body: { browser: true, secret, name: values?.text("name"), password: values?.exact("password") },
      }),
    );
    enter(joined?.name);
  }
  if (error)
    return (
      <SoloPage title="This link does not work">
        <p class="muted">{error.message}</p>
        <Button onClick={() => enter()}>{user ? `Go on as ${user.name}` : "Sign in"}</Button>
      </SoloPage>
    );
  if (!link) return <Loading />;
  if (link.purpose === "sign_in") return <SignInAs name={link.user} replacing={user} spend={spend} />;
  if (link.purpose === "invitation" && user) {
    return (
      <SoloPage title={`Join ${link.workspace}`}>
        <Form
          action={`Join as ${user.name}`}
          onSubmit={() => body(api.POST("/api/v1/me/workspaces", { body: { secret } })).then(({ name }) => enter(name))}
        >
          <p class="muted">{link.user} has invited you.</p>
        </Form>
      </SoloPage>
    );
  }
  return <Credentials link={link} secret={secret} spend={spend} />;
}

/** Asks first only if it would take the place of somebody else's login. */
function SignInAs({ name, replacing, spend }: { name: string; replacing?: User; spend: () => Promise<void> }) {
  const { mutate, isError } = useAction(spend);
  const asks = replacing && replacing.name !== name;
  useEffect(() => {
    if (!asks) mutate();
  }, [asks, mutate]);
  if (!asks && !isError) return <Loading />;
  return (
    <SoloPage title={`Sign in as ${name}?`}>
      <Form action={`Sign in as ${name}`} onSubmit={() => spend()} onCancel={() => enter()}>
        {asks && <p class="muted">You are signed in as {replacing.name} now.</p>}
      </Form>
    </SoloPage>
  );
}

function Credentials({
  link,
  secret,
  spend,
}: {
  link: LinkInfo;
  secret: string;
  spend: (values: Values) => Promise<void>;
}) {
  const options = useGet("/api/v1/auth").data;
  const { title, lead, action } = linkWords(link);
  return (
    <SoloPage title={title}>
      <p class="muted">{lead}</p>
      {options?.password && (
        <Form action={action} onSubmit={spend}>
          <LinkFields link={link} />
        </Form>
      )}
      {options?.oidc && <ProviderButton name={options.oidc.name} link={secret} />}
    </SoloPage>
  );
}
