import type { ComponentChildren, ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { body } from "../../api/client";
import { LinkFields, linkWords, PasswordFields } from "../../pages/settings/Credentials";
import { Button } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { Field, Form, type Values } from "../../ui/Form";
import { Notice } from "../../ui/Marks";
import { Loading } from "../../ui/States";
import { useAction } from "../../ui/Toasts";
import type { Probe, SignedIn } from "../schema";
import { connection, serverName } from "../state";
import { Provider } from "./Provider";

/** What a step stands in: a page of its own, or a dialog over the workspace. */
export type Frame = ComponentType<{ title: string; onCancel?: () => void; children: ComponentChildren }>;

interface SignInProps {
  Frame: Frame;
  /** The server, if it is known already. */
  url?: string;
  user?: string;
  onCancel?: () => void;
  onSignedIn: (login: SignedIn) => void;
}

/** What was typed, and what the server there said of itself. */
type Found = Probe & { typed: string };

/** Finds a server, has its pin confirmed, and only then asks for anything secret. */
export function SignIn({ Frame, url, user, onCancel, onSignedIn }: SignInProps) {
  const [found, setFound] = useState<Found>();
  const probe = async (typed: string) =>
    setFound({
      typed,
      ...(await body(connection.local.POST("/api/internal/onboarding/probe", { body: { url: typed } }))),
    });
  const { mutate: probeKnown, isIdle, isPending } = useAction(probe);
  useEffect(() => (url ? probeKnown(url) : undefined), [url, probeKnown]);
  const back = () => setFound(undefined);
  async function finish(login: SignedIn) {
    await connection.signedIn();
    onSignedIn(login);
  }

  const show = (title: string, content: ComponentChildren) => (
    <Frame key={title} title={title} onCancel={onCancel}>
      {content}
    </Frame>
  );
  if (url && (isIdle || isPending)) return show("Signing in", <Loading />);
  if (!found)
    return show(
      "Connect to a server",
      <Form action="Continue" onCancel={onCancel} onSubmit={(values) => probe(values.text("url"))}>
        <Field label="Address or link" hint="The server's address, a one-time link or an invitation.">
          <input name="url" required autofocus defaultValue={url} placeholder="team.example.com" spellcheck={false} />
        </Field>
      </Form>,
    );
  if (found.trust !== "known")
    return show(
      found.trust === "new" ? "Is this your server?" : "This server's key has changed",
      <ConfirmPin server={found} onBack={back} onConfirm={async () => setFound({ ...found, trust: "known" })} />,
    );
  return show(
    found.link ? linkWords(found.link).title : "Sign in",
    <Credentials server={found} user={user} onBack={back} finish={finish} />,
  );
}

function ConfirmPin({
  server,
  onBack,
  onConfirm,
}: {
  server: Probe;
  onBack: () => void;
  onConfirm: () => Promise<void>;
}) {
  const changed = server.trust === "changed";
  return (
    <Form
      action={changed ? "Trust the new key" : "It matches"}
      danger={changed}
      cancel="Back"
      onCancel={onBack}
      onSubmit={onConfirm}
    >
      {changed && (
        <Notice tone="bad">
          It is not the key that this computer knows. The server was set up anew, or someone is posing as it.
        </Notice>
      )}
      <p class="muted whole">
        Compare the pin of {serverName(server.url)} with the one that the server prints when it starts.
      </p>
      <Copyable text={server.pin} />
    </Form>
  );
}

interface CredentialsProps {
  server: Found;
  user?: string;
  onBack: () => void;
  finish: (login: SignedIn) => Promise<void>;
}

function Credentials({
  server: { url, pin, link, typed, password, oidc, set_up },
  user,
  onBack,
  finish,
}: CredentialsProps) {
  function submit(values: Values) {
    const { local } = connection;
    const account = { name: values.text("name"), password: values.exact("password") };
    return body(
      link
        ? local.POST("/api/internal/onboarding/link", { body: { link: typed, ...account } })
        : local.POST("/api/internal/onboarding/password", { body: { url, pin, ...account } }),
    ).then(finish);
  }
  const words = link && linkWords(link);
  const direct = link?.purpose === "sign_in";
  const usable = set_up || Boolean(link);
  const form = usable && (password || direct);
  return (
    <>
      <p class="muted whole">
        {words?.lead} The server is {serverName(url)}.
        {!usable && " Nobody has set it up yet: go back, and give the one-time link that it printed when it started."}
      </p>
      {form && (
        <Form action={words?.action ?? "Sign in"} cancel="Back" onCancel={onBack} onSubmit={submit}>
          {link ? !direct && <LinkFields link={link} /> : <PasswordFields name={user} />}
        </Form>
      )}
      {usable && oidc && !direct && (
        <Provider name={oidc} request={link ? { link: typed } : { url, pin }} finish={finish} />
      )}
      {!form && <Button onClick={onBack}>Back</Button>}
    </>
  );
}
