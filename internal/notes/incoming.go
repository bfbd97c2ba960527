package notes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/internal/git"
	"github.com/agentteam/agentteam/session/remote"
)

// scratchPrefix names directories that git gc deletes, should a crash leave one.
const scratchPrefix = "tmp_"

// incoming is a pack that has passed every check, but is not in the repository yet.
type incoming struct {
	// git sees the repository as if it were.
	git          git.Runner
	dir, objects string
}

// inspect reads a pack that is to bring a commit. Close what it returns.
func (r *Repository) inspect(ctx context.Context, pack io.Reader, commit string) (*incoming, error) {
	room, err := r.room()
	if err != nil {
		return nil, err
	}
	in := &incoming{objects: filepath.Join(r.dir, "objects")}
	if in.dir, err = os.MkdirTemp(in.objects, scratchPrefix); err != nil {
		return nil, err
	}
	alone := r.git.Env("GIT_OBJECT_DIRECTORY=" + in.dir)
	in.git = alone.Borrow(in.objects)
	if err = in.unpack(ctx, pack, room); err == nil {
		err = in.check(ctx, alone, commit)
	}
	if err != nil {
		in.close()
		return nil, err
	}
	return in, nil
}

func (in *incoming) unpack(ctx context.Context, pack io.Reader, room int64) error {
	if err := os.Mkdir(filepath.Join(in.dir, "pack"), 0o700); err != nil {
		return err
	}
	_, err := in.git.Output(ctx, pack, "index-pack", "--stdin", "--strict", "--fix-thin", fmt.Sprint("--max-input-size=", room))
	failure, refused := errors.AsType[*git.Error](err)
	switch {
	case !refused || errors.Is(err, syscall.ENOSPC):
		return err
	case strings.Contains(failure.Stderr, "maximum allowed size"):
		return errHistoryFull
	}
	cause, _, _ := strings.Cut(strings.ReplaceAll(failure.Stderr, in.objects, ""), "\n")
	return remote.Errorf(remote.CodeBadRequest, "Git refuses the pack (%.200s). Run git fsck --strict where it came from.", cause)
}

func (in *incoming) check(ctx context.Context, alone git.Runner, commit string) error {
	if kind, _ := in.git.Line(ctx, "cat-file", "-t", commit); kind != "commit" {
		return remote.Errorf(remote.CodeBadRequest, "The pack does not bring the commit %s. Send it again.", commit)
	}
	all, err := list(ctx, in.git, commit)
	if err == nil {
		err = Check(all)
	}
	if err != nil {
		return err
	}
	objects, err := alone.Line(ctx, "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectsize) %(objecttype) %(objectname)")
	for line := range strings.Lines(objects) {
		fields := strings.Fields(line)
		if size, _ := strconv.Atoi(fields[0]); size > api.MaxNote && fields[1] != "tree" {
			return remote.Errorf(remote.CodeTooLarge, "The history has a %s of over %d MiB. Take it out of the commits that git log --find-object=%s shows.", fields[1], api.MaxNote>>20, fields[2])
		}
	}
	return err
}

// accept moves each index last, since that is what makes git look at a pack.
func (in *incoming) accept() error {
	files, err := os.ReadDir(filepath.Join(in.dir, "pack"))
	for _, kind := range []string{".pack", ".idx"} {
		for _, file := range files {
			target := filepath.Join(in.objects, "pack", file.Name())
			if _, absent := os.Stat(target); err == nil && absent != nil && filepath.Ext(target) == kind {
				err = os.Rename(filepath.Join(in.dir, "pack", file.Name()), target)
			}
		}
	}
	return err
}

func (in *incoming) close() { _ = os.RemoveAll(in.dir) }
