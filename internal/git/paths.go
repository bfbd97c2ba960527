package git

import (
	"context"
	"strings"
)

// Files lists what is tracked, and what is untracked but not ignored, relative to
// the directory. A path may come twice or no longer exist. A nested repository
// is one path, which ends in "/" unless it is a submodule.
func (w *Worktree) Files(ctx context.Context) ([]string, error) {
	output, err := w.underIgnoreRules(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	return Fields(output), err
}

// Ignored returns those of paths that an ignore rule matches, tracked or not.
// None may lie beyond a symbolic link.
func (w *Worktree) Ignored(ctx context.Context, paths []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(paths) == 0 {
		return ignored, nil
	}
	output, err := w.underIgnoreRules(ctx, dotted(paths), "check-ignore", "-z", "--stdin", "--no-index")
	if err != nil && !SaidNo(err) {
		return nil, err
	}
	for _, path := range Fields(output) {
		ignored[strings.TrimPrefix(path, "./")] = true
	}
	return ignored, nil
}

// dotted keeps a leading colon from being pathspec magic.
func dotted(paths []string) []string {
	prefixed := make([]string, len(paths))
	for i, path := range paths {
		prefixed[i] = "./" + path
	}
	return prefixed
}

func (w *Worktree) underIgnoreRules(ctx context.Context, input []string, args ...string) ([]byte, error) {
	runner, tidy, err := w.ignoreRunner()
	if err != nil {
		return nil, err
	}
	defer tidy()
	return runner.Output(ctx, Records(input), args...)
}

// ignoreRunner lends a directory that is in no repository an empty one, so
// that its ignore files count all the same.
func (w *Worktree) ignoreRunner() (runner Runner, tidy func(), err error) {
	if w.Repository {
		return w.Runner, func() {}, nil
	}
	scratch, err := w.Scratch(w.Format)
	if err != nil {
		return runner, nil, err
	}
	return scratch.Runner, func() { _ = scratch.Close() }, nil
}

// Filtered returns those of paths that the user's git would pass through a filter
// program, such as Git LFS or git-crypt.
func (w *Worktree) Filtered(ctx context.Context, paths []string) (map[string]bool, error) {
	filtered := map[string]bool{}
	if !w.Repository || len(w.filters) == 0 || len(paths) == 0 {
		return filtered, nil
	}
	output, err := w.Output(ctx, Records(paths), "check-attr", "-z", "--stdin", "filter")
	for fields := Fields(output); len(fields) >= 3; fields = fields[3:] {
		if w.filters[fields[2]] {
			filtered[fields[0]] = true
		}
	}
	return filtered, err
}
