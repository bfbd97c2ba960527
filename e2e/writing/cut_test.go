//go:build e2e

package writing

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session/remote"
)

// Each mutation meets a desk whose trash holds one item.
var mutations = map[string]func(t *testing.T, c *client.Client, d *desk, item string) error{
	"seed": func(t *testing.T, c *client.Client, d *desk, _ string) error {
		_, err := c.Upload(t.Context(), d.at(""), bundle(tree(t, "a", "new", "dir/c", strings.Repeat("new", 2000))), true, io.Discard)
		return err
	},
	"delete": func(t *testing.T, c *client.Client, d *desk, _ string) error {
		_, err := c.Delete(t.Context(), d.at("dir"))
		return err
	},
	"restore": func(t *testing.T, c *client.Client, d *desk, item string) error {
		_, err := c.RestoreFromTrash(t.Context(), d.at(""), item, false)
		return err
	},
	"purge": func(t *testing.T, c *client.Client, d *desk, item string) error {
		_, err := c.PurgeFromTrash(t.Context(), d.at(""), item)
		return err
	},
	"unshare": func(t *testing.T, c *client.Client, d *desk, _ string) error { return c.Unshare(t.Context(), d.at("")) },
}

func (d *desk) state() string {
	items := must(filepath.Glob(filepath.Join(d.home, "trash/*/*")))
	unsettled := must(filepath.Glob(filepath.Join(d.home, "changes/*")))
	return fmt.Sprint(contents(d.dir), len(items), len(unsettled), len(must(profile.Load(d.home)).Servers[0].Folders))
}

// outcome is what the caller was told, and what the machine is left with.
type outcome struct {
	err           error
	before, after string
	// left is how many more steps the cut would have waited, or -1 if it came.
	left int
}

// try cuts the daemon's links, or else the client's, at a step of a mutation.
func (s *site) try(t *testing.T, carrier quictransport.Carrier, mutation string, step int, atClient bool) (o outcome) {
	d := s.newDesk(t, carrier, "a", "old", "dir/b", "old", "gone", "old")
	item := must(s.Delete(t.Context(), d.at("gone"))).Trashed.ID
	line, c := d.relay, s.Client
	if atClient {
		line = newRelay(t, s.server.Addr().String())
		c = s.clientAt(t, line.Address)
	}
	o.before = d.state()
	line.CutAfter(step)
	o.err = mutations[mutation](t, c, d, item)
	o.left = line.CutAfter(-1)
	check(d.stop())
	o.after = d.state()
	return o
}

func (o outcome) judge(t *testing.T, done string) (verdict byte) {
	problem, _ := errors.AsType[*api.Problem](o.err)
	unknown := problem != nil && problem.Code == string(remote.CodeOutcomeUnknown)
	switch {
	case o.err == nil && o.after == done:
		return '+'
	case unknown && o.after == done:
		return 'U'
	case unknown && o.after == o.before:
		return 'u'
	case o.err != nil && o.after == o.before:
		return '-'
	}
	t.Errorf("the caller got %v, and the machine went from\n%s\nto\n%s", o.err, o.before, o.after)
	return '!'
}

func TestLinkCutAtEachStepOfEachMutation(t *testing.T) {
	s := newSite(t)
	run := func(t *testing.T, carrier quictransport.Carrier, atClient bool) {
		var mu sync.Mutex
		var all sync.WaitGroup
		verdicts := map[string][]byte{}
		for mutation := range mutations {
			const never = 1000
			whole := s.try(t, carrier, mutation, never, atClient)
			if whole.err != nil || whole.after == whole.before {
				t.Fatalf("%s without a cut: %v", mutation, whole.err)
			}
			steps := make([]byte, never-whole.left+1)
			verdicts[mutation] = steps
			// A silent link takes seconds to be given up, so the steps wait side by side.
			for step := range steps {
				all.Go(func() {
					verdict := s.try(t, carrier, mutation, step, atClient).judge(t, whole.after)
					mu.Lock()
					defer mu.Unlock()
					steps[step] = verdict
				})
			}
		}
		all.Wait()
		shown := fmt.Sprintf("%s", verdicts)
		if t.Log(shown); !strings.Contains(shown, "U") {
			t.Error("no cut fell between a mutation and its answer")
		}
	}
	for _, carrier := range carriers {
		t.Run(string(carrier), func(t *testing.T) { run(t, carrier, false) })
	}
	t.Run("client", func(t *testing.T) { run(t, quictransport.QUIC, true) })
}
