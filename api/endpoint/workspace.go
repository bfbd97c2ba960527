package endpoint

import "github.com/agentteam/agentteam/session/remote"

// WorkspaceList gives one page of a directory, in the byte order of its names.
var WorkspaceList = remote.Endpoint[ListInput, ListOutput]{Descriptor: remote.Descriptor{
	ID: "workspace.list", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true,
	Warm: warmRead("A person waits for each directory that they open, and listing changes nothing."),
}}

// WorkspaceRead gives a file's bytes as its body, under a strong validator.
var WorkspaceRead = remote.Endpoint[ReadInput, ReadOutput]{Descriptor: remote.Descriptor{
	ID: "workspace.read", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true, Resumable: true,
	Warm: warmRead("A person waits for each file that they open, and reading changes nothing."),
}}

// The sizes of a page of a listing, in entries. A page of very long names is cut
// shorter, so that it fits one frame.
const (
	DefaultPageSize = 1000
	MaxPageSize     = 10000
)

// ListInput names a directory and a place in it.
type ListInput struct {
	Folder string `cbor:"1,keyasint"`
	Path   string `cbor:"2,keyasint,omitempty"`
	// Cursor is the Next of the page before.
	Cursor string `cbor:"3,keyasint,omitempty"`
	// Limit is zero for [DefaultPageSize].
	Limit int `cbor:"4,keyasint,omitempty"`
}

// ListOutput is one page.
type ListOutput struct {
	Entries []Entry `cbor:"1,keyasint"`
	// Next is opaque and safe in a URL. It is empty on the last page.
	Next string `cbor:"2,keyasint,omitempty"`
}

// Kind says what a directory entry is.
type Kind string

// KindOther is a FIFO, a socket or a device: listed, but never opened.
const (
	KindFile      Kind = "file"
	KindDirectory Kind = "directory"
	KindSymlink   Kind = "symlink"
	KindOther     Kind = "other"
)

// Entry describes one name in a directory, without following it.
type Entry struct {
	Name string `cbor:"1,keyasint"`
	Kind Kind   `cbor:"2,keyasint"`
	// Size is zero for anything but a file.
	Size int64 `cbor:"3,keyasint,omitempty"`
	// Modified is in milliseconds of Unix time.
	Modified int64 `cbor:"4,keyasint"`
}

// ReadInput names a file. Ranges and conditions are the transport's business.
type ReadInput struct {
	Folder string `cbor:"1,keyasint"`
	Path   string `cbor:"2,keyasint"`
}

// ReadOutput comes before the file's bytes.
type ReadOutput struct {
	// Modified is in milliseconds of Unix time.
	Modified int64 `cbor:"1,keyasint"`
	// Mode is the file's permission bits.
	Mode uint32 `cbor:"2,keyasint,omitempty"`
}
