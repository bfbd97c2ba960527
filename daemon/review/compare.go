package review

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/internal/git"
)

// maxText is the size above which a file counts as binary and gets no diff, since
// git would hold it in memory several times over.
const maxText = 64 << 20

const oldSide = "refs/heads/old"

// comparison is a scratch repository in which some suspects' old versions are a
// tree and their new versions are the index.
type comparison struct {
	*git.Scratch
	// command is git diff, without a format or the old side.
	command []string
}

func (r *Review) compare(ctx context.Context, suspects []suspect) (*comparison, error) {
	format := r.worktree.Format
	if !r.live() {
		format = "sha1"
	}
	scratch, err := r.worktree.Scratch(format)
	if err != nil {
		return nil, err
	}
	// Any ID will do for a file that git is to read from the disk.
	unknown := strings.Repeat("1", map[string]int{"sha1": 40, "sha256": 64}[format])
	var news, absent []string
	olds := bytes.NewBufferString("commit " + oldSide + "\ncommitter <> 0 +0000\ndata 0\n")
	for _, s := range suspects {
		name := r.worktree.Prefix + s.path
		if s.old.mode != "" {
			fmt.Fprintf(olds, "M %s %s %s\n", s.old.mode, s.old.id, git.Quote(name))
		}
		if s.new.mode != "" {
			news = append(news, s.new.mode+" "+cmp.Or(s.new.id, s.old.id, unknown)+"\t"+name)
		}
		if r.live() && s.new.id != "" && s.onDisk == nil {
			absent = append(absent, s.path) // outside a sparse checkout
		}
	}
	// Names that are traps on another system are just names here: nothing is checked out.
	scratch.Runner = scratch.Set("core.protectNTFS", "false").Set("core.protectHFS", "false").Set("core.bigFileThreshold", "64m")
	scratch.Runner = scratch.Set("core.fsync", "none").Borrow(r.objects()...)
	both, groupCtx := errgroup.WithContext(ctx)
	both.Go(func() error {
		// It writes one pack, where write-tree would write a file for each directory
		// and touch the user's copy of any tree that they have too.
		// Half of its time would go to glibc giving zlib's memory back after each tree.
		_, err := scratch.Set("fastimport.unpackLimit", "0").Env("MALLOC_TRIM_THRESHOLD_=16777216").Output(groupCtx, olds, "fast-import", "--quiet", "--depth=0")
		return err
	})
	both.Go(func() error {
		_, err := scratch.Output(groupCtx, git.Records(news), "update-index", "-z", "--index-info")
		if err == nil && len(absent) > 0 {
			_, err = scratch.Output(groupCtx, git.Records(absent), "update-index", "--assume-unchanged", "-z", "--stdin")
		}
		// The lock keeps git diff from reading every file again to refresh this index.
		return errors.Join(err, os.WriteFile(filepath.Join(scratch.Dir, "index.lock"), nil, 0o600))
	})
	if err := both.Wait(); err != nil {
		return nil, errors.Join(err, scratch.Close())
	}
	c := &comparison{scratch, []string{"diff", "--relative", "--find-renames", "--ignore-submodules=dirty", "--no-ext-diff", "--no-textconv"}}
	if !r.live() {
		c.command = append(c.command, "--cached")
	}
	return c, nil
}

func (c *comparison) diff(format ...string) []string {
	return slices.Concat(c.command, format, []string{oldSide, "--"})
}

// count returns the suspects that do differ, with renames paired and lines counted.
func (r *Review) count(ctx context.Context, suspects []suspect) ([]endpoint.ChangedFile, error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	c, err := r.compare(ctx, suspects)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	output, err := c.Output(ctx, nil, c.diff("--raw", "--numstat", "-z")...)
	if err != nil {
		return nil, err
	}
	return parseCounts(git.Fields(output))
}
