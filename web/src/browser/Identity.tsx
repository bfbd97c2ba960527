import { Fingerprint } from "lucide-preact";
import { body, type Api } from "../api/client";
import { useApi, useGet, useRefresh } from "../api/queries";
import { Button } from "../ui/Button";
import { Row } from "../ui/Page";
import { useAction } from "../ui/Toasts";

/** Leaves for the OIDC provider. With a link's secret, the identity there is bound by that link. */
export async function goToProvider(api: Api, link?: string): Promise<void> {
  location.assign((await body(api.POST("/api/v1/auth/oidc/start", { body: { link } }))).url);
}

export function Identity() {
  const api = useApi();
  const refresh = useRefresh();
  const provider = useGet("/api/v1/auth").data?.oidc;
  const bound = useGet("/api/v1/me").data?.user.has_identity;
  const change = useAction(async () => {
    if (bound) await api.DELETE("/api/v1/me/identity").then(() => refresh("/api/v1/me"));
    else await goToProvider(api, (await body(api.POST("/api/v1/me/links", { body: { purpose: "bind" } }))).secret);
  });
  return (
    provider && (
      <Row
        icon={Fingerprint}
        title={provider.name}
        detail={bound ? "You can sign in with it." : "Connect it to sign in without a password."}
      >
        <Button compact busy={change.isPending} onClick={() => change.mutate()}>
          {bound ? "Disconnect" : "Connect"}
        </Button>
      </Row>
    )
  );
}
