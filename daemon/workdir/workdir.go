// Package workdir makes and clears away the directories that agents get for their
// own: empty ones, and git worktrees of shared folders.
//
// [Root.Plan] changes nothing, so a caller can record a [Dir] before it exists.
// [Root.Clear] removes only what holds no work.
package workdir

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agentteam/agentteam/daemon/folder"
)

// Root is the directory, in a daemon's home, that holds them all.
type Root string

// Dir describes one.
type Dir struct {
	// Name is what it is served as. It starts with "@", which a share's cannot.
	Name string
	// Top is its name in the root.
	Top string
	// Worktree is nil for a directory that began empty.
	Worktree *Worktree
	// Expires is set, in milliseconds of Unix time, once it has been deleted.
	Expires int64
}

var notInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// numbered returns the first of name, name-2, name-3… that is not taken.
func numbered(name string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = fmt.Sprint(name, "-", n)
	}
	return candidate
}

// Plan describes a directory for an agent, under a name that is not taken. If source
// is not nil, it is a worktree of that folder.
func (r Root) Plan(ctx context.Context, agent string, source *folder.Folder, taken func(name string) bool) (dir Dir, err error) {
	name := fmt.Sprintf("%.48s", cmp.Or(strings.Trim(notInName.ReplaceAllString(agent, "-"), "-"), "agent"))
	dir = Dir{Name: numbered("@"+name, taken), Top: name + "-" + strings.ToLower(rand.Text()[:6])}
	if source != nil {
		dir.Worktree, err = planWorktree(ctx, source, name)
	}
	return dir, err
}

func (r Root) top(dir Dir) string { return filepath.Join(string(r), dir.Top) }

// Path is where the agent works, and all that is served.
func (r Root) Path(dir Dir) string {
	if dir.Worktree != nil {
		return filepath.Join(r.top(dir), dir.Worktree.Prefix)
	}
	return r.top(dir)
}

// Make creates a planned directory. After an error, [Root.Destroy] tidies up.
func (r Root) Make(ctx context.Context, dir Dir) error {
	if err := folder.RevealBelow(string(r)); err != nil {
		return err
	}
	if dir.Worktree != nil {
		if err := dir.Worktree.add(ctx, r.top(dir)); err != nil {
			return err
		}
	}
	return os.MkdirAll(r.Path(dir), 0o700)
}

// Clear removes a directory unless it holds work, and otherwise says what that is,
// to follow "it". In doubt, it keeps.
func (r Root) Clear(ctx context.Context, dir Dir) (kept string) {
	if dir.Worktree != nil {
		return dir.Worktree.clear(ctx, r.top(dir))
	}
	if err := os.Remove(r.top(dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "holds files"
	}
	return ""
}

// Destroy removes a directory with all that is in it. A branch that has commits of
// its own stays in the repository.
func (r Root) Destroy(ctx context.Context, dir Dir) error {
	if err := os.RemoveAll(r.top(dir)); err != nil {
		return err
	}
	if dir.Worktree != nil {
		dir.Worktree.clear(ctx, r.top(dir))
	}
	return nil
}
