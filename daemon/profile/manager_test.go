//go:build unix

package profile

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

// rig is a manager with links that only remember, on a simulated clock.
type rig struct {
	*Manager
	t *testing.T

	mu      sync.Mutex
	log     strings.Builder
	running []Server
	// unstartable is a URL that no link can be made for.
	unstartable string
	// awaiting, if set, runs in place of a handshake, which then never comes.
	awaiting func()
	heard    int
}

func manage(t *testing.T, test func(*rig)) {
	home := homeWith(t, sample)
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t}
		var err error
		r.Manager, err = Open(home, slog.New(slog.NewTextHandler(r, nil)))
		must(t, err)
		must(t, r.Start(r))
		defer r.Close()
		r.Subscribe(func(*Profile) { r.heard++ })
		test(r)
	})
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) Serve(servers []Server, commit func() error) error {
	if slices.ContainsFunc(servers, func(s Server) bool { return s.URL == r.unstartable }) {
		return errors.New("no link")
	}
	if err := commit(); err != nil {
		return err
	}
	r.running = servers
	return nil
}

func (r *rig) AwaitServer(ctx context.Context, _ string) error {
	if r.awaiting != nil {
		r.awaiting()
		<-ctx.Done()
	}
	return ctx.Err()
}

func (r *rig) Runs(server Server) bool {
	return slices.ContainsFunc(r.running, func(s Server) bool { return s.differsFrom(server) == "" })
}

func (r *rig) wait() {
	time.Sleep(2 * lookEvery)
	synctest.Wait()
}

// save does as most editors do.
func (r *rig) save(path, text string) {
	must(r.t, errors.Join(os.WriteFile(path+".new", []byte(text), 0o600), os.Rename(path+".new", path)))
	r.wait()
}

func (r *rig) edit(from, to string) { r.save(Path(r.home), strings.Replace(sample, from, to, 1)) }

func (r *rig) text() string {
	text, err := os.ReadFile(Path(r.home))
	must(r.t, err)
	return string(text)
}

func (r *rig) wantRunning(url, folder string) {
	r.t.Helper()
	if !reflect.DeepEqual(r.running, r.Current().Servers) || r.running[0].URL != url || r.running[0].Folders[0].Name != folder {
		r.t.Errorf("running %+v with the profile %+v, want %s and %s", r.running, r.Current().Servers, url, folder)
	}
}

const (
	office    = "https://work.example"
	elsewhere = "https://elsewhere.example"
)

var move = Change{Move: &Address{URL: elsewhere}, Confirm: true}

func TestEditsAreFollowedHoweverTheyAreSaved(t *testing.T) {
	manage(t, func(r *rig) {
		named := func(name string) string { return strings.Replace(sample, "name: app", "name: "+name, 1) }
		r.save(Path(r.home), "\ufeff"+strings.ReplaceAll(named("renamed"), "\n", "\r\n"))
		r.wantRunning(office, "renamed")
		must(t, os.WriteFile(Path(r.home), []byte(named("in-place")), 0o600))
		r.wait()
		r.wantRunning(office, "in-place")

		target := filepath.Join(t.TempDir(), "linked.yaml")
		must(t, errors.Join(os.Remove(Path(r.home)), os.Symlink(target, Path(r.home))))
		r.wait()
		wantError(t, r.Problem(), "which is missing")
		r.save(target, named("linked"))
		r.save(target, named("linked-again"))
		r.wantRunning(office, "linked-again")

		_, err := r.Apply(Change{Unshare: "linked-again"})
		must(t, err)
		r.wait()
		if link, _ := os.Readlink(Path(r.home)); link != target || strings.Contains(r.text(), "linked") || r.heard != 5 || r.Problem() != nil {
			t.Errorf("the link leads to %q, %d changes were told, and the problem is %v", link, r.heard, r.Problem())
		}
		_, err = r.Apply(Change{Share: &Folder{Name: "dotfiles", Path: filepath.Dir(target)}})
		wantError(t, err, "the profile with its keys")
	})
}

