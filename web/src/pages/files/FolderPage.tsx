import { useRoute } from "preact-iso";
import { sameName } from "../../api/names";
import { useGet } from "../../api/queries";
import { useWorkspace } from "../../app/workspace";
import { Badge } from "../../ui/Marks";
import { Page } from "../../ui/Page";
import { NewAgentButton } from "../agents/NewAgent";
import { PointsTab } from "../review/PointsTab";
import ReviewTab from "../review/ReviewTab";
import { ShareFolderButton } from "../sharing/Grants";
import { FilesTab } from "./FilesTab";
import { SearchTab } from "./SearchTab";
import { TrashTab } from "./TrashTab";
import { Unshare } from "./Unshare";

const tabs = {
  files: ["Files", FilesTab],
  review: ["Changes", ReviewTab],
  search: ["Search", SearchTab],
  points: ["Recovery points", PointsTab],
  trash: ["Trash", TrashTab],
} as const;

export default function FolderPage() {
  const { to } = useWorkspace();
  const { machine = "", folder = "", tab = "" } = useRoute().params;
  const place = { machine, folder };
  const shared = useGet("/machines/{machine}/folders", { path: { machine } }).data?.folders.find(({ name }) =>
    sameName(name, folder),
  );
  const own = shared?.access === "owner";
  const current = Object.hasOwn(tabs, tab) ? (tab as keyof typeof tabs) : "files";
  const View = tabs[current][1];
  return (
    <Page
      title={folder}
      detail={
        <>
          on <a href={to.machine(machine)}>{machine}</a>
        </>
      }
      fill={current === "files" || current === "review"}
      tabs={Object.entries(tabs)
        .filter(([name]) => name !== "trash" || shared?.access !== "read")
        .map(([name, [label]]) => ({
          label,
          href: to.folder(place, name),
          current: name === current,
        }))}
      actions={
        <>
          {shared?.writable === false && <Badge>Read-only</Badge>}
          {own && <ShareFolderButton place={place} />}
          {own && shared?.writable && <NewAgentButton preset={place} />}
          {/* For an agent's own folder, the same request would delete the files. */}
          {own && !folder.startsWith("@") && <Unshare place={place} />}
        </>
      }
    >
      <View key={`${machine}/${folder}`} place={place} writable={shared?.writable ?? false} own={own} />
    </Page>
  );
}
