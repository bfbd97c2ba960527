package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// saveTimeout allows for the first point of a large folder, which reads every file.
const saveTimeout = 10 * time.Minute

// ListPoints gives a folder's recovery points, newest first.
var ListPoints = remote.Endpoint[PointInput, Points]{Descriptor: sessionRead("runtime_access.list_recovery_points", remote.DefaultTimeout)}

// SavePoint makes a recovery point. It changes nothing in the folder, so a
// read-only one can have points too.
var SavePoint = remote.Endpoint[PointInput, Point]{Descriptor: remote.Descriptor{
	ID: "runtime_access.create_recovery_point", Version: 1, Policy: remote.ElasticDemand, Timeout: saveTimeout,
	Warm: remote.WarmMetadata{Safety: remote.NonIdempotent},
}}

// PreviewRestore says what [Restore] would do.
var PreviewRestore = remote.Endpoint[RestoreInput, RestoreOutput]{Descriptor: sessionRead("runtime_access.preview_restore", saveTimeout)}

// Restore puts files back as a recovery point has them, all or none.
var Restore = remote.Endpoint[RestoreInput, RestoreOutput]{Descriptor: change("runtime_access.restore_recovery_point", 0)}

// The codes of recovery points.
const (
	// CodeUnknownPoint is a recovery point that the folder does not have, or no longer.
	CodeUnknownPoint remote.Code = "UNKNOWN_POINT"
	// CodeHeadMoved is a restore across a commit, pull or checkout that was not confirmed.
	CodeHeadMoved remote.Code = "HEAD_MOVED"
)

// PointInput names a folder, and labels a new point.
type PointInput struct{ Folder, Label string }

// Points is a folder's recovery points, newest first.
type Points struct {
	Points []Point `json:"points"`
}

// Point is a saved state of a folder. It is also the HTTP API's resource.
type Point struct {
	ID      string `json:"id"`
	Created string `json:"created" format:"date-time"`
	Label   string `json:"label,omitempty"`
	Branch  string `json:"branch,omitempty"`
	Head    string `json:"head,omitempty" doc:"The commit that was checked out."`
	Files   int    `json:"files"`
	Skipped int    `json:"skipped,omitempty" doc:"Files and directories that are not ignored, but were unreadable or too large to save."`
}

// RestoreInput says what to put back.
type RestoreInput struct {
	Folder, Point string
	// Until is a later point. With it, only what changed between the two goes back.
	Until string
	// Paths are files and directories; none means the whole folder.
	Paths []string
	// Force puts conflicts back too.
	Force bool
	// AcceptMovedHead confirms a restore although HEAD is not where it was.
	AcceptMovedHead bool
}

// Action is what a restore does about a path.
type Action string

// A conflict changed after the later point, or has something in its way. A
// protected path has something there that no point holds. Both stay as they are.
const (
	ActionCreate    Action = "create"
	ActionOverwrite Action = "overwrite"
	ActionRemove    Action = "remove"
	ActionConflict  Action = "conflict"
	ActionProtected Action = "protected"
)

// RestoreStep is one path of a restore.
type RestoreStep struct {
	Path   string
	Action Action
}

// RestoreOutput says what was done, or would be.
type RestoreOutput struct {
	Point string
	// Steps begins with the paths that stay, and ends at a page's size.
	Steps         []RestoreStep
	Changed, Kept int
	HeadMoved     bool
	// Before and After are the points around a restore that changed something.
	// Restoring Before until After undoes it.
	Before, After string
}
