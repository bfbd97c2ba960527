// Package notes is the git repository of a Memory, as a server holds it and as a
// machine does.
//
// A repository is bare, has one branch, and reads no config but ours. Git never checks
// it out and never dials: packs come and go through [Repository.Pull], [Repository.Push]
// and their counterparts, over whatever HTTP client the caller trusts. Each side checks
// what the other sends, so a Memory only ever holds plain files with harmless names.
package notes

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	// Branch is the only one that is served.
	Branch = "refs/heads/main"
	// Upstream is where a clone last knew the server's branch to be.
	Upstream = "refs/upstream"
)

// Repository is safe for concurrent use, but whoever moves a ref holds [Repository.Lock].
type Repository struct {
	dir string
	git git.Runner
}

// Entry is a note in a commit.
type Entry struct {
	Path, Blob string
	Size       int64
}

// EntryOf describes content as git will.
func EntryOf(path string, content []byte) Entry {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return Entry{path, hex.EncodeToString(sum.Sum(nil)), int64(len(content))}
}

// At returns the repository in an absolute directory, and looks at nothing.
func At(dir string) *Repository {
	// Refs stay files of their own, so that reading one takes no process. The limit
	// on allocations stops a small pack that unfolds into gigabytes.
	return &Repository{dir, git.Own(dir).Env("GIT_ALLOC_LIMIT=256m", "GIT_NO_REPLACE_OBJECTS=1").
		Set("gc.packRefs", "false").Set("gc.autoDetach", "false").Set("gc.auto", "1000").
		Set("core.fsync", "committed,reference").Set("core.fsyncMethod", "batch").Set("pack.threads", "2")}
}

// Init makes the repository, and keeps whatever it has.
func (r *Repository) Init() error {
	if err := git.Init(r.dir, "sha1"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.dir, "HEAD"), []byte("ref: "+Branch+"\n"), 0o600)
}

// Lock waits until no other goroutine or process has the repository.
func (r *Repository) Lock() (unlock func(), err error) {
	lock := flock.New(filepath.Join(r.dir, "writer.lock"))
	return func() { _ = lock.Close() }, lock.Lock()
}

// Ref returns the commit of [Branch] or [Upstream], or "" if there is none yet.
func (r *Repository) Ref(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(r.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		// Someone has run git gc here by hand, or there is no such ref.
		packed, _ := os.ReadFile(filepath.Join(r.dir, "packed-refs"))
		before, _, found := strings.Cut(string(packed), " "+name+"\n")
		if !found {
			_, err = os.Stat(r.dir)
			return "", err
		}
		return before[strings.LastIndexByte(before, '\n')+1:], nil
	}
	return strings.TrimSpace(string(text)), err
}

// Move sets a ref, or with "" deletes it.
func (r *Repository) Move(ctx context.Context, name, commit string) error {
	_ = os.Remove(filepath.Join(r.dir, name+".lock")) // which only a crash leaves
	args := []string{"update-ref", name, commit}
	if commit == "" {
		args = []string{"update-ref", "-d", name}
	}
	_, err := r.git.Output(context.WithoutCancel(ctx), nil, args...)
	return err
}

// List returns the notes of a commit in the order of their paths. "" has none.
func (r *Repository) List(ctx context.Context, commit string) ([]Entry, error) {
	return list(ctx, r.git, commit)
}

func list(ctx context.Context, run git.Runner, commit string) (all []Entry, err error) {
	if commit == "" {
		return nil, nil
	}
	// Directories are listed and counted, since a few trees can nest into billions.
	output, err := run.Stream(ctx, nil, "ls-tree", "-r", "-t", "-l", "-z", commit)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	records := bufio.NewReader(output)
	for range api.MaxNotes + 1 {
		record, err := records.ReadString(0)
		if err == io.EOF {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		facts, path, _ := strings.Cut(strings.TrimSuffix(record, "\x00"), "\t")
		switch fields := strings.Fields(facts); fields[0] {
		case "040000":
		case "100644":
			size, err := strconv.ParseInt(fields[3], 10, 64)
			if err != nil {
				return nil, &git.Error{Command: "ls-tree", Stderr: "the blob of " + path + " is missing"}
			}
			all = append(all, Entry{path, fields[2], size})
		case "100755":
			return nil, remote.Errorf(remote.CodeBadRequest, "%.100q is executable, and a note may not be. Run git add --chmod=-x on it.", path)
		default:
			return nil, remote.Errorf(remote.CodeBadRequest, "%.100q is a symbolic link or a submodule. A Memory holds plain files only.", path)
		}
	}
	return nil, errFull
}

// Read hands the content of each note to take, in order, with one process for all.
func (r *Repository) Read(ctx context.Context, all []Entry, take func(Entry, []byte) error) error {
	if len(all) == 0 {
		return nil
	}
	var blobs bytes.Buffer
	for _, note := range all {
		blobs.WriteString(note.Blob + "\n")
	}
	output, err := r.git.Stream(ctx, &blobs, "cat-file", "--batch", "--buffer")
	if err != nil {
		return err
	}
	defer output.Close()
	records := bufio.NewReader(output)
	for _, note := range all {
		header, err := records.ReadString('\n')
		if err != nil {
			return err
		} else if header != fmt.Sprintln(note.Blob, "blob", note.Size) {
			return &git.Error{Command: "cat-file", Stderr: header}
		}
		content := make([]byte, note.Size+1) // A line feed follows it.
		if _, err := io.ReadFull(records, content); err != nil {
			return err
		}
		if err := take(note, content[:note.Size]); err != nil {
			return err
		}
	}
	return nil
}

// Base returns the newest commit that two have in common, or "" if there is none.
func (r *Repository) Base(ctx context.Context, a, b string) (string, error) {
	return base(ctx, r.git, a, b)
}

func base(ctx context.Context, run git.Runner, a, b string) (string, error) {
	switch {
	case a == b:
		return a, nil
	case a == "" || b == "":
		return "", nil
	}
	commit, err := run.Line(ctx, "merge-base", a, b)
	if git.SaidNo(err) {
		return "", nil
	}
	return commit, err
}

// Tidy packs the repository if it has come to need that.
func (r *Repository) Tidy(ctx context.Context) error {
	_, err := r.git.Output(ctx, nil, "gc", "--auto", "--quiet")
	return err
}

// room is how many bytes the repository may still grow by.
func (r *Repository) room() (int64, error) {
	left := int64(api.MaxMemoryHistory)
	_ = filepath.WalkDir(filepath.Join(r.dir, "objects"), func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // Tidy may be deleting it.
		}
		if info, err := entry.Info(); err == nil {
			left -= info.Size()
		}
		return nil
	})
	if left <= 0 {
		return 0, errHistoryFull
	}
	return left, nil
}

var errHistoryFull = remote.Errorf(remote.CodeTooLarge, "A Memory may have %d GiB with its history. Put its notes into a new one.", api.MaxMemoryHistory>>30)
