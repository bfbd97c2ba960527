//go:build e2e

package writing

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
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

var cuts = flag.Int("cuts", 7, "the most steps at which one mutation's link is cut; 1000 is every step")

// cutThroughout counts the steps of a mutation, and cuts a run of it at steps that are
// spread evenly from the first to the last.
func cutThroughout(t *testing.T, name string, try func(step int) outcome) string {
	const never = 1000
	whole := try(never)
	if whole.err != nil || whole.after == whole.before {
		t.Errorf("%s without a cut: %v", name, whole.err)
		return ""
	}
	last := never - whole.left
	verdicts := make([]byte, min(*cuts, last+1))
	// A silent link takes seconds to be given up, so the steps wait side by side.
	var all sync.WaitGroup
	for i := range verdicts {
		all.Go(func() { verdicts[i] = try(i*last/max(1, len(verdicts)-1)).judge(t, whole.after) })
	}
	all.Wait()
	t.Logf("%s, %d steps: %s", name, last+1, verdicts)
	return string(verdicts)
}

func TestLinkCutThroughoutEachMutation(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var unanswered atomic.Bool
	run := func(carrier quictransport.Carrier, atClient bool) {
		var all sync.WaitGroup
		for mutation := range mutations {
			all.Go(func() {
				name := fmt.Sprintf("%s over %s, at the client %v", mutation, carrier, atClient)
				if strings.Contains(cutThroughout(t, name, func(step int) outcome { return s.try(t, carrier, mutation, step, atClient) }), "U") {
					unanswered.Store(true)
				}
			})
		}
		all.Wait()
	}
	for _, carrier := range carriers {
		run(carrier, false)
	}
	if run(quictransport.QUIC, true); !unanswered.Load() {
		t.Error("no cut fell between a mutation and its answer")
	}
}
