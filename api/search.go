package api

import "time"

// Matches is the answer to a search: names first, and then lines.
type Matches struct {
	Matches    []Match `json:"matches" nullable:"false"`
	Stopped    string  `json:"stopped,omitempty" enum:"limit,time" doc:"Why there may be more. Absent if there are none."`
	Unreadable int     `json:"unreadable,omitempty" doc:"How many files and directories could not be opened."`
}

// Match is a name, or a line of a file.
type Match struct {
	Path string `json:"path" doc:"For display: bytes that are not UTF-8 are replaced."`
	Href string `json:"href" doc:"The exact path within the folder, percent-encoded."`
	Kind string `json:"kind" doc:"file, directory, symlink or other."`
	Line int    `json:"line,omitempty" doc:"From one. Absent if it is the name that matches."`
	Text string `json:"text,omitempty" doc:"The line, or the part of a long one that is around the match."`
}

// Scan describes each folder of a machine.
type Scan struct {
	Folders []ScannedFolder `json:"folders" nullable:"false"`
}

// ScannedFolder is a folder with its size and its state in git.
type ScannedFolder struct {
	Folder
	Files   int       `json:"files" doc:"Regular files, with those in .git and those that git ignores."`
	Bytes   int64     `json:"bytes"`
	Counted bool      `json:"counted" doc:"False if time ran out or a directory could not be read, so that files and bytes are too low."`
	Git     *GitState `json:"git,omitempty" doc:"Absent outside a repository."`
	Own     bool      `json:"own,omitempty" doc:"It was made for an agent, and not shared by the machine's owner."`
	Agents  []string  `json:"agents,omitempty" doc:"The agents that work in it, or in a worktree of it."`
	Expires time.Time `json:"expires,omitzero" required:"false" doc:"When an agent's own folder that has been deleted goes for good."`
}

// GitState is where a folder stands in its repository.
type GitState struct {
	Problem     string `json:"problem,omitempty" doc:"Why nothing else is known."`
	Branch      string `json:"branch,omitempty" doc:"Absent on a detached HEAD."`
	Head        string `json:"head,omitempty" doc:"Absent before the first commit."`
	Changed     int    `json:"changed" doc:"Uncommitted paths. An untracked directory counts as one."`
	NotCompared int    `json:"not_compared,omitempty" doc:"Paths that only a filter program, such as Git LFS, could judge."`
}
