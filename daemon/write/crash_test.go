//go:build linux || darwin

package write

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/internal/git/gittest"
	"github.com/agentteam/agentteam/session/remote"
)

const victimVariable = "AGENTTEAM_TEST_VICTIM"

var mutations = map[string]func(context.Context, *Store, *folder.Folder) error{
	"seed": func(ctx context.Context, s *Store, f *folder.Folder) error {
		_, err := s.Seed(ctx, f, endpoint.SeedInput{Overwrite: true}, archive("a", "new a", "dir/b", "new b", "dir/new/c", "c"))
		return err
	},
	"delete": func(ctx context.Context, s *Store, f *folder.Folder) error {
		_, err := s.Delete(ctx, f, "dir")
		return err
	},
	"restore": func(ctx context.Context, s *Store, f *folder.Folder) error {
		page, err := s.List(f, "")
		if err == nil {
			_, err = s.Restore(ctx, f, page.Items[0].ID, true)
		}
		return err
	},
}

// TestMain is also the process that gets killed. It opens a store, which settles
// what it finds, and runs a mutation if it is given one.
func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) == "" {
		os.Exit(m.Run())
	}
	home, dir, mutation := os.Args[1], os.Args[2], mutations[os.Args[3]]
	left, _ := strconv.Atoi(os.Getenv(victimVariable))
	s, err := open(home, silent, func() {
		if left--; left < 0 {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			time.Sleep(time.Hour)
		}
	})
	if err == nil && mutation != nil {
		err = mutation(context.Background(), s, folder.New(folder.Share{Dir: dir, Writable: true}))
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// kill reports whether the process got as far as the step.
func (r *rig) kill(mutation string, step int) (killed bool) {
	victim := exec.Command(os.Args[0], r.home, r.Path, mutation)
	victim.Env = append(os.Environ(), fmt.Sprint(victimVariable, "=", step), "GORACE=atexit_sleep_ms=0")
	output, err := victim.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		return true
	} else if err != nil {
		r.t.Fatalf("%s: %v: %s", mutation, err, output)
	}
	return false
}

// prepared has an item in its trash that would both add and replace a file.
func prepared(t *testing.T, home string) *rig {
	r := newRig(t, home, "a", "old a", "dir/b", "older b", "dir/gone", "gone")
	r.Must(mutations["delete"](t.Context(), r.Store, r.f))
	r.Write("dir/b", "old b", "dir/kept", "kept")
	return r
}

// state is the folder together with what its trash holds.
func (r *rig) state() map[string]string {
	state := r.snapshot()
	bin, err := r.binOf(r.f)
	r.Must(err)
	for _, item := range r.items() {
		files := &rig{Dir: r.Dir}
		files.Path = strings.Join([]string{bin, item.ID, filesDir}, "/")
		state[fmt.Sprint("trash ", item.Path, files.snapshot())] += "once"
	}
	return state
}

func TestKillAtEachStepLeavesAllOrNothing(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		for name, mutate := range mutations {
			model := prepared(t, newHome())
			before := model.state()
			model.Must(mutate(t.Context(), model.Store, model.f))
			after, ends := model.state(), ""
			for step, killed := 0, true; killed; step++ {
				r := prepared(t, newHome())
				killed = r.kill(name, step)
				// The recovery is killed too, each time a little later, until it gets through.
				for later := 0; r.kill("none", later); later++ {
					continue
				}
				switch now := r.state(); {
				case maps.Equal(now, before):
					ends += "-"
				case maps.Equal(now, after):
					ends += "+"
				default:
					t.Fatalf("%s killed at step %d left\n%q\nwant\n%q\nor\n%q", name, step, now, before, after)
				}
				r.want("after the recovery", r.snapshot())
			}
			if t.Log(name, ends); !strings.Contains(ends, "---++") || strings.Contains(ends, "+-") {
				t.Errorf("%s has no single point from which it counts: %s", name, ends)
			}
		}
	})
}

func TestCancelAtEachStepIsAnsweredTruthfully(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		for name, mutate := range mutations {
			for step, left := 0, -1; left < 0; step++ {
				r := prepared(t, newHome())
				before := r.state()
				ctx, cancel := context.WithCancel(t.Context())
				left = step
				r.reached = func() {
					if left--; left < 0 {
						cancel()
					}
				}
				err := mutate(ctx, r.Store, r.f)
				if cancel(); maps.Equal(r.state(), before) != (remote.CodeOf(err) == remote.CodeCancelled) || err != nil && !maps.Equal(r.state(), before) {
					t.Fatalf("%s cancelled at step %d gave %v and left %q", name, step, err, r.state())
				}
			}
		}
	})
}

func TestNothingOfOursShowsAtAnyStep(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		r := rigAt(t, gittest.Repository(t, "a", "", "dir/b", ""), newHome())
		r.reached = func() {
			page, err := r.f.List(t.Context(), "", "", 0)
			if shown := fmt.Sprint(r.Git("status", "--porcelain", "--untracked-files=all"), page, err); strings.Contains(shown, "agentteam") {
				t.Fatalf("git and a listing show %s", shown)
			}
		}
		r.Must(mutations["seed"](t.Context(), r.Store, r.f))
	})
}

func TestEditBetweenAKillAndTheRestartIsNotLost(t *testing.T) {
	onBothDisks(t, func(t *testing.T, newHome func() string) {
		var r *rig
		for step := 0; r == nil || r.Read("dir/new/c") != "c"; step++ {
			r = newRig(t, newHome(), "a", "old a", "dir/b", "old b")
			r.kill("seed", step)
		}
		r.Write("a", "edited", "dir/new/mine", "mine")
		for _, name := range []string{"a", "dir/new/mine"} { // The kernel's clock may lag ours.
			r.Must(os.Chtimes(r.Join(name), time.Now(), time.Now()))
		}

		// While the folder is away, as on an unplugged disk, the change waits.
		r.Must(os.Rename(r.Path, r.Path+".away"))
		r.restart()
		r.Must(os.Rename(r.Path+".away", r.Path))
		r.settleLeftovers(t.Context())

		if r.Read("a") != "edited" || r.Read("dir/new/mine") != "mine" || r.Read("dir/b") != "old b" {
			t.Fatalf("the folder is %q", r.snapshot())
		}
		if r.Must(mutations["restore"](t.Context(), r.Store, r.f)); r.Read("a") != "old a" {
			t.Errorf("the trash gave back %q", r.Read("a"))
		}
	})
}
