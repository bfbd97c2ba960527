package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// reviewTimeout allows for a large repository on a cold disk.
const reviewTimeout = 2 * time.Minute

// ReviewSummary says where a folder stands, and how much has changed in it.
var ReviewSummary = remote.Endpoint[ReviewInput, Summary]{Descriptor: remote.Descriptor{
	ID: "review.summary", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true, Timeout: reviewTimeout,
	Warm: warmRead("A review opens with it, and git runs without locks or programs of the repository's."),
}}

// ReviewFiles gives one page of the changed files, in the byte order of their paths.
var ReviewFiles = remote.Endpoint[ReviewInput, ChangedFiles]{Descriptor: remote.Descriptor{
	ID: "review.files", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true, Timeout: reviewTimeout,
	Warm: warmRead("A person waits for the list of changes, and comparing changes nothing."),
}}

// ReviewDiff gives a patch as its body. It is made as it is sent, so it cannot resume.
var ReviewDiff = remote.Endpoint[ReviewInput, struct{}]{Descriptor: remote.Descriptor{
	ID: "review.diff", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true, Timeout: reviewTimeout,
	Warm: warmRead("A person waits for each diff that they open, and comparing changes nothing."),
}}

// ReviewDiscard puts files back as a review's base has them, in the way of a [Restore].
var ReviewDiscard = remote.Endpoint[DiscardInput, RestoreOutput]{Descriptor: change("review.discard", 0)}

// DiscardInput names the files whose changes are to go.
type DiscardInput struct {
	Folder string
	Sides  Sides
	Paths  []string
}

// The codes of a review.
const (
	// CodeUnknownRef is a base that names no commit, or shares none with HEAD.
	CodeUnknownRef remote.Code = "UNKNOWN_REF"
	// CodeNoBase is a folder with neither a repository nor a recovery point.
	CodeNoBase remote.Code = "NO_BASE"
)

// MaxFileDiff is the most bytes of one file's diff. [CutLine] stands for the rest.
const MaxFileDiff = 8 << 20

// CutLine is an empty hunk, so git apply refuses the patch and never applies half a file.
const CutLine = "@@ -0,0 +0,0 @@ cut: this file's diff is over 8 MiB\n"

// LeftOutPrefix begins a line at the top of a patch that names a file which is not in it.
const LeftOutPrefix = "# left out, "

// Sides says what is compared. At most one of Ref, MergeBase and Point is set;
// with none, the base is HEAD, or outside a repository the newest recovery point.
// An agent's own folder is then compared with what it began as.
type Sides struct {
	Ref, MergeBase, Point string
	// To is a recovery point, or empty for the files as they are now.
	To string
}

// ReviewInput asks about a folder, or about one file or directory in it.
type ReviewInput struct {
	Folder, Path string
	Sides        Sides
	// Cursor and Limit page [ReviewFiles], as they do in a [ListInput].
	Cursor string
	Limit  int
}

// Summary is also the HTTP API's resource.
type Summary struct {
	Repository bool     `json:"repository" doc:"Whether the folder is in a git repository."`
	Branch     string   `json:"branch,omitempty" doc:"Absent if HEAD is detached."`
	Head       string   `json:"head,omitempty" doc:"Absent before the first commit."`
	Operation  string   `json:"operation,omitempty" enum:"merge,rebase,cherry-pick,revert" doc:"One that is unfinished."`
	Base       Base     `json:"base"`
	Against    string   `json:"against,omitempty" doc:"What ahead and behind count from: the base, or by default the branch's upstream."`
	Ahead      int      `json:"ahead"`
	Behind     int      `json:"behind"`
	Commits    []Commit `json:"commits" doc:"The newest 100 since the base that touch the folder."`
	Totals     Totals   `json:"totals"`
}

// Base is the old side of a review.
type Base struct {
	Kind   string `json:"kind" enum:"head,ref,merge_base,point,empty,none"`
	Name   string `json:"name,omitempty" doc:"The ref, or the recovery point's ID."`
	Commit string `json:"commit,omitempty" doc:"For a recovery point, where HEAD was then."`
}

// Commit is one commit since the base.
type Commit struct {
	ID      string `json:"id"`
	Author  string `json:"author"`
	Time    string `json:"time" format:"date-time"`
	Subject string `json:"subject"`
}

// Totals add up all pages of the changed files.
type Totals struct {
	Files       int `json:"files"`
	Added       int `json:"added" doc:"Lines."`
	Removed     int `json:"removed" doc:"Lines."`
	Uncounted   int `json:"uncounted,omitempty" doc:"Untracked files whose lines are not in added, because there are so many."`
	NotCompared int `json:"not_compared,omitempty" doc:"Files under a git filter that may or may not have changed."`
}

// Status says what happened to a file. An untracked file is added.
type Status string

// A file that became a symbolic link, or the reverse, is modified.
const (
	StatusAdded      Status = "added"
	StatusModified   Status = "modified"
	StatusDeleted    Status = "deleted"
	StatusRenamed    Status = "renamed"
	StatusConflicted Status = "conflicted"
)

// ChangedFiles is one page.
type ChangedFiles struct {
	Files []ChangedFile
	// NotCompared are the page's paths of which only a filter program could tell
	// whether they changed.
	NotCompared []string
	Next        string
}

// ChangedFile is a file that differs between the two sides.
type ChangedFile struct {
	_             struct{} `cbor:",toarray"`
	Path, OldPath string
	Status        Status
	// OldMode and Mode are git's, in octal, and empty for a side without the file.
	OldMode, Mode  string
	Added, Removed int
	Binary         bool
	// Filtered marks a file under a git filter, whose content is never shown.
	Filtered bool
}