func TestBadFileLeavesTheLastGoodProfileAndIsToldOnce(t *testing.T) {
	for _, c := range [][3]string{
		{"agents:", "agnets:", "line 8: unknown key"},
		{sample, "", "is missing or empty"},
		{office, elsewhere, "line 4: an edit cannot change the url"},
		{"work\n    url: " + office, "play\n    url: " + elsewhere, "line 4: an edit cannot change the url"},
		{"//AQ", "//Ag", "line 5: an edit cannot change the pin"},
		{"laptop\n    key", "other\n    key", "line 6: an edit cannot change the machine"},
		{"SECRET", "SECRET2", "line 7: an edit cannot change the key"},
	} {
		manage(t, func(r *rig) {
			r.edit(c[0], c[1])
			r.edit(c[0], c[1])
			wantError(t, r.Problem(), c[2])
			_, err := r.Apply(Change{Unshare: "app"})
			wantError(t, err, c[2])
			r.wantRunning(office, "app")
			if log := r.log.String(); strings.Count(log, c[2]) != 1 || strings.Contains(log, "SECRET") {
				t.Errorf("the log is %s", log)
			}
			r.edit("", "")
			must(t, r.Problem())
		})
	}
}

func TestRepairTakesAnIdentityThatWasEditedByHand(t *testing.T) {
	manage(t, func(r *rig) {
		r.edit(office, elsewhere)
		_, err := r.Repair("")
		must(t, errors.Join(err, r.Problem()))
		r.wantRunning(elsewhere, "app")
	})
}

func TestChangeThatTheServerDoesNotAcceptIsUndone(t *testing.T) {
	join := Change{Join: &Server{URL: elsewhere, Pin: quictransport.Pin{2}, Key: "k"}, Confirm: true}
	manage(t, func(r *rig) {
		r.awaiting = func() {}
		for _, change := range []Change{move, join} {
			_, err := r.Apply(change)
			wantError(t, err, "was undone")
			r.wait()
			if r.wantRunning(office, "app"); r.text() != sample || r.heard > 0 {
				t.Errorf("%d changes were told, and the file is\n%s", r.heard, r.text())
			}
		}
	})
}

func TestChangeThatCannotBeUndoneQuarantinesUntilARepair(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"the file": func(r *rig) { must(t, os.WriteFile(Path(r.home), []byte(sample+"# mine\n"), 0o600)) },
		"the link": func(r *rig) { r.unstartable = office },
	} {
		manage(t, func(r *rig) {
			r.awaiting = func() { spoil(r) }
			_, failed := r.Apply(move)
			r.edit("name: app", "name: edited")
			_, refused := r.Apply(Change{Unshare: "notes"})
			r.unstartable = office
			_, unrepaired := r.Repair("work")
			for _, err := range []error{failed, refused, unrepaired, r.Quarantined("Work")} {
				if !errors.Is(err, ErrQuarantined) || len(r.running) > 0 || r.heard == 0 {
					t.Errorf("%s: got %v, with %v running", name, err, r.running)
				}
			}
			r.unstartable = ""
			_, err := r.Repair("work")
			must(t, errors.Join(err, r.Quarantined("work")))
			r.wantRunning(office, "edited")
		})
	}
}

func TestChangesTakeTurnsAndEndWithTheManager(t *testing.T) {
	manage(t, func(r *rig) {
		var changing sync.WaitGroup
		for _, name := range strings.Split("abcdefgh", "") {
			changing.Go(func() {
				if _, err := r.Apply(Change{SetMCPServer: &MCPServer{Name: name, URL: elsewhere}}); err != nil {
					t.Error(err)
				}
			})
		}
		changing.Wait()
		r.Close()
		_, err := r.Apply(Change{RemoveMCPServer: "a"})
		wantError(t, err, "stopping")
		if saved, err := Load(r.home); err != nil || len(saved.MCPServers) != 8 || !sameProfile(saved, r.Current()) {
			t.Errorf("saved %+v, %v", saved, err)
		}
	})
}

func TestDeletingAnEntryLeavesNoQuarantineUnseen(t *testing.T) {
	manage(t, func(r *rig) {
		r.unstartable = office
		_, err := r.Repair("work")
		wantError(t, err, "quarantined")
		r.save(Path(r.home), "servers: []\n")
		wantError(t, r.Problem(), "agentteam repair --server work")
		_, err = r.Repair("")
		must(t, errors.Join(err, r.Problem(), r.Quarantined("work")))
		if left := r.Current().Servers; len(left) > 0 {
			t.Errorf("%+v is left", left)
		}
	})
}

func TestRepairUnderANewNameLiftsTheOldNamesQuarantine(t *testing.T) {
	manage(t, func(r *rig) {
		r.unstartable = office
		_, err := r.Repair("work")
		wantError(t, err, "quarantined")
		r.unstartable = ""
		r.edit("name: work", "name: job")
		if len(r.running) > 0 {
			t.Error("renaming it started it")
		}
		_, err = r.Repair("job")
		must(t, errors.Join(err, r.Problem(), r.Quarantined("work")))
		r.wantRunning(office, "app")
	})
}
