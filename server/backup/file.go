package backup

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	// IncompleteSuffix ends the name of an archive that lacks blobs.
	IncompleteSuffix = ".incomplete"
	// abandoned is how long a draft may go without a write.
	abandoned = time.Hour
)

// ErrIncomplete says that an archive is sound, but lacks blobs.
var ErrIncomplete = errors.New("the archive lacks files that the database names")

// WriteFile gives a file that only its owner can read the name path, once it is whole and on disk.
// If write returns [ErrIncomplete] the name gets [IncompleteSuffix], since the archive at path
// may have the last copy of what this one lacks.
func WriteFile(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	prefix := "." + filepath.Base(path) + ".partial-"
	sweep(filepath.Dir(path), prefix)
	draft, err := os.CreateTemp(filepath.Dir(path), prefix)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("write into %s: %w", filepath.Dir(path), failure.Err)
	} else if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	buffered := bufio.NewWriterSize(draft, partSize)
	if err = write(buffered); errors.Is(err, ErrIncomplete) {
		path += IncompleteSuffix
		err = checkReplaceable(path)
	}
	if err != nil {
		return err
	}
	if err := errors.Join(buffered.Flush(), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	defer flush(filepath.Dir(path))
	return os.Rename(draft.Name(), path)
}

// checkReplaceable keeps a slip of the hand from putting an archive in place of the database, or of another program's archive.
func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return nil // Making the draft tells what is wrong, if anything.
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: name the archive itself, or - for standard output", path)
	case info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	earlier, err := openAny(file)
	if err != nil {
		return fmt.Errorf("%s exists, and is not an earlier backup: choose another name, or delete it", path)
	}
	earlier.Close()
	return nil
}

// sweep deletes the drafts of backups that were killed.
func sweep(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandoned {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// flush makes a directory's entries outlast a power cut, where the system can.
func flush(dir string) {
	if entries, err := os.Open(dir); err == nil {
		_, _ = entries.Sync(), entries.Close()
	}
}
