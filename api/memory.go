package api

import "time"

// The limits of a Memory.
const (
	// MaxNote is in bytes.
	MaxNote = 8 << 20
	// MaxNotes counts directories too.
	MaxNotes = 100_000
	// MaxMemory bounds the bytes of all notes, and MaxMemoryHistory those of the repository.
	MaxMemory        = 1 << 30
	MaxMemoryHistory = 2 << 30
	// MaxBindings is how many Memories one agent may have.
	MaxBindings = 16
)

// MemoryAccess is what someone may do with the notes of a Memory.
type MemoryAccess string

// A Memory that is bound for reading is the agent's Knowledge.
const (
	MemoryRead  MemoryAccess = "read"
	MemoryWrite MemoryAccess = "write"
)

// Memory is a git repository of notes.
type Memory struct {
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty" doc:"Tells agents what belongs in it."`
	Owner       Ref             `json:"owner"`
	Access      MemoryAccess    `json:"access" enum:"read,write" doc:"The caller's."`
	Head        string          `json:"head,omitempty" doc:"The commit of its branch main. Absent until it has one."`
	GitPath     string          `json:"git_path" doc:"After the server's URL, what git clones. An API token is the password."`
	Bindings    []MemoryBinding `json:"bindings" nullable:"false" doc:"All of them for its owner, and for others their own agents'."`
	Grants      []MemoryGrant   `json:"grants" nullable:"false" doc:"Only its owner sees them."`
	Created     time.Time       `json:"created"`
	Updated     time.Time       `json:"updated" doc:"When its notes last changed."`
}

// Memories are those that the caller may read, by name.
type Memories struct {
	Memories []Memory `json:"memories" nullable:"false"`
}

// NewMemory asks for a Memory.
type NewMemory struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty" maxLength:"500"`
}

// MemoryBinding gives an agent a clone of a Memory.
type MemoryBinding struct {
	Agent  Ref          `json:"agent"`
	Owner  Ref          `json:"owner" doc:"The agent's."`
	Access MemoryAccess `json:"access" enum:"read,write"`
}

// MemoryGrant opens a Memory to a member.
type MemoryGrant struct {
	Member Ref          `json:"member" doc:"Its ID and name are * for all members of the workspace."`
	Access MemoryAccess `json:"access" enum:"read,write"`
}

// MemoryAccessChange sets a binding or a grant.
type MemoryAccessChange struct {
	Access MemoryAccess `json:"access" enum:"read,write"`
}

// Note is a file in a Memory.
type Note struct {
	Path    string `json:"path"`
	Href    string `json:"href" doc:"The path as routes accept it."`
	Size    int64  `json:"size"`
	Version string `json:"version" doc:"Its git blob ID, which in quotes is its ETag."`
}

// Notes are a page of a Memory's notes, by path.
type Notes struct {
	Notes []Note `json:"notes" nullable:"false"`
	Next  string `json:"next,omitempty" doc:"The cursor of the next page, if there is one."`
}

// NoteHit is a passage that a search found.
type NoteHit struct {
	Path    string  `json:"path"`
	Href    string  `json:"href"`
	Line    int     `json:"line" doc:"That of the snippet, from 1. It is 0 for a file that has no text."`
	Heading string  `json:"heading,omitempty" doc:"The headings above it, outermost first, with \" > \" between."`
	Snippet string  `json:"snippet"`
	Score   float64 `json:"score" doc:"Orders the hits of one search."`
}

// NoteHits are the best passages for a query, best first.
type NoteHits struct {
	Hits    []NoteHit `json:"hits" nullable:"false"`
	Loose   bool      `json:"loose,omitempty" doc:"No passage has all the words. These have the rarer ones, or words that begin with them."`
	Indexed int       `json:"indexed,omitempty" doc:"The notes that had to be indexed for this search."`
}
