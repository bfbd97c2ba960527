package review

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"github.com/agentteam/agentteam/internal/git"
)

type verdict int

const (
	cannotTell verdict = iota
	same
	differs
)

// maxPointer is the most bytes that a pointer file of Git LFS has.
const maxPointer = 1024

// judge decides on files under a filter without running it, by their paths.
func (r *Review) judge(ctx context.Context, filtered []suspect) (map[string]verdict, error) {
	verdicts := map[string]verdict{}
	var open []suspect
	var ids []string
	for _, s := range filtered {
		alike := r.live() || r.from != nil // whether both IDs are of stored, or both of plain, bytes
		switch {
		case s.old.mode != s.new.mode && !s.untracked, s.old.mode == "", s.conflicted, alike && s.new.id != "":
			verdicts[s.path] = differs
		case s.onDisk != nil && s.onDisk.Mode().IsRegular():
			open, ids = append(open, s), append(ids, s.old.id)
		}
	}
	sizes, err := objectSizes(ctx, r.worktree.Runner, ids)
	for _, s := range open {
		if size, known := sizes[s.old.id]; err == nil && known && size <= maxPointer {
			verdicts[s.path], err = r.judgeByPointer(ctx, s)
		}
	}
	return verdicts, err
}

// judgeByPointer uses that Git LFS stores a file as its size and SHA-256.
func (r *Review) judgeByPointer(ctx context.Context, s suspect) (verdict, error) {
	stored, err := r.worktree.Output(ctx, nil, "cat-file", "blob", s.old.id)
	pointer := string(stored)
	if err != nil || !strings.HasPrefix(pointer, "version https://git-lfs.github.com/spec/v1\noid ") {
		return cannotTell, err
	}
	if size := s.onDisk.Size(); size != int64(len(pointer)) && !strings.Contains(pointer, fmt.Sprintf("\nsize %d\n", size)) {
		return differs, nil
	}
	content, err := r.store.Folder.Read(ctx, s.path)
	if err != nil {
		return cannotTell, ctx.Err()
	}
	defer content.Body.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, content.Body); err != nil {
		return cannotTell, ctx.Err()
	}
	// A file that was never downloaded is the pointer itself.
	if digest := [sha256.Size]byte(sum.Sum(nil)); digest == sha256.Sum256(stored) || strings.Contains(pointer, fmt.Sprintf("sha256:%x\n", digest)) {
		return same, nil
	}
	return differs, nil
}

// objectSizes leaves out the objects that are missing.
func objectSizes(ctx context.Context, runner git.Runner, ids []string) (map[string]int64, error) {
	sizes := map[string]int64{}
	if len(ids) == 0 {
		return sizes, nil
	}
	output, err := runner.Output(ctx, strings.NewReader(strings.Join(ids, "\n")+"\n"), "cat-file", "--buffer", "--batch-check=%(objectname) %(objectsize)")
	for line := range strings.Lines(string(output)) {
		var id string
		var size int64
		if _, err := fmt.Sscan(line, &id, &size); err == nil {
			sizes[id] = size
		}
	}
	return sizes, err
}
