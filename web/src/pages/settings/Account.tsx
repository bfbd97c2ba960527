import { Globe, KeyRound, Palette, Smartphone, Terminal } from "lucide-preact";
import { useState } from "preact/hooks";
import { body } from "../../api/client";
import { useApi, useGet, useRefresh } from "../../api/queries";
import { useRuntime } from "../../app/runtime";
import { Button, Segments } from "../../ui/Button";
import { Copyable } from "../../ui/Copy";
import { Dialog, FormDialog } from "../../ui/Dialog";
import { Field } from "../../ui/Form";
import { clock } from "../../ui/format";
import { Badge, Notice, Time } from "../../ui/Marks";
import { Row, Rows, Section } from "../../ui/Page";
import { theme } from "../../ui/scheme";
import { Loaded } from "../../ui/States";
import { useStore } from "../../ui/store";
import { toast, useAction } from "../../ui/Toasts";
import { describeDevice } from "./device";
import { NewPassword } from "./NewPassword";
import { QRCode } from "./QRCode";

export function Account() {
  const { AccountSettings } = useRuntime();
  return (
    <>
      <Section title="Preferences">
        <Rows>
          <Row icon={Palette} title="Appearance">
            <Segments
              label="Appearance"
              value={useStore(theme)}
              options={[
                ["system", "System"],
                ["light", "Light"],
                ["dark", "Dark"],
              ]}
              onChange={(next) => theme.set(next)}
            />
          </Row>
          <Password />
          <Phone />
          {AccountSettings && <AccountSettings />}
        </Rows>
      </Section>
      <Logins />
    </>
  );
}

function Password() {
  const api = useApi();
  const refresh = useRefresh();
  const [open, setOpen] = useState(false);
  const user = useGet("/api/v1/me").data?.user;
  if (useGet("/api/v1/auth").data?.password === false || !user) return null;
  return (
    <Row icon={KeyRound} title="Password" detail={user.has_password ? undefined : "You have none yet."}>
      <Button compact onClick={() => setOpen(true)}>
        {user.has_password ? "Change" : "Set"}
      </Button>
      {open && (
        <FormDialog
          title="Your password"
          action="Save"
          onClose={() => setOpen(false)}
          onSubmit={async (values) => {
            await api.PUT("/api/v1/me/password", {
              body: { current: values.exact("current"), new: values.exact("password") },
            });
            toast("Saved. Your other devices are signed out.");
            await refresh("/api/v1/me", "/api/v1/me/logins");
          }}
        >
          {user.has_password && (
            <Field label="Current password">
              <input name="current" type="password" required autocomplete="current-password" />
            </Field>
          )}
          <NewPassword />
        </FormDialog>
      )}
    </Row>
  );
}

function Phone() {
  const api = useApi();
  const link = useAction(() => body(api.POST("/api/v1/me/links", { body: { purpose: "sign_in" } })));
  return (
    <Row icon={Smartphone} title="Sign in on a phone" detail="Scan a code that works once.">
      <Button compact busy={link.isPending} onClick={() => link.mutate()}>
        Show a code
      </Button>
      {link.data && (
        <Dialog title="Sign in on a phone" onClose={link.reset}>
          <QRCode text={link.data.url} />
          <p class="muted">Whoever scans this before {clock(link.data.expires)} is signed in as you. It works once.</p>
          {/^https?:\/\/(127\.|\[::1]|localhost)/.test(link.data.url) && (
            <Notice tone="warn">This server listens only on this computer, so a phone cannot reach it.</Notice>
          )}
          <Copyable text={link.data.url} />
        </Dialog>
      )}
    </Row>
  );
}

function Logins() {
  const api = useApi();
  const refresh = useRefresh();
  const revoke = useAction((id: string) =>
    api.DELETE("/api/v1/me/logins/{id}", { params: { path: { id } } }).then(() => refresh("/api/v1/me/logins")),
  );
  return (
    <Section title="Where you are signed in">
      <Loaded query={useGet("/api/v1/me/logins")}>
        {({ logins }) => (
          <Rows>
            {logins.map(({ id, browser, device, address, created, current }) => (
              <Row
                key={id}
                icon={browser ? Globe : Terminal}
                title={<span title={device}>{describeDevice(device)}</span>}
                detail={
                  <>
                    {address} · <Time at={created} />
                  </>
                }
              >
                {current ? (
                  <Badge tone="accent">This device</Badge>
                ) : (
                  <Button compact single disabled={revoke.isPending} onClick={() => revoke.mutate(id)}>
                    Sign out
                  </Button>
                )}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  );
}
