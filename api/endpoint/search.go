package endpoint

import "github.com/agentteam/agentteam/session/remote"

// WorkspaceSearch finds names and lines in a directory and all below it.
var WorkspaceSearch = remote.Endpoint[SearchInput, SearchOutput]{Descriptor: sessionRead("workspace.search", 0)}

// The number of matches in an answer. One with very long paths is cut shorter, so
// that it fits one frame.
const (
	DefaultMatches = 200
	MaxMatches     = 2000
)

// SearchInput is a query. Letter case matters only if the query has a capital.
type SearchInput struct {
	Folder string `cbor:"1,keyasint"`
	Path   string `cbor:"2,keyasint,omitempty"`
	Query  string `cbor:"3,keyasint"`
	// Regexp makes the query an RE2 expression instead of plain text.
	Regexp   bool `cbor:"4,keyasint,omitempty"`
	Names    bool `cbor:"5,keyasint,omitempty"`
	Contents bool `cbor:"6,keyasint,omitempty"`
	// Ignored takes in what git ignores.
	Ignored bool `cbor:"7,keyasint,omitempty"`
	// Limit is zero for [DefaultMatches].
	Limit int `cbor:"8,keyasint,omitempty"`
}

// Why a search did not look at everything.
const (
	StoppedAtLimit = "limit"
	StoppedAtTime  = "time"
)

// SearchOutput has the matching names first, and then the lines.
type SearchOutput struct {
	Matches []Match `cbor:"1,keyasint"`
	// Stopped is empty if there are no other matches.
	Stopped string `cbor:"2,keyasint,omitempty"`
	// Unreadable counts the files and directories that could not be opened.
	Unreadable int `cbor:"3,keyasint,omitempty"`
}

// Match is a name, or a line of a file.
type Match struct {
	Path string `cbor:"1,keyasint"`
	Kind Kind   `cbor:"2,keyasint"`
	// Line counts from one, and is zero for a name.
	Line int `cbor:"3,keyasint,omitempty"`
	// Text is the line, or the part of a long one that is around the match.
	Text string `cbor:"4,keyasint,omitempty"`
}

// MachineWorkspaceScan measures each folder, for as long as a person will wait.
var MachineWorkspaceScan = remote.Endpoint[FoldersInput, ScanOutput]{Descriptor: remote.Descriptor{
	ID: "machine.workspace.scan", Version: 1, Policy: remote.ElasticPreferred, SafeRetry: true,
	Warm: warmRead("A person waits for it when they open a machine, and it only looks."),
}}

// ScanOutput lists folders by name.
type ScanOutput struct {
	Folders []ScannedFolder `cbor:"1,keyasint"`
}

// ScannedFolder is a folder with its size and its state in git.
type ScannedFolder struct {
	Folder Folder `cbor:"1,keyasint"`
	Files  int    `cbor:"2,keyasint,omitempty"`
	Bytes  int64  `cbor:"3,keyasint,omitempty"`
	// Counted is false if time ran out or a directory could not be read, so that
	// Files and Bytes are too low.
	Counted bool `cbor:"4,keyasint,omitempty"`
	// Git is nil outside a repository.
	Git *GitState `cbor:"5,keyasint,omitempty"`
	// Own marks a folder that was made for an agent.
	Own bool `cbor:"6,keyasint,omitempty"`
	// Agents are the names of those that work in it, or in a worktree of it.
	Agents []string `cbor:"7,keyasint,omitempty"`
	// Expires is when a deleted own folder goes for good, in milliseconds of Unix time.
	Expires int64 `cbor:"8,keyasint,omitempty"`
}

// GitState is where a folder stands in its repository.
type GitState struct {
	// Problem says why nothing else is known.
	Problem string `cbor:"1,keyasint,omitempty"`
	// Branch is empty on a detached HEAD, and Head before the first commit.
	Branch string `cbor:"2,keyasint,omitempty"`
	Head   string `cbor:"3,keyasint,omitempty"`
	// Changed counts the folder's uncommitted paths. An untracked directory is one.
	Changed int `cbor:"4,keyasint,omitempty"`
	// NotCompared counts the paths that only a filter program, such as Git LFS, could judge.
	NotCompared int `cbor:"5,keyasint,omitempty"`
}
