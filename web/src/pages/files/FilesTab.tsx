import { Download, Trash2, Upload } from "lucide-preact";
import { Fragment } from "preact";
import { useLocation } from "preact-iso";
import { useRef, useState } from "preact/hooks";
import { nameOf, parentOf } from "../../api/href";
import { useApi } from "../../api/queries";
import { folderRoute, type Place } from "../../app/paths";
import { useWorkspace } from "../../app/workspace";
import { Button, classes } from "../../ui/Button";
import { visible } from "../../ui/format";
import { toast } from "../../ui/Toasts";
import { ReadyRuntimes } from "../agents/ReadyRuntimes";
import { Directory } from "./Directory";
import "./files.css";
import { FileView } from "./FileView";
import { Tree } from "./Tree";
import { useDelete, useUpload } from "./useChanges";

// The router's own parameters are decoded as text, which a path need not be.
const segmentsBefore = "/w/workspace/folders/machine/folder/files".split("/").length;

/** A directory's URL ends in a slash, so either kind opens with one request. */
export function FilesTab({ place, writable }: { place: Place; writable: boolean }) {
  const api = useApi();
  const { to } = useWorkspace();
  const { url, route } = useLocation();
  const rest = url
    .replace(/[?#].*/, "")
    .split("/")
    .slice(segmentsBefore)
    .join("/");
  const href = rest.replace(/\/+$/, "");
  const isDirectory = href === "" || href !== rest;
  const directory = isDirectory ? href : parentOf(href);
  const picker = useRef<HTMLInputElement>(null);
  const [dragging, setDragging] = useState(false);
  const upload = useUpload(place, directory);
  const remove = useDelete(place, () => route(to.files(place, parentOf(href) && `${parentOf(href)}/`)));
  const segments = href ? href.split("/") : [];

  function onDrag(event: DragEvent) {
    if (!writable || !event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type !== "drop") return;
    // The browser would offer a directory as a file, and then fail to read it.
    if (Array.from(event.dataTransfer.items).some((item) => item.webkitGetAsEntry()?.isDirectory))
      toast('Only files can be dropped here. "agentteam cp" uploads a directory.', { failed: true });
    else upload.start(event.dataTransfer.files);
  }

  return (
    <>
      {writable && <ReadyRuntimes place={place} />}
      <div class="panes">
        <Tree place={place} current={href} directory={directory} />
        <div
          class={classes("main-pane", dragging && "dragging")}
          onDragOver={onDrag}
          onDragLeave={onDrag}
          onDrop={onDrag}
        >
          <div class="toolbar">
            <nav class="crumbs grow" aria-label="Path">
              <a href={to.files(place)}>{place.folder}</a>
              {segments.map((segment, i) => (
                <Fragment key={i}>
                  <span class="muted">/</span>
                  <a
                    href={to.files(
                      place,
                      segments.slice(0, i + 1).join("/") + (isDirectory || i < segments.length - 1 ? "/" : ""),
                    )}
                  >
                    {visible(nameOf(segment))}
                  </a>
                </Fragment>
              ))}
            </nav>
            {writable && isDirectory && (
              <Button tone="quiet" icon={Upload} busy={upload.busy} onClick={() => picker.current?.click()}>
                Upload
              </Button>
            )}
            <input
              ref={picker}
              type="file"
              multiple
              hidden
              onChange={({ currentTarget }) => {
                upload.start(currentTarget.files);
                currentTarget.value = "";
              }}
            />
            {isDirectory ? (
              <Button
                tone="quiet"
                icon={Download}
                label="Download as a tar archive"
                href={api.resource(`${folderRoute(place)}/archive/${href}`)}
                download={`${nameOf(href) || place.folder}.tar`}
              />
            ) : (
              <Button
                tone="quiet"
                icon={Download}
                label="Download"
                href={api.resource(`${folderRoute(place)}/files/${href}?download=1`)}
                download={nameOf(href)}
              />
            )}
            {writable && href && (
              <Button
                tone="quiet"
                icon={Trash2}
                single
                label="Move to the trash"
                busy={remove.isPending}
                onClick={() => remove.mutate(href)}
              />
            )}
          </div>
          {isDirectory ? (
            <Directory key={href} place={place} href={href} />
          ) : (
            <FileView key={href} place={place} href={href} />
          )}
        </div>
      </div>
      {upload.dialog}
    </>
  );
}
