package agent

import (
	"bytes"
	"context"
	"crypto/rand"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Env is an environment, as NAME=value. Its methods leave it unchanged.
type Env []string

// Get returns a variable's value, or "".
func (e Env) Get(name string) string {
	for _, entry := range slices.Backward(e) {
		if key, value, _ := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// Home returns the user's home directory.
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// With sets variables, each given as NAME=value. Of two with one name, the later counts.
func (e Env) With(entries ...string) Env { return append(append(Env{}, e...), entries...) }

func (e Env) withAll(values map[string]string) Env {
	for name, value := range values {
		e = e.With(name + "=" + value)
	}
	return e
}

// Without removes variables, in whatever letter case they are spelled.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(e.With(), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(key, name) })
	})
}

// lookPath searches e's PATH, where [exec.LookPath] would search the daemon's. It skips
// relative entries, which would let a repository supply the runtime.
func (e Env) lookPath(name string) string {
	candidates := []string{name}
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok {
		candidates[0] = filepath.Join(e.Home(), rest)
	}
	if filepath.Base(name) == name {
		for _, dir := range filepath.SplitList(e.Get("PATH")) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(candidate) {
			return path
		}
	}
	return ""
}

// ownerVariables would let an agent act as its owner on the server.
var ownerVariables = []string{"AGENTTEAM_TOKEN", "AGENTTEAM_URL"}

// shellEnv is the environment of the owner's terminal, which a daemon that was started
// by launchd, systemd or a desktop lacks.
type shellEnv struct {
	mu   sync.Mutex
	env  Env
	read time.Time
}

// shellEnvAge is short, so that following advice to install or to export something
// needs no restart of the daemon.
const shellEnvAge = 15 * time.Second

func (s *shellEnv) get(forest *forest, log *slog.Logger) Env {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.env == nil || time.Since(s.read) > shellEnvAge {
		s.env, s.read = loginEnv(os.Environ(), forest, log).Without(ownerVariables...), time.Now()
	}
	return s.env
}

// loginEnv adds what the login shell exports to own. Directories that only own has on
// its PATH stay in front, as those of an activated virtual environment must, and the
// rest take the shell's order.
func loginEnv(own Env, forest *forest, log *slog.Logger) Env {
	shell := loginShell(own)
	if shell == "" {
		return own
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	// Start-up files print what they like, so the list stands between two marks.
	mark := rand.Text()
	output, err := Program{Path: shell, Env: own, forest: forest}.Output(ctx, "-l", "-i", "-c", "echo "+mark+"; /usr/bin/env -0; echo "+mark)
	parts := bytes.Split(output, []byte(mark+"\n"))
	if len(parts) < 3 {
		log.Warn("the login shell did not give its environment, so runtimes get the daemon's", "shell", shell, "error", err)
		return own
	}
	login := Env(strings.FieldsFunc(string(parts[len(parts)-2]), func(r rune) bool { return r == 0 })).Without("_", "SHLVL", "PWD", "OLDPWD", forest.variable)
	theirs := filepath.SplitList(login.Get("PATH"))
	path := slices.DeleteFunc(filepath.SplitList(own.Get("PATH")), func(dir string) bool { return slices.Contains(theirs, dir) })
	return own.With(login...).With("PATH=" + strings.Join(append(path, theirs...), string(os.PathListSeparator)))
}

// loginShell is "" on Windows, where every process of a user has their environment.
func loginShell(own Env) string {
	switch {
	case runtime.GOOS == "windows":
		return ""
	case own.Get("SHELL") != "":
		return own.Get("SHELL")
	case runtime.GOOS == "darwin":
		return "/bin/zsh"
	}
	users, _ := os.ReadFile("/etc/passwd")
	for line := range strings.Lines(string(users)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && fields[2] == strconv.Itoa(os.Getuid()) {
			return fields[6]
		}
	}
	return "/bin/sh"
}
