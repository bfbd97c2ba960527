package recovery

import (
	"context"
	"maps"
	"path"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

// Revert makes files what they are in a commit of the folder's repository, and removes
// those that it lacks; an empty commit lacks all. In every other way it is a [Store.Restore].
func (s *Store) Revert(ctx context.Context, commit string, paths []string) (endpoint.RestoreOutput, error) {
	return s.restore(ctx, false, func() (r *request, err error) {
		r = &request{what: "discarding changes", committed: map[string]entry{}}
		if r.paths, err = cleanPaths(paths); err != nil {
			return nil, err
		}
		for _, name := range r.paths {
			if r.committed[name], err = s.committed(ctx, commit, name); err != nil {
				return nil, err
			}
		}
		return r, nil
	})
}

// committed copies a file of the repository into the store, with the bytes that a checkout would give it.
func (s *Store) committed(ctx context.Context, commit, name string) (e entry, err error) {
	if err := s.Folder.CheckVisible(name); err != nil || commit == "" {
		return e, err
	}
	listing, err := s.Worktree.Env("GIT_LITERAL_PATHSPECS=1").Output(ctx, nil, "ls-tree", "-z", commit, "--", "./"+name)
	if err != nil || len(listing) == 0 {
		return e, err
	}
	filtered, err := s.Worktree.Filtered(ctx, []string{name})
	fields := strings.Fields(git.Fields(listing)[0])
	switch {
	case err != nil:
		return e, err
	case fields[1] != "blob":
		return e, errNotAFile(name)
	case filtered[name]:
		return e, remote.Errorf(remote.CodeBadRequest, "%.200q is under a git filter, which we never run. Use `git restore` on the machine, or restore a recovery point.", name)
	}
	e = entry{mode: fields[0], permissions: usualPermissions(fields[0])}
	// No filter program can run here, so --filters only converts line endings and encodings.
	read := []string{"cat-file", "--filters", "--path=" + s.Worktree.Prefix + name, fields[2]}
	if e.mode == modeSymlink {
		read = []string{"cat-file", "blob", fields[2]}
	}
	content, err := s.Worktree.Stream(ctx, nil, read...)
	if err != nil {
		return e, err
	}
	defer content.Close()
	id, err := s.git.Output(ctx, content, "hash-object", "-w", "--no-filters", "--stdin")
	e.blob = strings.TrimSpace(string(id))
	return e, err
}

func errNotAFile(name string) error {
	return remote.Errorf(remote.CodeBadRequest, "%.200q is a directory or a repository of its own. Name the files whose changes are to go.", name)
}

// with returns m as it would be with these files in it, or for absent ones, without them.
func (m manifest) with(files map[string]entry) (manifest, error) {
	entries := maps.Clone(m.entries)
	for name, file := range files {
		now := entries[name]
		switch {
		case name == "" || now.isDirectory():
			return m, errNotAFile(name)
		case file.absent():
			delete(entries, name)
			continue
		case file.mode == now.mode: // Git knows only whether a file is executable.
			file.permissions = now.permissions
		}
		entries[name] = file
		for dir := path.Dir(name); dir != "." && !entries[dir].isDirectory(); dir = path.Dir(dir) {
			entries[dir] = entry{mode: modeDirectory, permissions: usualPermissions(modeDirectory)}
		}
	}
	return manifest{entries: entries}, nil
}
