// Package git runs the user's git on folders that anyone may have written to.
//
// [Open] looks at a directory and returns a [Worktree]. Its commands take no
// lock, write no index, reach no network and start no program that a config, an
// attribute or a submodule names. That holds for plumbing which only reads
// (rev-parse, rev-list, ls-files, diff-index with --ignore-submodules=dirty, and
// the like). Porcelain such as diff, and anything that writes, belongs in a git
// directory of our own, where no config but ours exists: see [Init].
//
// Git knows nothing of private directories. Callers drop those paths.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

// Older versions ignore the variables that turn a repository's programs off.
const leastMajor, leastMinor = 2, 32

// maxOutput bounds what one command can make us hold: about a million paths.
const maxOutput = 128 << 20

var (
	// ErrMissing means that the machine has no git that is safe to use.
	ErrMissing = remote.Errorf(endpoint.CodeGitMissing, "This needs git %d.%d or later on the machine. Install it, or put it on the daemon's PATH.", leastMajor, leastMinor)

	errTooMuch = remote.Errorf(remote.CodeTooLarge, "The folder has too many files: git's list of them is over %d MiB. Name the generated directories in a .gitignore.", maxOutput>>20)
)

// Runner runs git in one directory with one environment.
type Runner struct {
	dir      string
	env      []string
	settings []setting
}

type setting struct{ key, value string }

// Error is a command that failed. Its text can name local paths, so it is for the log.
type Error struct {
	Command string
	Status  int
	Stderr  string
}

func (e *Error) Error() string {
	return fmt.Sprintf("git %s: status %d: %s", e.Command, e.Status, strings.TrimSpace(e.Stderr))
}

// Unwrap gives what a caller may be told.
func (e *Error) Unwrap() error {
	return remote.Errorf(endpoint.CodeGitFailed,
		"git %s failed: the repository or its recovery points are damaged, a file is unreadable, or a partial clone lacks objects, which we never fetch. Run `git diff HEAD` there, on the machine, and try again.", e.Command)
}

// Is lets a full disk be recognized whether git or we ran into it.
func (e *Error) Is(target error) bool {
	return target == syscall.ENOSPC && (strings.Contains(e.Stderr, "No space left") || strings.Contains(e.Stderr, "Out of diskspace"))
}

// SaidNo reports whether err is status 1, with which many commands answer "none".
func SaidNo(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == 1
}

func newRunner(dir string) Runner {
	// A daemon that was started from a hook or an alias inherits that repository.
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return strings.HasPrefix(name, "GIT_") && !slices.Contains([]string{
			"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH",
		}, name)
	})
	return Runner{
		dir: dir,
		// With no protocol allowed, a git that is too old for GIT_NO_LAZY_FETCH
		// still cannot start a partial clone's ssh command or remote helper.
		env:      append(env, "LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_TERMINAL_PROMPT=0", "GIT_FLUSH=0"),
		settings: []setting{{"core.fsmonitor", ""}, {"core.hooksPath", os.DevNull}, {"log.showSignature", "false"}},
	}
}

// Env returns a runner that also has these NAME=VALUE variables.
func (r Runner) Env(variables ...string) Runner {
	r.env = slices.Concat(r.env, variables)
	return r
}

// Set returns a runner with a setting that overrides every config file.
func (r Runner) Set(key, value string) Runner {
	r.settings = append(slices.Clip(r.settings), setting{key, value})
	return r
}

// Output runs a command to its end. Its input may be nil.
func (r Runner) Output(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	stream, err := r.Stream(ctx, input, args...)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	var output bytes.Buffer
	if _, err = output.ReadFrom(io.LimitReader(stream, maxOutput)); output.Len() == maxOutput {
		return nil, errTooMuch
	}
	return output.Bytes(), err
}

// Line runs a command whose answer is one line.
func (r Runner) Line(ctx context.Context, args ...string) (string, error) {
	output, err := r.Output(ctx, nil, args...)
	return strings.TrimSuffix(string(output), "\n"), err
}

// Stream starts a command and returns its output, which ends in an error and not
// in [io.EOF] if the command fails. Closing it ends the command.
func (r Runner) Stream(ctx context.Context, input io.Reader, args ...string) (io.ReadCloser, error) {
	program, err := find(ctx)
	if err != nil {
		return nil, err
	}
	running, cancel := context.WithCancel(ctx)
	cmd := command(running, program, args...)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = r.dir, input, time.Second
	cmd.Env = append(slices.Clip(r.env), fmt.Sprint("GIT_CONFIG_COUNT=", len(r.settings)))
	for i, s := range r.settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return start(ctx, cancel, cmd)
}

// approved is the last program whose version was good. Failures are not kept, so
// installing git needs no restart.
var approved atomic.Value

func find(ctx context.Context) (string, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return "", ErrMissing
	}
	if approved.Load() == program {
		return program, nil
	}
	version, _ := command(ctx, program, "version").Output()
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	var major, minor int
	if _, err := fmt.Sscanf(string(version), "git version %d.%d", &major, &minor); err != nil || major < leastMajor || major == leastMajor && minor < leastMinor {
		return "", ErrMissing
	}
	approved.Store(program)
	return program, nil
}
