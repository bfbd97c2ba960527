// Package search finds names and lines in a folder.
//
// It passes over .git, what git ignores, binary files and private directories,
// and follows no link. An answer is bounded in size and in time, says if it is
// not complete, and is the same whenever the files are.
package search

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	timeLimit = 10 * time.Second
	// maxReaders leaves a large machine some cores for its owner.
	maxReaders = 8
	batchSize  = 64
	// An answer stays well inside one frame of the link.
	answerBytes   = 768 << 10
	matchOverhead = 32
)

var errEnough = errors.New("enough was found")

// Register makes an executor answer searches in a set of folders.
func Register(x *remote.Executor, folders *folder.Set) {
	remote.Handle(x, endpoint.WorkspaceSearch, func(ctx context.Context, in endpoint.SearchInput, _ io.Reader) (answer remote.Answer[endpoint.SearchOutput], err error) {
		f, err := folders.Open(ctx, in.Folder)
		if err == nil {
			answer.Output, err = Find(ctx, f, in)
		}
		return answer, err
	})
}

// search is one query. One goroutine walks, and several read the files.
type search struct {
	endpoint.SearchInput
	pattern *pattern
	// top is where the walk starts: on the machine, and in the folder.
	top, topPath string

	// The walker's own.
	ignored ignoreRules
	names   []endpoint.Match
	batches []*batch

	toRead            chan *batch
	lines, unreadable atomic.Int64
}

// batch is some files of one directory, and then the lines that matched in them.
type batch struct {
	dir     *os.Root
	path    string
	files   []fs.FileInfo
	matches []endpoint.Match
}

// Find searches a directory and all below it.
func Find(ctx context.Context, f *folder.Folder, in endpoint.SearchInput) (endpoint.SearchOutput, error) {
	if in.Limit = cmp.Or(in.Limit, endpoint.DefaultMatches); in.Limit < 0 || in.Limit > endpoint.MaxMatches {
		return endpoint.SearchOutput{}, remote.Errorf(remote.CodeBadRequest, "A search gives from 1 to %d matches.", endpoint.MaxMatches)
	}
	pattern, err := compile(in.Query, in.Regexp)
	if err != nil {
		return endpoint.SearchOutput{}, err
	}
	place, err := f.ResolveDirectory(in.Path)
	if err != nil {
		return endpoint.SearchOutput{}, err
	}
	defer place.Close()
	in.Ignored = in.Ignored || f.Guest() // A guest's walk meets nothing that is ignored, so git need not be asked twice.
	s := &search{SearchInput: in, pattern: pattern, top: filepath.Join(f.Dir, place.Path()), topPath: place.Path(), toRead: make(chan *batch, maxReaders)}

	timed, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var readers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		readers.Go(func() { s.read(timed) })
	}
	err = f.Walk(timed, place, func(v *folder.Visit) error { return s.visit(timed, v) })
	close(s.toRead)
	readers.Wait()
	if ctx.Err() != nil {
		return endpoint.SearchOutput{}, context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, errEnough) && timed.Err() == nil {
		return endpoint.SearchOutput{}, folder.Explain(err)
	}
	return s.answer(timed.Err() != nil), nil
}

func (s *search) visit(ctx context.Context, v *folder.Visit) error {
	if v.Err != nil {
		if !errors.Is(v.Err, folder.ErrPrivate) {
			s.unreadable.Add(1)
		}
		return nil
	}
	dir := path.Join(s.topPath, v.Path)
	if v.Info != nil {
		s.matchName(path.Dir(dir), v.Info) // only now is it known not to be private
	}
	if !s.Ignored {
		s.ignored.learn(ctx, s.top, v)
	}
	v.Entries = slices.DeleteFunc(v.Entries, func(info fs.FileInfo) bool {
		return info.Name() == ".git" || s.ignored.has(v.Path, info.Name())
	})
	var files []fs.FileInfo
	for _, info := range v.Entries {
		if !info.IsDir() {
			s.matchName(dir, info)
		}
		if info.Mode().IsRegular() && info.Size() > 0 {
			files = append(files, info)
		}
	}
	for some := range slices.Chunk(files, batchSize) {
		if !s.wantsLines() {
			break
		}
		own, err := v.Dir.OpenRoot(".")
		if err != nil {
			return err
		}
		b := &batch{dir: own, path: dir, files: some}
		s.batches = append(s.batches, b)
		s.toRead <- b
	}
	if len(s.names) > s.Limit || !s.Names && !s.wantsLines() {
		return errEnough
	}
	return nil
}

func (s *search) wantsLines() bool { return s.Contents && s.lines.Load() <= int64(s.Limit) }

func (s *search) matchName(dir string, info fs.FileInfo) {
	if s.Names && s.pattern.matchesName(dir, info.Name()) {
		s.names = append(s.names, endpoint.Match{Path: path.Join(dir, info.Name()), Kind: folder.KindOf(info.Mode())})
	}
}

// read finishes every batch that it is given, so the first matches do not depend on
// which reader was quicker.
func (s *search) read(ctx context.Context) {
	scanner := scanners.Get().(*scanner)
	defer scanners.Put(scanner)
	for b := range s.toRead {
		for _, info := range b.files {
			if len(b.matches) > s.Limit || ctx.Err() != nil {
				break
			}
			err := scanner.file(ctx, s.pattern, b.dir, info, func(line int, text string) bool {
				b.matches = append(b.matches, endpoint.Match{Path: path.Join(b.path, info.Name()), Kind: endpoint.KindFile, Line: line, Text: text})
				return len(b.matches) <= s.Limit
			})
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				s.unreadable.Add(1)
			}
		}
		b.dir.Close()
		b.dir, b.files = nil, nil
		s.lines.Add(int64(len(b.matches)))
	}
}

func (s *search) answer(late bool) endpoint.SearchOutput {
	out := endpoint.SearchOutput{Matches: s.names, Unreadable: int(s.unreadable.Load())}
	if late {
		out.Stopped = endpoint.StoppedAtTime
	}
	for _, b := range s.batches {
		out.Matches = append(out.Matches, b.matches...)
	}
	room := answerBytes
	for i, match := range out.Matches {
		if room -= len(match.Path) + len(match.Text) + matchOverhead; i == s.Limit || room < 0 {
			out.Matches, out.Stopped = out.Matches[:i], cmp.Or(out.Stopped, endpoint.StoppedAtLimit)
			break
		}
	}
	return out
}
