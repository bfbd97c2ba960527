package git

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/agentteam/agentteam/api/endpoint"
)

// Own returns a runner for a git directory that [Init] made. It reads no config
// of the user's or the system's.
func Own(gitDir string) Runner {
	return newRunner(gitDir).Env("GIT_DIR="+gitDir, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
}

// Init makes a bare git directory that no folder shows. It is quicker than git
// init, and copies no template's hooks.
func Init(gitDir, format string) error {
	for _, name := range []string{"objects/info", "objects/pack", "refs", "info"} {
		if err := os.MkdirAll(filepath.Join(gitDir, name), 0o700); err != nil {
			return err
		}
	}
	// HEAD comes last: it is what makes the directory a repository.
	for _, file := range []setting{
		{endpoint.PrivateMarker, ""},
		{"config", "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = " + format + "\n"},
		{"HEAD", "ref: refs/heads/none\n"},
	} {
		if err := os.WriteFile(filepath.Join(gitDir, file.key), []byte(file.value), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// carriedOver are the user's settings that decide what counts as a change or as
// ignored. None names a program.
var carriedOver = []string{
	"core.autocrlf", "core.eol", "core.filemode", "core.symlinks", "core.ignorecase", "core.precomposeunicode", "core.longpaths",
	"core.attributesfile", "core.excludesfile", "diff.algorithm", "diff.renamelimit",
}

// Scratch is an empty, temporary repository over a worktree's files. Any command
// is safe in it, since no filter, driver or hook is defined there.
type Scratch struct {
	Runner
	// Dir is its git directory.
	Dir string
}

// Scratch makes one whose object IDs have the given format. Close it.
func (w *Worktree) Scratch(format string) (*Scratch, error) {
	dir, err := os.MkdirTemp("", "agentteam-git-")
	if err != nil {
		return nil, err
	}
	s := &Scratch{Runner: Own(dir).Env("GIT_WORK_TREE=" + w.top), Dir: dir}
	s.dir = w.dir
	for _, key := range carriedOver {
		if value, set := w.config[key]; set {
			s.Runner = s.Set(key, value)
		}
	}
	if err = Init(dir, format); err == nil && w.Repository {
		if attributes, missing := os.ReadFile(filepath.Join(w.commonDir, "info", "attributes")); missing == nil {
			err = os.WriteFile(filepath.Join(dir, "info", "attributes"), attributes, 0o600)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close removes the repository.
func (s *Scratch) Close() error { return os.RemoveAll(s.Dir) }

// Borrow returns a runner that also reads objects from other object directories.
// It must write no loose ones: git would touch the lender's copy of one that it has.
func (r Runner) Borrow(directories ...string) Runner {
	list := ""
	for _, dir := range directories {
		list += Quote(dir) + string(os.PathListSeparator)
	}
	return r.Env("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + list)
}
