package api

// DiffType is the media type of a patch. It names no charset: the bytes are the files' own.
const DiffType = "text/x-diff"

// ChangedFiles is one page of a review.
type ChangedFiles struct {
	Files       []ChangedFile `json:"files"`
	NotCompared []string      `json:"not_compared,omitempty" doc:"Hrefs of files under a git filter that may or may not have changed."`
	Next        string        `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// ChangedFile is a file that differs from the base.
type ChangedFile struct {
	Path     string `json:"path" doc:"For display."`
	Href     string `json:"href" doc:"The path, percent-encoded."`
	OldPath  string `json:"old_path,omitempty" doc:"Where a renamed file was."`
	OldHref  string `json:"old_href,omitempty"`
	Status   string `json:"status" enum:"added,modified,deleted,renamed,conflicted"`
	Added    int    `json:"added" doc:"Lines."`
	Removed  int    `json:"removed" doc:"Lines."`
	OldMode  string `json:"old_mode,omitempty" example:"100644"`
	Mode     string `json:"mode,omitempty" doc:"Git's: 100644, 100755, 120000 for a symbolic link, 160000 for a repository."`
	Binary   bool   `json:"binary,omitempty"`
	Filtered bool   `json:"filtered,omitempty" doc:"It is under a git filter, so it has no counts and no diff."`
}

// NewPoint asks for a recovery point.
type NewPoint struct {
	Label string `json:"label,omitempty"`
}

// RestoreRequest says what of a recovery point to put back.
type RestoreRequest struct {
	Until           string   `json:"until,omitempty" doc:"A later point: only what changed between the two goes back."`
	Hrefs           []string `json:"hrefs,omitempty" doc:"Files and directories, percent-encoded. None means the whole folder."`
	Preview         bool     `json:"preview,omitempty" doc:"Change nothing."`
	Force           bool     `json:"force,omitempty" doc:"Put conflicts back too."`
	AcceptMovedHead bool     `json:"accept_moved_head,omitempty"`
}

// DiscardRequest names the files that are to be as a review's base has them.
type DiscardRequest struct {
	Hrefs []string `json:"hrefs" nullable:"false" minItems:"1" maxItems:"100" doc:"Percent-encoded. Give both paths of a rename."`
}

// Restored says what a restore did, or would do.
type Restored struct {
	Point     string        `json:"point"`
	Changed   int           `json:"changed" doc:"How many paths go back."`
	Kept      int           `json:"kept" doc:"How many differ from the point and stay."`
	Steps     []RestoreStep `json:"steps" doc:"Those that stay come first. At most 1,000."`
	HeadMoved bool          `json:"head_moved"`
	Before    string        `json:"before,omitempty" doc:"To undo the restore, restore this point until the one in after."`
	After     string        `json:"after,omitempty"`
}

// RestoreStep is one path of a restore.
type RestoreStep struct {
	Path   string `json:"path" doc:"For display."`
	Href   string `json:"href"`
	Action string `json:"action" enum:"create,overwrite,remove,conflict,protected"`
}
