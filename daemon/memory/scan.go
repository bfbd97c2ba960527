package memory

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/notes"
)

// coarseClock is the most by which a file system rounds times. A file that is younger
// could change again and keep its stamp.
const coarseClock = 2 * time.Second

// stamp stands for a file's content until its size or time changes.
type stamp struct {
	notes.Entry
	modified time.Time
}

// survey is what a directory holds.
type survey struct {
	notes map[string]notes.Entry
	// strays are the other paths. Each has a reason, but for hidden ones.
	strays map[string]error
}

// hides reports whether a stray keeps us from knowing what became of a note.
func (s survey) hides(path string) bool {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if _, stray := s.strays[path[:end]]; stray {
			return true
		}
	}
	return false
}

// scan reads only the files whose stamps have changed, and watches each directory.
func (t *tree) scan(root *os.Root, known int) (survey, error) {
	found, stamps := survey{map[string]notes.Entry{}, map[string]error{}}, map[string]stamp{}
	err := filepath.WalkDir(t.dir, func(full string, entry fs.DirEntry, err error) error {
		// The copy keeps a stamp from holding the whole of full.
		path := strings.Clone(filepath.ToSlash(strings.TrimPrefix(full[len(t.dir):], string(filepath.Separator))))
		if err == nil && path != "" {
			err = notes.CheckPath(path)
		}
		if err == nil && entry.IsDir() {
			if t.watcher != nil {
				t.watcher.add(full, max(known, len(stamps)))
			}
			return nil
		}
		var s stamp
		if err == nil {
			s, err = t.stampOf(root, path, entry)
		}
		switch {
		case err == nil:
			found.notes[path], stamps[path] = s.Entry, s
			return nil
		case path == "":
			return err
		case errors.Is(err, fs.ErrNotExist):
		case strings.HasPrefix(path, partialPrefix):
			_ = root.Remove(path) // A crash left it.
		case strings.HasPrefix(entry.Name(), "."):
			found.strays[path] = nil
		default:
			found.strays[path] = err
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	t.stamps = stamps
	return found, err
}

func (t *tree) stampOf(root *os.Root, path string, entry fs.DirEntry) (stamp, error) {
	info, err := entry.Info()
	if err != nil {
		return stamp{}, err
	}
	if s := t.stamps[path]; info.Mode().IsRegular() && s.Size == info.Size() && s.modified.Equal(info.ModTime()) {
		return s, nil
	}
	s := stamp{}
	if time.Since(info.ModTime()).Abs() > coarseClock {
		s.modified = info.ModTime()
	}
	content, err := readNote(root, path)
	s.Entry = notes.EntryOf(path, content)
	return s, err
}

// readNote follows no link out of root, and waits for no FIFO.
func readNote(root *os.Root, path string) ([]byte, error) {
	info, err := root.Lstat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%q is not a plain file, and a Memory holds no links or devices", path)
	}
	if err := notes.CheckSize(path, info.Size()); err != nil {
		return nil, err
	}
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, api.MaxNote+1)); err != nil {
		return nil, err
	}
	return content.Bytes(), notes.CheckSize(path, int64(content.Len()))
}
