// Package gittest makes directories and repositories for tests, with the real git.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Dir is a directory that a test works in.
type Dir struct {
	Path string
	t    testing.TB
}

// New returns an empty directory, and keeps the developer's own git config out
// of the test.
func New(t testing.TB) Dir {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return Dir{Path: t.TempDir(), t: t}
}

// Repository returns a repository on branch main, with the given names and
// contents as its first commit.
func Repository(t testing.TB, files ...string) Dir {
	d := New(t)
	d.Git("init", "--quiet", "--initial-branch=main")
	if len(files) > 0 {
		d.Write(files...)
		d.Commit("first")
	}
	return d
}

// In returns a directory below d, and makes it if need be.
func (d Dir) In(name string) Dir {
	d.t.Helper()
	d.Path = d.Join(name)
	d.Must(os.MkdirAll(d.Path, 0o755))
	return d
}

// Join returns the full path of a name.
func (d Dir) Join(name string) string { return filepath.Join(d.Path, name) }

// Must ends the test on an error.
func (d Dir) Must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// Write takes pairs of a name and its content.
func (d Dir) Write(files ...string) {
	d.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		d.Must(os.MkdirAll(filepath.Dir(d.Join(files[0])), 0o755))
		d.Must(os.WriteFile(d.Join(files[0]), []byte(files[1]), 0o644))
	}
}

// Read returns a file's content, or "<none>".
func (d Dir) Read(name string) string {
	content, err := os.ReadFile(d.Join(name))
	if err != nil {
		return "<none>"
	}
	return string(content)
}

// Remove deletes files and directories.
func (d Dir) Remove(names ...string) {
	d.t.Helper()
	for _, name := range names {
		d.Must(os.RemoveAll(d.Join(name)))
	}
}

// Try runs git as a person would, and returns all that it printed.
func (d Dir) Try(input string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{
		"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	}, args...)...)
	cmd.Dir, cmd.Stdin = d.Path, strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(output), "\n"), err
}

// Git is Try for a command that must succeed.
func (d Dir) Git(args ...string) string {
	d.t.Helper()
	output, err := d.Try("", args...)
	if err != nil {
		d.t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return output
}

// Commit commits everything, and returns the commit's ID.
func (d Dir) Commit(message string) string {
	d.t.Helper()
	d.Git("add", "--all")
	d.Git("commit", "--quiet", "--allow-empty", "--message", message)
	return d.Git("rev-parse", "HEAD")
}
