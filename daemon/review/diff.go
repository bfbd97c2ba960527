package review

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git"
)

// Diff streams a patch whose paths count from the top of the folder. Close it.
func (r *Review) Diff(ctx context.Context) (io.ReadCloser, error) {
	suspects, err := r.relevant(ctx)
	if err != nil {
		return nil, err
	}
	huge, err := r.huge(ctx, suspects)
	if err != nil {
		return nil, err
	}
	special := func(s suspect) bool { return s.filtered || s.nested() || huge[s.path] }
	// Git finds out what differs as it writes the patch. We must know beforehand
	// only of the files that it will not see, and of renames into or out of r.path.
	asked := suspects
	if r.path == "" {
		asked = slices.DeleteFunc(slices.Clone(suspects), func(s suspect) bool { return !special(s) })
	} else if !slices.ContainsFunc(suspects, func(s suspect) bool { return special(s) || !r.covers(s.path) }) {
		asked = nil
	}
	items, err := r.list(ctx, asked)
	if err != nil {
		return nil, err
	}
	var notes, cuts strings.Builder
	changed := map[string]bool{}
	for _, it := range items {
		changed[it.Path], changed[it.OldPath] = true, true
		switch {
		case it.notCompared:
			fmt.Fprintf(&notes, "%sunder a git filter and not compared: %s\n", endpoint.LeftOutPrefix, git.Quote(it.Path))
		case it.Filtered:
			fmt.Fprintf(&notes, "%s%s under a git filter: %s\n", endpoint.LeftOutPrefix, it.Status, git.Quote(it.Path))
		case huge[it.Path]:
			a, b := git.Quote("a/"+it.Path), git.Quote("b/"+it.Path)
			fmt.Fprintf(&cuts, "diff --git %s %s\n--- %[1]s\n+++ %[2]s\n%s", a, b, endpoint.CutLine)
		case it.OldMode != modeSubmodule && it.Mode == modeSubmodule && slices.ContainsFunc(asked, func(s suspect) bool { return s.path == it.Path && s.nested() }):
			fmt.Fprintf(&notes, "%sa repository of its own: %s\n", endpoint.LeftOutPrefix, git.Quote(it.Path))
		}
	}
	suspects = slices.DeleteFunc(suspects, func(s suspect) bool { return special(s) || !r.covers(s.path) && !changed[s.path] })
	if len(suspects) == 0 {
		return io.NopCloser(strings.NewReader(notes.String() + cuts.String())), nil
	}
	return r.patch(ctx, suspects, notes.String(), cuts.String())
}

// huge finds the suspects with a version that is too large to diff.
func (r *Review) huge(ctx context.Context, suspects []suspect) (map[string]bool, error) {
	runner := r.worktree.Runner
	if !r.live() {
		runner = r.store.Git().Borrow(r.objects()...)
	}
	var ids []string
	for _, s := range suspects {
		for _, v := range []version{s.old, s.new} {
			if v.id != "" && v.mode != modeSubmodule {
				ids = append(ids, v.id)
			}
		}
	}
	sizes, err := objectSizes(ctx, runner, ids)
	huge := map[string]bool{}
	for _, s := range suspects {
		if max(sizes[s.old.id], sizes[s.new.id]) > maxText || s.onDisk != nil && s.onDisk.Size() > maxText {
			huge[s.path] = true
		}
	}
	return huge, err
}

// patchBody is a patch on its way. Closing it ends git and removes the scratch repository.
type patchBody struct {
	*io.PipeReader
	output io.Closer
	done   chan struct{}
}

func (b patchBody) Close() error {
	_, _ = b.PipeReader.Close(), b.output.Close()
	<-b.done
	return nil
}

func (r *Review) patch(ctx context.Context, suspects []suspect, before, after string) (io.ReadCloser, error) {
	c, err := r.compare(ctx, suspects)
	if err != nil {
		return nil, err
	}
	output, err := c.Set("core.quotePath", "false").Stream(ctx, nil, c.diff("--binary")...)
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	reader, writer := io.Pipe()
	body := patchBody{reader, output, make(chan struct{})}
	go func() {
		defer close(body.done)
		defer c.Close()
		whole := io.MultiReader(strings.NewReader(before), output, strings.NewReader(after))
		writer.CloseWithError(folder.Explain(cutLongDiffs(writer, whole, endpoint.MaxFileDiff)))
	}()
	return body, nil
}

// cutLongDiffs copies a patch, but no more than limit bytes of any one file's part.
func cutLongDiffs(w io.Writer, patch io.Reader, limit int) error {
	in, out := bufio.NewReaderSize(patch, 64<<10), bufio.NewWriterSize(w, 64<<10)
	for size, atLineStart := 0, true; ; {
		piece, err := in.ReadSlice('\n')
		if atLineStart && bytes.HasPrefix(piece, []byte("diff --git ")) {
			size = 0
		}
		var failed error
		switch {
		case size+len(piece) <= limit:
			_, failed = out.Write(piece)
		case size <= limit && atLineStart:
			_, failed = out.WriteString(endpoint.CutLine)
		case size <= limit:
			_, failed = out.WriteString("\n" + endpoint.CutLine)
		}
		size, atLineStart = size+len(piece), err == nil
		switch {
		case failed != nil:
			return failed
		case err == io.EOF:
			return out.Flush()
		case err != nil && err != bufio.ErrBufferFull: //nolint:errorlint // ReadSlice returns it unwrapped.
			return err
		}
	}
}
