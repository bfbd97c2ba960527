package recovery

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	pointRefs = "refs/points/"
	idLength  = 12
	maxLabel  = 200
	// Latest names the newest point wherever an ID does.
	Latest = "latest"

	// The newest keptAlways points stay. Of the others, those stay that are among
	// the newest keptAtMost and younger than keptFor.
	keptAlways = 20
	keptAtMost = 500
	keptFor    = 30 * 24 * time.Hour

	maxPacks = 50
)

// Point is a saved state of the folder.
type Point struct {
	endpoint.Point
	// Directory is the [folder.Share.Identity] of what was saved.
	Directory string `json:"directory,omitempty"`

	revision string
	created  time.Time
	witness  *witness
}

// Points lists the folder's points, newest first.
func (s *Store) Points(ctx context.Context) ([]Point, error) {
	if !s.exists() {
		return nil, nil
	}
	output, err := s.git.Output(ctx, nil, "for-each-ref", "--format=%(objectname) %(contents:subject)", pointRefs)
	if err != nil {
		return nil, err
	}
	points, err := parsePoints(string(output))
	return s.visible(points), err
}

func parsePoints(output string) (points []Point, err error) {
	for line := range strings.Lines(output) {
		revision, message, _ := strings.Cut(line, " ")
		p := Point{revision: revision}
		if err = json.Unmarshal([]byte(message), &p); err == nil {
			p.created, err = time.Parse(time.RFC3339Nano, p.Created)
		}
		if err != nil || len(revision) < idLength {
			return nil, fmt.Errorf("a recovery point is damaged: %q", line)
		}
		p.ID = revision[:idLength]
		points = append(points, p)
	}
	slices.SortFunc(points, func(a, b Point) int { return b.created.Compare(a.created) })
	return points, nil
}

// Find takes [Latest], or at least the first four characters of an ID.
func (s *Store) Find(ctx context.Context, id string) (*Point, error) {
	points, err := s.Points(ctx)
	if err != nil {
		return nil, err
	}
	if id = strings.ToLower(strings.TrimSpace(id)); id == Latest && len(points) > 0 {
		return &points[0], nil
	}
	points = slices.DeleteFunc(points, func(p Point) bool { return len(id) < 4 || !strings.HasPrefix(p.ID, id) })
	if len(points) != 1 {
		return nil, remote.Errorf(endpoint.CodeUnknownPoint, "%.80q does not name one of the folder's recovery points. `agentteam points` lists them.", id)
	}
	return &points[0], nil
}

// Save makes a point of the folder as it is. The caller should hold the folder's
// lock, or the point may catch half of another request's change.
func (s *Store) Save(ctx context.Context, label string) (Point, error) {
	if label = strings.TrimSpace(label); len(label) > maxLabel {
		return Point{}, remote.Errorf(remote.CodeBadRequest, "The label is over %d bytes. Shorten it.", maxLabel)
	}
	release, err := s.acquire(ctx)
	if err != nil {
		return Point{}, err
	}
	defer release()
	point, err := s.save(ctx, label)
	if err == nil {
		s.prune(ctx, time.Now())
	}
	return point, err
}

func (s *Store) save(ctx context.Context, label string) (Point, error) {
	p := Point{Directory: s.Folder.Identity(), created: time.Now()}
	p.Created, p.Label = p.created.UTC().Format(time.RFC3339Nano), label
	var head errgroup.Group
	head.Go(func() error {
		state, err := s.Worktree.State(ctx)
		p.Branch, p.Head = state.Branch, state.Head
		return err
	})
	shot, err := s.snapshot(ctx, func(shot snapshot) ([]byte, error) {
		if err := head.Wait(); err != nil {
			return nil, err
		}
		p.Files, p.Skipped, p.witness = shot.files, shot.skipped, shot.witness
		p.witness.seeRepository(s.Worktree.GitDir(), p.created)
		return json.Marshal(p)
	})
	_ = head.Wait() // Its error has been seen, or the snapshot failed first.
	p.revision = shot.commit.String()
	if p.ID = p.revision[:idLength]; err == nil {
		s.saved = p.revision
	}
	return p, err
}

// prune applies the rule. What fails here costs only space, until the next try.
func (s *Store) prune(ctx context.Context, now time.Time) {
	defer s.tidy(ctx)
	// The refs' own times spare most saves the reading of each point.
	refs, _ := os.ReadDir(filepath.Join(s.dir, pointRefs))
	if len(refs) <= keptAlways || len(refs) <= keptAtMost && !slices.ContainsFunc(refs, func(ref os.DirEntry) bool {
		info, err := ref.Info()
		return err == nil && now.Sub(info.ModTime()) > keptFor
	}) {
		return
	}
	points, _ := s.Points(ctx)
	// The cache relies on the last point, also if the clock has been set back.
	for rank, p := range points {
		if p.revision != s.saved && (rank >= keptAtMost || rank >= keptAlways && now.Sub(p.created) > keptFor) {
			_ = os.Remove(filepath.Join(s.dir, pointRefs, p.revision))
		}
	}
}

// tidy merges small packs when there are many. Once a day at most it rewrites
// them all, which frees what no point holds any more.
func (s *Store) tidy(ctx context.Context) {
	files, _ := os.ReadDir(filepath.Join(s.Objects(), "pack"))
	packs := slices.DeleteFunc(files, func(file os.DirEntry) bool { return filepath.Ext(file.Name()) != ".pack" })
	if len(packs) < maxPacks {
		return
	}
	// HEAD is written once, so its time is free to mean the last rewrite.
	stamp, how := filepath.Join(s.dir, "HEAD"), "--geometric=2"
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
		how = "-a"
		_ = os.Chtimes(stamp, time.Time{}, time.Now())
	}
	_, _ = s.git.Output(ctx, nil, "repack", how, "-d", "-n", "--quiet", "--no-write-bitmap-index", "--window=0")
}
