// Package backup writes and reads the archive of a server.
//
// An archive is a tar file in one zstd frame, whose checksum covers all of it:
//
//	manifest.json
//	data/PATH                   the identity and other files of the data directory
//	blobs/PATH                  attachments and skills
//	bundles/PATH/000000, ...    a Memory, as the parts of a git bundle
//	contents.json
//	tables/000000-NAME.cbor ... the database, a [store.Page] each
//
// A later entry replaces an earlier one of its name. The tables come last, so that a
// restore can commit them when it has seen the checksum.
package backup

import (
	"fmt"
	"time"
)

// format changes when an earlier release would misread an archive.
const format = 1

const (
	manifestEntry = "manifest.json"
	contentsEntry = "contents.json"
	dataPrefix    = "data/"
	blobsPrefix   = "blobs/"
	bundlesPrefix = "bundles/"
	tablesPrefix  = "tables/"
)

// Manifest says what an archive is.
type Manifest struct {
	Format int `json:"format"`
	// Version is the release that wrote it, and Schema that of its database.
	Version string    `json:"version,omitempty"`
	Schema  int64     `json:"schema"`
	Created time.Time `json:"created"`
	// Blobs is false for an archive that leaves them where they are.
	Blobs bool `json:"blobs"`
}

// contents is what only the end of the writing could tell.
type contents struct {
	// Dropped are the paths of blobs that were deleted while the archive was written.
	Dropped []string `json:"dropped"`
}

// Summary is what went into an archive, or came out of it.
type Summary struct {
	Manifest
	Rows            int64
	Files, Memories int
	// Missing are the paths of blobs that the database names, but the directory lacks.
	Missing []string
}

func partName(number int) string { return fmt.Sprintf("%06d", number) }
