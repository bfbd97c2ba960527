package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// composes is set where Finder writes "ä" as two characters and a typed rule has it as one.
// Git joins them in the names that it finds, but not in those that come on its input.
var composes = runtime.GOOS == "darwin"

// IgnoreChecker is [Worktree.Ignored] for many small questions: one process answers them
// all. It reads each ignore file once, so it should serve one request.
type IgnoreChecker struct {
	questions io.Writer
	answers   *bufio.Reader
	// Close ends the process, as does the end of its context.
	Close func()
}

// CheckIgnores starts a checker.
func (w *Worktree) CheckIgnores(ctx context.Context) (*IgnoreChecker, error) {
	runner, tidy, err := w.ignoreRunner()
	if err != nil {
		return nil, err
	}
	input, questions, err := os.Pipe()
	if err != nil {
		tidy()
		return nil, err
	}
	defer input.Close()
	answers, err := runner.Env("GIT_FLUSH=1").Stream(ctx, input, "check-ignore", "-z", "--stdin", "--no-index", "--verbose", "--non-matching")
	if err != nil {
		tidy()
		return nil, errors.Join(err, questions.Close())
	}
	end := sync.OnceFunc(func() {
		_, _ = questions.Close(), answers.Close()
		tidy()
	})
	context.AfterFunc(ctx, end)
	return &IgnoreChecker{questions, bufio.NewReader(answers), end}, nil
}

// Ignored says of each path whether a rule matches it, or a directory above it. None may
// lie beyond a symbolic link. After an error the checker is of no more use.
func (c *IgnoreChecker) Ignored(paths []string) ([]bool, error) {
	ignored, err := c.ask(paths)
	for i, is := range ignored {
		if composes && !is && !norm.NFC.IsNormalString(paths[i]) {
			again, err := c.ask([]string{norm.NFC.String(paths[i])})
			if err != nil {
				return nil, err
			}
			ignored[i] = again[0]
		}
	}
	return ignored, err
}

func (c *IgnoreChecker) ask(paths []string) ([]bool, error) {
	// Git answers as it reads, and neither pipe holds a large directory.
	go func() { _, _ = io.Copy(c.questions, Records(dotted(paths))) }() // If git has gone, the read below says so.
	ignored := make([]bool, len(paths))
	for i := range paths {
		var record [4]string // the rule's file, line and pattern, and the path
		for field := range record {
			var err error
			if record[field], err = c.answers.ReadString(0); err != nil {
				c.Close()
				return nil, err
			}
		}
		ignored[i] = record[2] != "\x00" && record[2][0] != '!'
	}
	return ignored, nil
}

// MayDecideIgnores reports whether a file at that path could change what git ignores. A
// HEAD could: it makes a repository of its directory, which the rules above do not reach.
func (w *Worktree) MayDecideIgnores(p string) bool {
	name := path.Base(p)
	return strings.EqualFold(name, ".gitignore") || strings.EqualFold(name, "HEAD") || strings.EqualFold(name, filepath.Base(w.config["core.excludesfile"])) ||
		strings.HasSuffix(strings.ToLower("/"+p), "/git/ignore")
}
