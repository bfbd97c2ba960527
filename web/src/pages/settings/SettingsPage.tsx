import { useRoute } from "preact-iso";
import { useWorkspace } from "../../app/workspace";
import { Page } from "../../ui/Page";
import { Account } from "./Account";
import { Audit } from "./Audit";
import { Members } from "./Members";
import { Sharing } from "./Sharing";
import { Tokens } from "./Tokens";

const tabs = [
  [undefined, "Account", Account],
  ["members", "Members", Members],
  ["sharing", "Sharing", Sharing],
  ["tokens", "Tokens", Tokens],
  ["audit", "Audit trail", Audit],
] as const;

export default function SettingsPage() {
  const { to } = useWorkspace();
  const { tab } = useRoute().params;
  const [current, , View] = tabs.find(([name]) => name === tab) ?? tabs[0];
  return (
    <Page
      title="Settings"
      tabs={tabs.map(([name, label]) => ({ label, href: to.settings(name), current: name === current }))}
    >
      <View />
    </Page>
  );
}
