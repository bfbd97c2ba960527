package memory

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/internal/notes"
)

type writeInput struct {
	Path    string `json:"path" doc:"Such as deploy/staging.md."`
	Text    string `json:"text,omitempty" doc:"Markdown: the whole note, unless you append or replace."`
	Memory  string `json:"memory,omitempty" doc:"Needed if you have several."`
	Append  bool   `json:"append,omitempty"`
	Replace string `json:"replace,omitempty" doc:"The passage that text replaces."`
	Delete  bool   `json:"delete,omitempty"`
}

// maxSights bounds what a clone remembers. Forgetting only costs the agent another read.
const maxSights = 10_000

// sight is by conversation, since each has a model of its own.
type sight struct {
	conversation string
	note         notes.Entry
}

// see needs working.
func (c *clone) see(conversation string, note notes.Entry) {
	if len(c.seen) >= maxSights {
		clear(c.seen)
	}
	c.seen[sight{conversation, note}] = true
}

// write returns once the server has the change, so that whoever is told of it finds it.
func (s *Set) write(ctx context.Context, call *tools.Call, in writeInput) (string, error) {
	c, err := s.only(call, in.Memory, api.MemoryWrite)
	if err != nil {
		return "", err
	}
	switch in.Path = c.relative(in.Path); {
	case in.Delete && (in.Append || in.Text != "" || in.Replace != ""), in.Append && in.Replace != "":
		return "", errors.New("do one thing at a time: write, append, replace or delete")
	case !in.Delete && in.Text == "" && in.Replace == "":
		return "", errors.New("there is no text to write: to remove a note, set delete")
	}
	if err := notes.CheckPath(in.Path); err != nil {
		return "", err
	}
	deadline := time.Now().Add(patience)
	c.freshen(ctx, deadline) // If it is behind, the merge keeps both sides.
	var written notes.Entry
	err = c.work(ctx, func(t *tree) (err error) {
		written, err = c.edit(ctx, call.Conversation.ID, in)
		t.watcher.dirty.Store(true)
		return err
	})
	if err != nil {
		return "", err
	}
	done := "Saved " + in.Path
	if in.Delete {
		done = "Deleted " + in.Path
	}
	if err := c.await(ctx, c.ask(), deadline); err != nil {
		return fmt.Sprintf("%s on this machine. Others do not have it yet (%v), and it is sent as soon as it can be.", done, err), nil
	}
	if !in.Delete && !c.stillHolds(written) {
		return done + ", but someone changed it at the same moment. Read it again: if the changes clash, yours is in a conflict note beside it.", nil
	}
	return done + ".", nil
}

func (c *clone) stillHolds(note notes.Entry) bool {
	root, err := os.OpenRoot(c.tree.dir)
	if err != nil {
		return false
	}
	defer root.Close()
	return holds(root, note)
}

// edit needs working. It changes one file.
func (c *clone) edit(ctx context.Context, conversation string, in writeInput) (written notes.Entry, err error) {
	root, _, recorded, err := c.tree.open(ctx)
	if err != nil {
		return written, err
	}
	defer root.Close()
	content, err := readNote(root, in.Path)
	exists := err == nil
	if !exists && !errors.Is(err, fs.ErrNotExist) {
		return written, err
	}
	old := notes.EntryOf(in.Path, content)
	current := !exists || c.seen[sight{conversation, old}]
	switch {
	case !exists && (in.Delete || in.Replace != ""):
		return written, fmt.Errorf("there is no note %q", in.Path)
	case !current && !in.Append && in.Replace == "" && (in.Delete || string(content) != in.Text):
		return written, fmt.Errorf("%q has text that you have not read, which would be lost: read it first, from its start, or append", in.Path)
	case in.Delete:
		c.tree.absence.ordered = in.Path
		return written, removeNote(root, in.Path)
	}
	if content, err = in.apply(content); err != nil {
		return written, err
	}
	written = notes.EntryOf(in.Path, content)
	delete(recorded, in.Path)
	if err := notes.Check(append(recorded.sorted(), written)); err != nil {
		return written, err
	}
	partial, err := writePartial(root, content)
	if err == nil {
		err = makeRoom(root, in.Path, old)
	}
	if err == nil {
		err = root.Rename(partial, in.Path)
	}
	if err == nil && current {
		c.see(conversation, written)
	}
	return written, err
}

// apply returns the note's new content. A change keeps its kind of line ending.
func (in writeInput) apply(content []byte) ([]byte, error) {
	if !in.Append && in.Replace == "" {
		return []byte(in.Text), nil
	}
	text, isText := notes.Text(content)
	if !isText {
		return nil, fmt.Errorf("%q is not text", in.Path)
	}
	lineEnds := strings.NewReplacer()
	if strings.Contains(text, "\r\n") {
		lineEnds = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
	}
	if in.Append {
		if text != "" && !strings.HasSuffix(text, "\n") {
			in.Text = "\n" + in.Text
		}
		return []byte(text + lineEnds.Replace(in.Text)), nil
	}
	passage := lineEnds.Replace(in.Replace)
	if count := strings.Count(text, passage); count != 1 {
		return nil, fmt.Errorf("the passage to replace is in %q %d times, and must be once: read the note, and quote it exactly", in.Path, count)
	}
	return []byte(strings.Replace(text, passage, lineEnds.Replace(in.Text), 1)), nil
}
