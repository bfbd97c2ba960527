package api

import "time"

// ModeHeader gives a downloaded file's permission bits, in octal.
const ModeHeader = "AgentTeam-Mode"

// Change is what an upload, a delete or a restore from the trash did.
type Change struct {
	Files   int        `json:"files" doc:"How many files were put into the folder."`
	Bytes   int64      `json:"bytes"`
	Trashed *TrashItem `json:"trashed,omitempty" doc:"What was taken out of it, if anything was."`
}

// TrashItem is all that one change took out of a folder.
type TrashItem struct {
	ID      string    `json:"id"`
	Path    string    `json:"path" doc:"For display. For several files, the deepest directory that held them all."`
	Href    string    `json:"href" doc:"The exact path, percent-encoded."`
	Reason  string    `json:"reason" enum:"deleted,replaced"`
	Files   int       `json:"files"`
	Bytes   int64     `json:"bytes"`
	Trashed time.Time `json:"trashed"`
	Expires time.Time `json:"expires"`
}

// Trash is one page of a folder's trash, newest first.
type Trash struct {
	Items []TrashItem `json:"items" nullable:"false"`
	Next  string      `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// Target says whether a path is a safe place to write.
type Target struct {
	Safe     bool     `json:"safe"`
	Refusal  *Problem `json:"refusal,omitempty" doc:"What a write would be answered, if the place is not safe."`
	Existing *Entry   `json:"existing,omitempty" doc:"What is there now. A file would be overwritten, and a directory added to."`
	Free     int64    `json:"free" doc:"Bytes of room on the disk. Zero if the path was refused before its disk was known."`
}
