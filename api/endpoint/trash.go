package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// TrashLifetime is how long a machine keeps what was deleted or replaced.
const TrashLifetime = 30 * 24 * time.Hour

var (
	// WorkspaceDelete moves a file, a link or a directory to the trash.
	WorkspaceDelete = remote.Endpoint[PathInput, Change]{Descriptor: change("workspace.delete", 0)}
	// TrashList gives a page of a folder's trash, newest first.
	TrashList = remote.Endpoint[TrashListInput, TrashListOutput]{Descriptor: sessionRead("workspace.trash.list", 0)}
	// TrashRestore moves all of an item back to where it was, or none of it.
	TrashRestore = remote.Endpoint[TrashInput, Change]{Descriptor: change("workspace.trash.restore", 0)}
	// TrashPurge removes an item for good, to free its space.
	TrashPurge = remote.Endpoint[TrashInput, TrashItem]{Descriptor: change("workspace.trash.purge", 0)}
	// MachineWorkspaceDelete ends the sharing of a folder. Its files stay as they are.
	MachineWorkspaceDelete = remote.Endpoint[FolderInput, struct{}]{Descriptor: change("machine.workspace.delete", 0)}
)

// FolderInput names a folder.
type FolderInput struct {
	Folder string `cbor:"1,keyasint"`
}

// TrashListInput names a folder and a place in its trash.
type TrashListInput struct {
	Folder string `cbor:"1,keyasint"`
	// Cursor is the Next of the page before.
	Cursor string `cbor:"2,keyasint,omitempty"`
}

// TrashListOutput is one page.
type TrashListOutput struct {
	Items []TrashItem `cbor:"1,keyasint"`
	Next  string      `cbor:"2,keyasint,omitempty"`
}

// TrashInput names an item.
type TrashInput struct {
	Folder string `cbor:"1,keyasint"`
	ID     string `cbor:"2,keyasint"`
	// Overwrite lets a restore replace files, which then go to the trash in turn.
	Overwrite bool `cbor:"3,keyasint,omitempty"`
}

// TrashItem is all that one mutation took out of a folder.
type TrashItem struct {
	ID string `cbor:"1,keyasint"`
	// Path is what was deleted or replaced. For several files, it is the deepest
	// directory that held them all.
	Path string `cbor:"2,keyasint,omitempty"`
	// Replaced tells what was overwritten from what was deleted.
	Replaced bool  `cbor:"3,keyasint,omitempty"`
	Files    int   `cbor:"4,keyasint,omitempty"`
	Bytes    int64 `cbor:"5,keyasint,omitempty"`
	// Trashed and Expires are in milliseconds of Unix time.
	Trashed int64 `cbor:"6,keyasint"`
	Expires int64 `cbor:"7,keyasint"`
	// ByGuest marks what another than the machine's owner took out.
	ByGuest bool `cbor:"8,keyasint,omitempty"`
	// Directory tells which of those that have had the folder's path a guest took it
	// from.
	Directory string `cbor:"9,keyasint,omitempty"`
}
