import { body } from "../../api/client";
import { useApi } from "../../api/queries";
import type { Base, ChangedFile } from "../../api/schema";
import type { Place } from "../../app/paths";
import { FormDialog } from "../../ui/Dialog";
import { visible } from "../../ui/format";
import { describeBase } from "./BaseChoice";
import { useRestore } from "./RestoreDialog";
import type { Sides } from "./useReview";

interface DiscardProps {
  place: Place;
  sides: Sides;
  base: Base | undefined;
  file: ChangedFile;
  onClose: () => void;
}

export function DiscardDialog({ place, sides, base, file, onClose }: DiscardProps) {
  const api = useApi();
  const { report } = useRestore(place);
  const title = `Discard the changes to ${visible(file.path)}?`;
  const hrefs = [file.href].concat(file.old_href ?? []);
  const discard = () =>
    api.POST("/machines/{machine}/folders/{folder}/review/discard", {
      params: { path: place, query: sides },
      body: { hrefs },
    });
  return (
    <FormDialog title={title} action="Discard" danger onClose={onClose} onSubmit={() => body(discard()).then(report)}>
      <p>
        {file.status === "added" ? "It is removed" : `It goes back to how it was at ${describeBase(base)}`}. What is
        there now is saved first, so you can undo this. What is staged in git stays staged.
      </p>
    </FormDialog>
  );
}
