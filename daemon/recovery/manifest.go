package recovery

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"github.com/agentteam/agentteam/internal/git"
)

// Git's modes, as trees have them.
const (
	modeDirectory  = "40000"
	modeFile       = "100644"
	modeExecutable = "100755"
	modeSymlink    = "120000"
)

// A note is a word, a space, a path and a NUL. The word is leftOut, or an
// [fs.FileMode] in octal where the path's mode does not imply it.
const (
	leftOut        = "-"
	permissionBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
)

func usualPermissions(mode string) fs.FileMode {
	if mode == modeFile {
		return 0o644
	}
	return 0o755
}

// entry is all that a point knows of a path. The zero value is an absent one.
type entry struct {
	mode        string
	permissions fs.FileMode
	// blob is empty for a directory, which is equal to another whatever is in them.
	blob string
}

func (e entry) absent() bool      { return e.mode == "" }
func (e entry) isDirectory() bool { return e.mode == modeDirectory }

// manifest is a snapshot, read back.
type manifest struct {
	entries map[string]entry
	leftOut map[string]bool
}

// blind reports whether p is, or lies in, something that was left out.
func (m manifest) blind(p string) bool {
	for ; p != "." && p != "/"; p = path.Dir(p) {
		if m.leftOut[p] {
			return true
		}
	}
	return false
}

func (s *Store) manifest(ctx context.Context, tree string) (manifest, error) {
	listing, err := s.git.Output(ctx, nil, "ls-tree", "-r", "-t", "-z", tree+":files")
	if err != nil {
		return manifest{}, err
	}
	return s.annotate(ctx, tree, listing)
}

func (s *Store) annotate(ctx context.Context, tree string, listing []byte) (manifest, error) {
	notes, err := s.git.Output(ctx, nil, "cat-file", "blob", tree+":notes")
	if err != nil {
		return manifest{}, err
	}
	return parseManifest(listing, notes)
}

func parseManifest(listing, notes []byte) (manifest, error) {
	m := manifest{entries: map[string]entry{}, leftOut: map[string]bool{}}
	for _, line := range git.Fields(listing) {
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head)
		if len(fields) != 3 || name == "" {
			return m, fmt.Errorf("git ls-tree printed %q", line)
		}
		e := entry{mode: strings.TrimPrefix(fields[0], "0")}
		if e.permissions = usualPermissions(e.mode); !e.isDirectory() {
			e.blob = fields[2]
		}
		m.entries[name] = e
	}
	for _, note := range git.Fields(notes) {
		word, name, _ := strings.Cut(note, " ")
		if word == leftOut {
			m.leftOut[name] = true
		} else if e, listed := m.entries[name]; listed {
			bits, err := strconv.ParseUint(word, 8, 32)
			if err != nil {
				return m, fmt.Errorf("a recovery point has the note %q", note)
			}
			e.permissions = fs.FileMode(bits) & permissionBits
			m.entries[name] = e
		}
	}
	return m, nil
}

// Side is a state of the folder that a review can compare.
type Side struct {
	// Tree is a revision of its files, in [Store.Objects].
	Tree string
	// Blind reports whether the state says nothing of a path, as of an ignored one.
	Blind func(path string) bool
}

// Side returns the state of a point or, if point is nil, the present one.
func (s *Store) Side(ctx context.Context, point *Point) (Side, error) {
	if point == nil {
		release, err := s.acquire(ctx)
		if err != nil {
			return Side{}, err
		}
		defer release()
		s.tidy(ctx)
		shot, err := s.snapshot(ctx, nil)
		if err != nil {
			return Side{}, err
		}
		point = &Point{revision: shot.tree.String()}
	}
	m, err := s.annotate(ctx, point.revision, nil)
	return Side{Tree: point.revision + ":files", Blind: m.blind}, err
}
