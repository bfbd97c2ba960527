package memory

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/internal/notes"
)

const (
	// partialPrefix names a note that is still being written.
	partialPrefix = ".agentteam-partial-"
	// maxWriters lets a disk sync several notes at once.
	maxWriters = 8
)

// checkOut turns the files of one listing into those of another. A file that is not what
// the first says has been edited meanwhile, and is kept.
func (t *tree) checkOut(ctx context.Context, dir string, from, to listing) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for file, old := range from {
		if _, stays := to[file]; !stays && holds(root, old) {
			if err := removeNote(root, file); err != nil {
				return err
			}
		}
	}
	var wanted []notes.Entry
	for _, note := range to.sorted() {
		if from[note.Path] != note {
			wanted = append(wanted, note)
		}
	}
	var placing sync.Mutex
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(maxWriters)
	err = t.repository.Read(ctx, wanted, func(note notes.Entry, content []byte) error {
		writers.Go(func() error {
			partial, err := writePartial(root, content)
			if err != nil {
				return err
			}
			placing.Lock()
			defer placing.Unlock()
			if err := makeRoom(root, note.Path, from[note.Path], note); err != nil {
				return err
			}
			return root.Rename(partial, note.Path)
		})
		return nil
	})
	return cmp.Or(writers.Wait(), err)
}

// holds reports whether a note is on disk as described.
func holds(root *os.Root, note notes.Entry) bool {
	content, err := readNote(root, note.Path)
	return err == nil && notes.EntryOf(note.Path, content) == note
}

// writePartial syncs, or a power cut could leave an empty file that passes for an edit.
func writePartial(root *os.Root, content []byte) (name string, err error) {
	name = partialPrefix + randomTag()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		_ = root.Remove(name)
	}
	return name, err
}

// makeRoom readies a path for a file. What stands in the way gets a conflict's name,
// unless it is one of the replaceable notes.
func makeRoom(root *os.Root, file string, replaceable ...notes.Entry) error {
	end := 0
	for name := range strings.SplitAfterSeq(file, "/") {
		end += len(name)
		at, last := strings.TrimSuffix(file[:end], "/"), end == len(file)
		info, err := root.Lstat(at)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = nil
		case err != nil:
		case info.IsDir() && !last:
			continue
		case info.IsDir() && root.Remove(at) == nil:
		case last && slices.ContainsFunc(replaceable, func(note notes.Entry) bool { return holds(root, note) }):
		default:
			err = root.Rename(at, conflictName(at, randomTag()))
		}
		if err != nil {
			return err
		}
		break
	}
	return root.MkdirAll(path.Dir(file), 0o700)
}

// removeNote also removes the directories that this leaves empty.
func removeNote(root *os.Root, file string) error {
	err := root.Remove(file)
	for dir := path.Dir(file); err == nil && dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() || root.Remove(dir) != nil {
			break
		}
	}
	return err
}
