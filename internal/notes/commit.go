package notes

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agentteam/agentteam/internal/git"
)

// Commit is a change to the notes of its first parent.
type Commit struct {
	// Parents may have empty ones, which are left out.
	Parents         []string
	Author, Message string
	Delete          []string
	// Keep has notes whose blobs the repository has already.
	Keep []Entry
	// Write, if set, gives the other notes one at a time.
	Write func(put func(path string, content []byte)) error
}

// Commit stores a commit and returns its ID. It moves no ref and checks no rule.
func (r *Repository) Commit(ctx context.Context, commit Commit) (string, error) {
	if _, err := r.room(); err != nil {
		return "", err
	}
	script, feed := io.Pipe()
	written := make(chan error, 1)
	go func() {
		written <- commit.describe(feed)
		feed.Close()
	}()
	// With --done, a script that breaks off makes no commit.
	id, err := r.git.Output(ctx, script, "fast-import", "--quiet", "--done")
	script.Close()
	if failure := <-written; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return "", failure
	}
	return strings.TrimSpace(string(id)), err
}

var notInNames = strings.NewReplacer("<", "", ">", "", "\n", "")

// describe writes the commit in the language of git fast-import.
func (c Commit) describe(to io.Writer) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "commit refs/new\nmark :1\ncommitter %s <> %d +0000\ndata %d\n%s\n", notInNames.Replace(c.Author), time.Now().Unix(), len(c.Message), c.Message)
	keyword := "from"
	for _, parent := range c.Parents {
		if parent != "" {
			fmt.Fprintln(w, keyword, parent)
			keyword = "merge"
		}
	}
	for _, path := range c.Delete {
		fmt.Fprintln(w, "D", git.Quote(path))
	}
	for _, note := range c.Keep {
		fmt.Fprintln(w, "M 100644", note.Blob, git.Quote(note.Path))
	}
	if c.Write != nil {
		err := c.Write(func(path string, content []byte) {
			fmt.Fprintf(w, "M 100644 inline %s\ndata %d\n%s\n", git.Quote(path), len(content), content)
		})
		if err != nil {
			return err
		}
	}
	// The reset keeps the ref from being written.
	fmt.Fprint(w, "\nget-mark :1\nreset refs/new\n\ndone\n")
	return w.Flush()
}

// MergeText joins two edits of a note, if they are text and touch different lines.
func (r *Repository) MergeText(ctx context.Context, ours, before, theirs Entry) (merged []byte, clean bool, err error) {
	dir, err := os.MkdirTemp(filepath.Join(r.dir, "objects"), scratchPrefix)
	if err != nil {
		return nil, false, err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout"}
	err = r.Read(ctx, []Entry{ours, before, theirs}, func(_ Entry, content []byte) error {
		args = append(args, filepath.Join(dir, fmt.Sprint(len(args))))
		return os.WriteFile(args[len(args)-1], content, 0o600)
	})
	if err != nil {
		return nil, false, err
	}
	merged, err = r.git.Output(ctx, nil, args...)
	if _, refused := errors.AsType[*git.Error](err); refused {
		return nil, false, nil
	}
	return merged, err == nil, err
}
