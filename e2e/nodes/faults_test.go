//go:build e2e && linux

package nodes

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

// keepReading fails the test if any read does, until stop is called.
func (s *site) keepReading(base string) (stop func()) {
	var stopped atomic.Bool
	done := make(chan error)
	go func() {
		var err error
		for last := false; err == nil && !last; {
			last, err = stopped.Load(), s.read(base)
		}
		done <- err
	}()
	return func() {
		s.t.Helper()
		stopped.Store(true)
		s.check(<-done)
	}
}

func (s *site) read(base string) error {
	response, err := s.open("GET", base+app+"/files/hello.txt", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return want(string(text) == "hello", "read from %s: %s %s %v", base, response.Status, text, err)
}

// beginTurn returns once the turn runs. It ends after finish is called.
func (s *site) beginTurn(v viewer, through *client.Client) (finish func()) {
	gate := filepath.Join(s.t.TempDir(), "gate")
	s.send(through, "[[say begun]][[wait "+gate+"]]")
	v.until(func(e api.Event) bool { return e.Turn != nil && e.Turn.Status == api.TurnRunning })
	return func() { check(os.WriteFile(gate, nil, 0o600)) }
}

// downloadSize is more than all buffers on the way hold.
const downloadSize = 24 << 20

// beginDownload asks b for a new file from an offset on. finish reads the answer, and fails the test on a wrong byte.
func (s *site) beginDownload(name string, offset int) (finish func() error) {
	content, headers := make([]byte, downloadSize), []string{}
	must(rand.Read(content))
	check(os.WriteFile(filepath.Join(s.app, name), content, 0o600))
	if offset > 0 {
		headers = []string{"Range", fmt.Sprint("bytes=", offset, "-")}
	}
	response, err := s.open("GET", s.b.at(app+"/files/"+name), nil, headers...) //nolint:bodyclose // finish closes it
	s.check(err)
	return func() error {
		defer response.Body.Close()
		got, err := io.ReadAll(response.Body)
		s.check(want(bytes.HasPrefix(content[offset:], got) && (err != nil || offset+len(got) == len(content)), "%s came with %d wrong bytes", name, len(got)))
		return err
	}
}

func (s *site) ranOnce(turns int) {
	s.t.Helper()
	prompts := acptest.Prompts(s.t, filepath.Join(s.dir, "acp"))
	s.check(want(len(prompts) == turns, "%d messages made these prompts: %+v", turns, prompts))
}

func TestANodeThatStopsDrainsItsDaemons(t *testing.T) {
	s := newSite(t)
	v := s.follow(s.front)
	finish := s.beginTurn(v, s.b.api)
	must(s.a.api.CreateSchedule(s.ctx, api.NewSchedule{Agent: "fixer", Text: "tick", At: "2s"}))
	stopFront, stopB := s.keepReading(s.url), s.keepReading(s.b.at(""))
	s.check(s.a.Stop())
	s.logs(s.b.Process, "machine connected", 1)
	stopFront()
	stopB()
	finish()
	seen := slices.Concat(v.until(turnCompleted), v.until(turnCompleted))
	s.check(want(!slices.ContainsFunc(seen, presence(false)), "viewers were told that the machine was offline"))
	s.ranOnce(2)

	// The node comes back as one that forwards.
	s.check(s.a.Start(s.ctx))
	s.do(200, "PUT", s.url+app+"/files/new.txt", strings.NewReader("new"))
}

func TestAKilledNodeLeavesNothingStuck(t *testing.T) {
	s := newSite(t)
	v := s.follow(s.b.api)
	finish := s.beginTurn(v, s.b.api)
	whole, part, changed := s.beginDownload("whole", 0), s.beginDownload("part", 1000), s.beginDownload("changed", 0)
	s.a.Kill()
	check(os.WriteFile(filepath.Join(s.app, "changed"), make([]byte, downloadSize), 0o600))
	s.send(s.b.api, "meanwhile")
	s.check(errors.Join(whole(), part(), want(errors.Is(changed(), io.ErrUnexpectedEOF), "a download of a file that changed was not broken off")))
	s.check(s.read(s.b.at("")))
	finish()
	v.until(turnCompleted)
	v.until(turnCompleted)
	s.ranOnce(2)

	// A machine that dies with its node is not shown as online for ever.
	s.check(s.a.Start(s.ctx))
	v = s.follow(s.a.api)
	s.check(s.laptop.Signal(syscall.SIGSTOP))
	s.b.Kill()
	_, err := s.a.api.Folders(s.ctx, "laptop")
	s.check(isCode(err, "MACHINE_OFFLINE"))
	v.until(presence(false))
	s.check(s.laptop.Signal(syscall.SIGCONT))
	v.until(presence(true))
	s.check(s.read(s.url))
}

func TestNodesOutliveTheLossOfTheDatabase(t *testing.T) {
	s := newSite(t)
	v := s.follow(s.front)

	// Both lose it, and the turn ends meanwhile.
	finish := s.beginTurn(v, s.b.api)
	for _, n := range []*node{s.a, s.b} {
		n.cable.pull(true)
		s.logs(n.Process, "lost the database", 1)
	}
	finish()
	s.a.cable.pull(false)
	v.until(turnCompleted)
	s.b.cable.pull(false)
	s.eventually(func() error { return s.read(s.b.at("")) })
	s.eventually(func() error {
		return want(must(s.b.api.Agent(s.ctx, "fixer")).State == api.AgentIdle, "b does not show the agent as idle")
	})

	// One loses it for longer, and its daemon goes to the other.
	finish = s.beginTurn(v, s.b.api)
	s.a.cable.pull(true)
	s.logs(s.a.Process, "lost the database", 2)
	s.eventually(func() error {
		_, err := s.a.api.Machines(s.ctx)
		return isCode(err, api.CodeNoDatabase)
	})
	s.do(503, "GET", s.a.at("/healthz"), nil)
	finish()
	v.until(turnCompleted)
	s.logs(s.b.Process, "machine connected", 1)
	s.a.cable.pull(false)
	s.eventually(func() error { return s.read(s.a.at("")) })
	v = s.follow(s.a.api)
	s.send(s.a.api, "again")
	v.until(turnCompleted)
	s.ranOnce(3)
}

// A frozen node closes no socket, so only silence tells of it.
func TestAFrozenNodeIsReplaced(t *testing.T) {
	s := newBareSite(t)
	s.a, s.b = s.startNode("a"), s.startNode("b")
	s.startNginx()
	s.startLaptop(s.a)
	s.check(s.read(s.b.at("")))
	s.check(s.a.Signal(syscall.SIGSTOP))
	s.eventually(func() error { return s.read(s.b.at("")) })
	s.check(s.a.Signal(syscall.SIGCONT))
	s.logs(s.a.Process, "the database is back", 1)
	for i, n := range []*node{s.a, s.b} {
		s.eventually(func() error { return s.read(n.at("")) })
		s.do(200, "PUT", n.at(fmt.Sprint(app, "/files/", i)), strings.NewReader("x"))
		s.check(want(must(n.api.Machines(s.ctx))[0].Online, "the machine is shown as offline"))
	}
}
