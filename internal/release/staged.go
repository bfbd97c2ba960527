package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// Staged is a version that is verified, unpacked and known to start, but not installed.
type Staged struct {
	// moves ends with the program's, which is what makes the update count.
	moves []move
	dir   string
}

type move struct{ from, to string }

// Stage downloads an archive and readies it. It changes nothing that is in use.
func (i *Installation) Stage(ctx context.Context, site Site, version string, p Package, progress io.Writer) (*Staged, error) {
	if err := os.MkdirAll(i.scratch(), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(i.scratch(), "")
	if err != nil {
		return nil, err
	}
	archive, err := os.Create(filepath.Join(dir, "archive"))
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	if err := site.download(ctx, p, io.MultiWriter(archive, progress)); err != nil {
		return nil, err
	}
	files := filepath.Join(dir, "new")
	names, err := unpack(archive, p, files)
	if err != nil {
		return nil, fmt.Errorf("cannot unpack %s: %w", p.Path, err)
	}
	program := "agentteam"
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	if err := tryOut(ctx, filepath.Join(files, program), version); err != nil {
		return nil, err
	}
	s := &Staged{dir: dir}
	for _, name := range names {
		if name != program {
			s.moves = append(s.moves, move{filepath.Join(files, name), filepath.Join(filepath.Dir(i.program), name)})
		}
	}
	s.moves = append(s.moves, move{filepath.Join(files, program), i.program})
	return s, nil
}

func tryOut(ctx context.Context, program, version string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, "--version").CombinedOutput()
	said := strings.TrimSpace(string(output))
	if err != nil {
		return fmt.Errorf("version %s does not run on this computer, so it is not installed: %w %s", version, err, said)
	} else if said != "agentteam version "+version {
		return fmt.Errorf("the archive of version %s holds a program that says %q, so it is not installed: tell its publisher", version, said)
	}
	return nil
}

// Install renames each file into place. If one fails, it puts the others back. If the
// process dies meanwhile, the old program is whole, and updating again ends the job.
func (s *Staged) Install() error {
	var done []move
	for n, m := range s.moves {
		old := filepath.Join(s.dir, fmt.Sprint("old-", n))
		err := keep(m.to, old)
		if err == nil {
			done = append(done, move{old, m.to})
			err = os.Rename(m.from, m.to)
		}
		if err != nil {
			return errors.Join(fmt.Errorf("cannot replace %s, so the old version stays: %w", m.to, err), undo(done))
		}
	}
	return nil
}

// keep gives the file at path, if any, a name from which it can come back. Windows
// cannot replace a program that runs, only move it, and some file systems have no links.
func keep(path, old string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return makeShared(filepath.Dir(path))
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("a directory is in its place")
	case runtime.GOOS != "windows" && os.Link(path, old) == nil:
		return nil
	}
	return os.Rename(path, old)
}

// makeShared makes what is missing of a directory, and like [writeDurably] overrides the umask.
func makeShared(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := errors.Join(makeShared(filepath.Dir(dir)), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

func undo(done []move) (failures error) {
	for _, m := range slices.Backward(done) {
		err := os.Rename(m.from, m.to)
		if errors.Is(err, fs.ErrNotExist) {
			err = os.RemoveAll(m.to) // The old version had no such file.
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
