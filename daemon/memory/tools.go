package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/internal/notes"
	"github.com/agentteam/agentteam/internal/notes/search"
)

// patience is how long a tool waits for the server, in all, before it goes on with the clone.
const patience = 10 * time.Second

// Tools returns those that an agent's bindings give it.
func (k *Keeper) Tools(server, agent string) []tools.Tool {
	found, heard := k.sets.Load(server)
	if !heard {
		return nil
	}
	s := found.(*Set)
	clones := s.of(agent)
	switch {
	case len(clones) == 0:
		return nil
	case slices.ContainsFunc(clones, func(c *clone) bool { return c.access == api.MemoryWrite }):
		return s.tools
	}
	return s.tools[:2:2]
}

// define puts the tool that writes last.
func (s *Set) define() []tools.Tool {
	return []tools.Tool{
		tools.Define("memory_search", "Find passages in your Memories by their words.", tools.Reads, s.search),
		tools.Define("memory_read", "Read a note of a Memory, or list its notes.", tools.Reads, s.read),
		tools.Define("memory_write", "Write, change or delete a note of a Memory.", tools.Changes, s.write),
	}
}

// accessFor lets an agent do no more for a person than they could do themselves.
func (c *clone) accessFor(person string) api.MemoryAccess {
	if person == "" {
		return ""
	}
	people := c.binding.Load().People
	return min(c.access, max(people[person], people[api.Everyone])) // "write" sorts after "read".
}

// reachable returns the clones that a call may use in that way, or the one that it names.
func (s *Set) reachable(call *tools.Call, name string, need api.MemoryAccess) ([]*clone, error) {
	var open []*clone
	var names []string
	for _, c := range s.of(call.Agent.ID) {
		b := c.binding.Load()
		if c.accessFor(call.Person) < need {
			continue
		}
		if names = append(names, b.Name); name == "" || strings.EqualFold(strings.TrimSpace(name), b.Name) {
			open = append(open, c)
		}
	}
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("you have no Memory that both you and the person who began this turn may %s: its owner can open it to them", need)
	case len(open) == 0:
		return nil, fmt.Errorf("you may not %s a Memory %.80q: name one of %s", need, name, strings.Join(names, ", "))
	}
	return open, nil
}

func (s *Set) only(call *tools.Call, name string, need api.MemoryAccess) (*clone, error) {
	clones, err := s.reachable(call, name, need)
	if err != nil {
		return nil, err
	} else if len(clones) > 1 {
		return nil, errors.New("you have several Memories: say which, in memory")
	}
	return clones[0], nil
}

// freshen returns a line for the result if the clone may be behind the server.
func (c *clone) freshen(ctx context.Context, deadline time.Time) string {
	if err := c.catchUp(ctx, deadline); err != nil {
		return fmt.Sprintf("\n[%s may not be up to date: %v]", c.binding.Load().Name, err)
	}
	return ""
}

type searchInput struct {
	Query  string `json:"query" doc:"A few words that the passage would have."`
	Memory string `json:"memory,omitempty" doc:"Default: all."`
	Limit  int    `json:"limit,omitempty" minimum:"1" maximum:"100"`
}

func (s *Set) search(ctx context.Context, call *tools.Call, in searchInput) (string, error) {
	clones, err := s.reachable(call, in.Memory, api.MemoryRead)
	if err != nil {
		return "", err
	}
	type hit struct {
		api.NoteHit
		memory string
	}
	var exact, loose []hit
	caveats, deadline := "", time.Now().Add(patience)
	for _, c := range clones {
		caveats += c.freshen(ctx, deadline)
		if err := c.work(ctx, func(*tree) error { return nil }); err != nil {
			return "", err
		}
		found, err := c.index.Search(ctx, in.Query, in.Limit)
		if err != nil {
			return "", err
		}
		into := &exact
		if found.Loose {
			into = &loose
		}
		for _, h := range found.Hits {
			*into = append(*into, hit{h, c.binding.Load().Name})
		}
	}
	var text strings.Builder
	hits := exact
	if len(exact)+len(loose) == 0 {
		text.WriteString("No note matches. Try fewer or other words.")
	} else if len(exact) == 0 {
		hits = loose
		text.WriteString("No passage has all the words. These come closest:\n")
	}
	slices.SortStableFunc(hits, func(a, b hit) int { return cmp.Compare(b.Score, a.Score) })
	for _, h := range hits[:min(len(hits), cmp.Or(in.Limit, search.DefaultHits))] {
		fmt.Fprintf(&text, "[%s] %s\n  %s\n", h.memory, strings.TrimSpace(fmt.Sprintf("%s:%d %s", h.Path, h.Line, h.Heading)), h.Snippet)
	}
	return strings.TrimSpace(text.String()) + caveats, nil
}

type readInput struct {
	Path   string `json:"path,omitempty" doc:"A note, or a directory to list. Default: list all."`
	Memory string `json:"memory,omitempty" doc:"Needed if you have several."`
	Line   int    `json:"line,omitempty" minimum:"1" doc:"Start here."`
}

func (s *Set) read(ctx context.Context, call *tools.Call, in readInput) (text string, err error) {
	c, err := s.only(call, in.Memory, api.MemoryRead)
	if err != nil {
		return "", err
	}
	caveat, path := c.freshen(ctx, time.Now().Add(patience)), strings.TrimSuffix(c.relative(in.Path), "/")
	err = c.work(ctx, func(t *tree) error {
		if path != "" {
			if err := notes.CheckPath(path); err != nil {
				return err
			}
		}
		root, _, recorded, err := t.open(ctx)
		if err != nil {
			return err
		}
		defer root.Close()
		if _, isNote := recorded[path]; isNote || t.leftOut[path] != nil {
			text, err = c.readText(root, call.Conversation.ID, path, in.Line)
		} else {
			text, err = t.describe(recorded, path)
		}
		return err
	})
	return text + caveat, err
}

// relative also takes the forms in which models write a path.
func (c *clone) relative(path string) string {
	path = strings.TrimPrefix(strings.TrimSpace(path), c.tree.dir+string(os.PathSeparator))
	if path == "." {
		return ""
	}
	return strings.TrimPrefix(path, "./")
}

func (c *clone) readText(root *os.Root, conversation, path string, line int) (string, error) {
	content, err := readNote(root, path)
	if err != nil {
		return "", err
	}
	if line <= 1 {
		c.see(conversation, notes.EntryOf(path, content))
	}
	text, isText := notes.Text(content)
	if !isText {
		return "", fmt.Errorf("%q is not text: it is a file of %d bytes in %s", path, len(content), c.tree.dir)
	}
	for ; line > 1 && text != ""; line-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return cmp.Or(text, "[no text]"), nil
}

// describe lists the notes below a directory, and the files that are left out.
func (t *tree) describe(recorded listing, dir string) (string, error) {
	var lines []string
	below := func(path string) bool { return dir == "" || strings.HasPrefix(path, dir+"/") }
	for _, note := range recorded.sorted() {
		if below(note.Path) {
			lines = append(lines, fmt.Sprintf("%s (%d bytes)", note.Path, note.Size))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(t.leftOut)) {
		if below(path) && t.leftOut[path] != nil {
			lines = append(lines, fmt.Sprintf("[on disk, but left out: %v]", t.leftOut[path]))
		}
	}
	if len(lines) == 0 && dir != "" {
		return "", fmt.Errorf("there is no note %q: leave the path out to list them", dir)
	}
	return cmp.Or(strings.Join(lines, "\n"), "The Memory has no notes yet."), nil
}
