package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// The most that one seed may hold. Directories have a count of their own, as
// large as that of files.
const (
	MaxSeedBytes = 1 << 30
	MaxSeedFiles = 100_000
)

// WorkspaceApplySeedFiles writes all the files of its body, or none. The body's
// limit leaves room for the archive's headers.
var WorkspaceApplySeedFiles = remote.Endpoint[SeedInput, Change]{Descriptor: change("workspace.apply_seed_files", MaxSeedBytes+MaxSeedBytes/2)}

// SeedInput says where a seed goes. Missing directories are made.
type SeedInput struct {
	Folder string `cbor:"1,keyasint"`
	// Path is the directory in which the body, a tar archive, is unpacked.
	Path string `cbor:"2,keyasint,omitempty"`
	// Overwrite lets the seed replace files, which then go to the trash.
	Overwrite bool `cbor:"3,keyasint,omitempty"`
	// OneFile makes the body the plain bytes of the file at Path.
	OneFile bool `cbor:"4,keyasint,omitempty"`
	// Size is that file's, if it is known. It only makes a refusal come sooner.
	Size int64 `cbor:"5,keyasint,omitempty"`
}

// Change is what a mutation did.
type Change struct {
	// Files and Bytes count what was put into the folder.
	Files int   `cbor:"1,keyasint,omitempty"`
	Bytes int64 `cbor:"2,keyasint,omitempty"`
	// Trashed holds what was taken out of it, if anything was.
	Trashed *TrashItem `cbor:"3,keyasint,omitempty"`
}

// OutputTargetValidate says whether a path is a safe place to write.
var OutputTargetValidate = remote.Endpoint[TargetInput, TargetOutput]{Descriptor: remote.Descriptor{
	ID: "output_target.validate", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true,
	Warm: warmRead("A person waits for it while they choose a place, and it only looks."),
}}

// TargetInput names a place, and how many bytes would go there.
type TargetInput struct {
	Folder string `cbor:"1,keyasint"`
	Path   string `cbor:"2,keyasint,omitempty"`
	Size   int64  `cbor:"3,keyasint,omitempty"`
}

// TargetOutput is true of the moment at which the machine looked.
type TargetOutput struct {
	// Refusal is the error that a write would meet. It is nil for a safe place.
	Refusal *remote.Error `cbor:"1,keyasint,omitempty"`
	// Existing is what is at the path now.
	Existing *Entry `cbor:"2,keyasint,omitempty"`
	// Free is the room on the disk, in bytes. It is zero if the path is refused
	// before its disk is known.
	Free int64 `cbor:"3,keyasint,omitempty"`
}

// WorkspaceArchive gives all that is in a directory as a tar archive.
var WorkspaceArchive = remote.Endpoint[PathInput, ArchiveOutput]{Descriptor: sessionRead("workspace.archive", 2*time.Minute)}

// PathInput names a file or a directory.
type PathInput struct {
	Folder string `cbor:"1,keyasint"`
	Path   string `cbor:"2,keyasint,omitempty"`
}

// ArchiveOutput comes before the archive.
type ArchiveOutput struct {
	// Bytes is the sum of the files' sizes, just before they are sent.
	Bytes int64 `cbor:"1,keyasint,omitempty"`
	// Mode is the permission bits of the directory itself, which has no entry.
	Mode uint32 `cbor:"2,keyasint,omitempty"`
}
