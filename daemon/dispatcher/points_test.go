package dispatcher

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/internal/git"
)

// heldPoints keeps back the first point of each turn whose message starts with "hold".
type heldPoints struct {
	Points
	reached, release chan struct{}
}

func (h heldPoints) Save(ctx context.Context, f *folder.Folder, label string) (recovery.Point, error) {
	if strings.HasPrefix(label, "before a: hold") {
		h.reached <- struct{}{}
		<-h.release
	}
	return h.Points.Save(ctx, f, label)
}

// heldRig has an agent "a" with a live process, and a file that a person has edited
// since its last turn.
func heldRig(t *testing.T, mode api.Mode) (r *rig, held heldPoints, file string) {
	r = newRig(t, func(r *rig) {
		held = heldPoints{r.config.Points, make(chan struct{}, 1), make(chan struct{})}
		r.config.Points = held
	})
	r.machine.maxOverlap = time.Hour // whatever the load
	r.hire("a", "scripted", mode)
	r.want(r.send("a", "hello"), api.TurnCompleted, anyText)
	file = filepath.Join(r.app, "file")
	must(t, os.WriteFile(file, []byte("a person's"), 0o600))
	return r, held, file
}

func (r *rig) wantUndone(turn, file string) {
	r.t.Helper()
	s := r.want(turn, api.TurnCompleted, "wrote file")
	if want := (api.TurnFile{Path: "file", Status: "modified", Added: 1, Removed: 1}); s.Changed != 1 || s.Files[0] != want {
		r.t.Errorf("the turn changed %+v", s.Files)
	}
	if must(r.t, r.rewind("app", s)); contents(file) != "a person's" {
		r.t.Errorf("the rewind left %q", contents(file))
	}
}

func TestMessageGoesAheadOfThePointButPermissionDoesNot(t *testing.T) {
	r, held, file := heldRig(t, api.ModeAsk)
	turn := r.send("a", "hold [[write file the agent's]]")
	<-held.reached
	r.decide("a", turn, r.request(turn), api.AllowOnce)
	// A whole turn elsewhere gives an answer that was let through the time to act.
	r.want(r.deliver(r.delivery("a", "other", "hello")), api.TurnCompleted, anyText)
	close(held.release)
	r.wantUndone(turn, file)
	if r.shown(turn, api.AgentNotice, "") {
		t.Error("a tool that asked was taken for one that ran ahead")
	}
}

func TestMessageWaitsForThePointWhereNobodyIsAsked(t *testing.T) {
	for _, mode := range []api.Mode{api.ModeAllowAll, api.ModeAcceptEdits, api.ModeAsk} {
		t.Run(string(mode), func(t *testing.T) {
			r, held, file := heldRig(t, mode)
			if mode == api.ModeAsk {
				turn := r.send("a", "[[write other x]]")
				r.decide("a", turn, r.request(turn), api.AllowSession)
				r.want(turn, api.TurnCompleted, anyText)
				must(t, os.Remove(filepath.Join(r.app, "other"))) // or that turn's point would do
			}
			turn := r.send("a", "hold [[write file the agent's]]")
			<-held.reached
			if r.story(turn).started > 0 {
				t.Error("the turn started ahead of its point")
			}
			close(held.release)
			r.wantUndone(turn, file)
		})
	}
}

func TestToolThatOutrunsThePointIsOwnedUpToAndNotRepeated(t *testing.T) {
	r, held, file := heldRig(t, api.ModeAsk)
	turn := r.send("a", "hold [[junk]]")
	<-held.reached
	r.until("the notice", func() bool { return r.shown(turn, api.AgentNotice, "a rewind may keep") })
	held.release <- struct{}{}
	r.want(turn, api.TurnCompleted, anyText)
	must(t, os.Remove(file))
	turn = r.send("a", "hold")
	if <-held.reached; r.story(turn).started > 0 {
		t.Error("the next turn started ahead of its point too")
	}
	close(held.release)
}

func TestPointIsUsedAgainOnlyWhileNothingHasChanged(t *testing.T) {
	r := newRig(t)
	shell(t, r.app, repository+"; mkdir -p sub/empty/deep")
	r.app = filepath.Join(r.app, "sub")
	r.share(true)
	r.hire("a", "scripted", api.ModeAllowAll)
	for _, change := range []string{
		"cp -p f ../old; echo 2 >f; touch -r ../old f", "echo >empty/deep/new", "chmod +x f", "git commit -qam moved", "mv f g", "rm -r empty",
	} {
		var last story
		r.until("a turn that needs no new point", func() bool {
			before := last.After
			last = r.want(r.send("a", "hello"), api.TurnCompleted, anyText)
			return last.Before == before && last.After == before
		})
		shell(t, r.app, change)
		if next := r.want(r.send("a", "hello"), api.TurnCompleted, anyText); next.Before == last.After || next.Changed > 0 {
			t.Errorf("after %q, the turn went from %s to %s and changed %v", change, next.Before, next.After, next.Files)
		}
	}
}

func TestNoRewindRunsDuringATurn(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	inner := folder.New(folder.Share{Name: "inner", Dir: filepath.Join(r.app, "inner")})
	must(t, os.Mkdir(inner.Dir, 0o700))
	earlier := r.want(r.send("a", "hello"), api.TurnCompleted, anyText)
	turn := r.busy("a", "direct", "")
	wantCode(t, r.rewind("app", earlier), endpoint.CodeFolderInUse)
	wantCode(t, inner.CheckVacant(), endpoint.CodeFolderInUse)
	must(t, folder.New(folder.Share{Dir: t.TempDir()}).CheckVacant())
	r.halt("a", command.Interrupt, turn)
	r.want(turn, api.TurnInterrupted, "")
	must(t, r.rewind("app", earlier))
}

func TestTurnRunsWithoutGitAndSaysSo(t *testing.T) {
	t.Setenv("PATH", "")
	r := newRig(t)
	r.hire("a", "scripted", "")
	turn := r.send("a", "hello")
	if s := r.want(turn, api.TurnCompleted, "echo: hello"); s.Before != "" || !r.shown(turn, api.AgentNotice, git.ErrMissing.Error()) {
		t.Errorf("%+v after %+v", s, r.live)
	}
}
