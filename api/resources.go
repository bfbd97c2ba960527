// Package api holds what a server and its clients both know: the resources of
// the HTTP API, its errors and the join string. Package client calls the API,
// and package endpoint lists what the server may ask of a daemon.
package api

import "time"

const (
	// Prefix starts the path of every route of this version.
	Prefix = "/api/v1"
	// DefaultWorkspace exists from a server's first start.
	DefaultWorkspace = "default"
	// OriginHeader says whether a person waits for the answer: "user_interactive" or "background".
	OriginHeader = "AgentTeam-Origin"
	// SizeHeader gives a whole file's size, which Content-Length does not once the answer is compressed.
	SizeHeader = "AgentTeam-Size"
)

// Ref names a resource. A route takes either field.
type Ref struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Machine is a computer that has joined a workspace.
type Machine struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Guest       bool    `json:"guest,omitempty" doc:"It is another member's, who has opened a folder of it to the caller."`
	Online      bool    `json:"online"`
	Revoked     bool    `json:"revoked,omitempty" doc:"Its key has ended. A computer of the same owner can join under its name."`
	Version     string  `json:"version,omitempty" doc:"The daemon's version, while online."`
	Carrier     string  `json:"carrier,omitempty" enum:"quic,websocket,http2" doc:"What the Session Link runs on, while online."`
	RoundTrip   float64 `json:"round_trip_ms,omitempty" doc:"Between server and daemon, in milliseconds."`
	WarmLinks   int     `json:"warm_links" doc:"Open links that are kept ready for a person's next request."`
	DemandLinks int     `json:"demand_links" doc:"Open links that were dialled for a request."`
}

// Machines are the caller's machines, by name.
type Machines struct {
	Machines []Machine `json:"machines" nullable:"false"`
}

// Folder is a directory that a machine serves.
type Folder struct {
	Name      string `json:"name"`
	Access    Access `json:"access" enum:"owner,read,write" doc:"The caller's."`
	Writable  bool   `json:"writable"`
	Available bool   `json:"available" doc:"False while the directory is gone, as on an unplugged disk."`
}

// Folders are one machine's folders.
type Folders struct {
	Folders []Folder `json:"folders" nullable:"false"`
}

// Entry is one item of a directory.
type Entry struct {
	Name     string    `json:"name" doc:"For display: bytes that are not UTF-8 are replaced."`
	Href     string    `json:"href" doc:"The exact path within the folder, percent-encoded. Append it to tree/ or files/."`
	Kind     string    `json:"kind" doc:"file, directory, symlink or other."`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// Tree is one page of a directory.
type Tree struct {
	Entries []Entry `json:"entries" nullable:"false"`
	Next    string  `json:"next,omitempty" doc:"Pass it as cursor to get the next page. Absent on the last."`
}

// EnrolRequest trades an invite for a machine key.
type EnrolRequest struct {
	Token string `json:"token" maxLength:"200" doc:"The one-time token of a join string."`
	Name  string `json:"name" doc:"The machine's name in the workspace."`
}

// Enrolment is a new machine's place on a server.
type Enrolment struct {
	Machine   Ref    `json:"machine"`
	Workspace Ref    `json:"workspace"`
	Owner     Ref    `json:"owner"`
	Key       string `json:"key" doc:"The machine key. The server keeps only its hash."`
}
