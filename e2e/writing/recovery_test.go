//go:build e2e

package writing

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

func TestReviewAndRestoreWorkOnEachCarrier(t *testing.T) {
	s := newSite(t)
	for _, carrier := range carriers {
		t.Run(string(carrier), func(t *testing.T) {
			const odd = "-a \"b\"\n%#?+&;\xff"
			ctx, d := t.Context(), s.newDesk(t, carrier, odd, "old\n")
			saved, point := contents(d.dir), must(s.SavePoint(ctx, d.at(""), "first"))
			check(os.WriteFile(filepath.Join(d.dir, odd), []byte(strings.Repeat("new\n", 1<<18)), 0o600))
			if totals := must(s.Summary(ctx, d.at(""), endpoint.Sides{})).Totals; totals != (endpoint.Totals{Files: 1, Added: 1 << 18, Removed: 1}) {
				t.Errorf("the totals are %+v", totals)
			}
			href := must(s.ChangedFiles(ctx, d.at(odd), endpoint.Sides{})).Files[0].Href
			answer, err := http.DefaultClient.Do(s.request(t, d, http.MethodGet, "review/diff?path="+href))
			check(err)
			defer answer.Body.Close()
			if patch := string(must(io.ReadAll(answer.Body))); strings.Count(patch, "+new\n") != 1<<18 {
				t.Errorf("the patch is %.300s", patch)
			}
			must(s.RestorePoint(ctx, d.at(""), point.ID, api.RestoreRequest{Hrefs: []string{href}}))
			if points := must(s.Points(ctx, d.at(""))).Points; contents(d.dir) != saved || len(points) != 3 || points[2] != point {
				t.Errorf("the points are %+v, and the folder has %.300s", points, contents(d.dir))
			}
		})
	}
}

func TestAReadOnlyFolderHasPointsAndPreviewsButNoRestore(t *testing.T) {
	s := newSite(t)
	d := s.newDesk(t, quictransport.QUIC, "a", "old")
	check(d.stop())
	saved := must(profile.Load(d.home))
	saved.Servers[0].Folders[0].Write = false
	running := must(daemon.Start(t.Context(), daemon.Config{Home: d.home, Logger: silent, Profile: saved}))
	defer running.Close()
	check(running.Await(t.Context()))
	must(s.SavePoint(t.Context(), d.at(""), ""))
	check(os.Remove(filepath.Join(d.dir, "a")))
	preview := must(s.RestorePoint(t.Context(), d.at(""), "latest", api.RestoreRequest{Preview: true}))
	_, err := s.RestorePoint(t.Context(), d.at(""), "latest", api.RestoreRequest{})
	if problem, _ := errors.AsType[*api.Problem](err); problem == nil || problem.Code != string(endpoint.CodeReadOnly) || preview.Changed != 1 || contents(d.dir) != "" {
		t.Errorf("the preview gave %+v, and the restore %v", preview, err)
	}
}

func (s *site) tryWithPoints(t *testing.T, carrier quictransport.Carrier, restore bool, step int) (o outcome) {
	d := s.newDesk(t, carrier, "a", "old", "dir/b", "old")
	point := must(s.SavePoint(t.Context(), d.at(""), ""))
	check(errors.Join(os.RemoveAll(filepath.Join(d.dir, "dir")), os.WriteFile(filepath.Join(d.dir, "a"), nil, 0o600)))
	state := func() string {
		if restore {
			return contents(d.dir)
		}
		return fmt.Sprint(len(must(filepath.Glob(filepath.Join(d.home, "recovery/*/refs/points/*")))))
	}
	o.before = state()
	d.relay.CutAfter(step)
	if restore {
		_, o.err = s.RestorePoint(t.Context(), d.at(""), point.ID, api.RestoreRequest{})
	} else {
		_, o.err = s.SavePoint(t.Context(), d.at(""), "")
	}
	o.left = d.relay.CutAfter(-1)
	check(d.stop())
	o.after = state()
	return o
}

func TestLinkCutThroughoutSavingAndRestoringAPoint(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var all sync.WaitGroup
	for _, carrier := range carriers {
		for _, restore := range []bool{false, true} {
			all.Go(func() {
				cutThroughout(t, fmt.Sprintf("%s, restore %v", carrier, restore), func(step int) outcome { return s.tryWithPoints(t, carrier, restore, step) })
			})
		}
	}
	all.Wait()
}
