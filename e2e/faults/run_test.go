//go:build e2e && linux

package faults

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
)

var (
	seed       = flag.Uint64("seed", 1, "fixes the faults, their order and their lengths")
	faultCount = flag.Int("faults", 23, "how many faults to cause")
	program    = flag.String("binary", "", "the agentteam to run, in place of a new build")
	keepDir    = flag.String("keep", "", "an empty `directory` in which to leave the logs")
)

const (
	// roundLength is how many faults come between two checks.
	roundLength = 250
	isolated    = "AGENTTEAM_TEST_OWN_MOUNTS"
)

// TestMain starts again in namespaces of its own, so that the disks and PostgreSQL's shared memory go however it ends.
func TestMain(m *testing.M) {
	acptest.Main()
	if os.Getenv(isolated) != "" {
		m.Run()
		return
	}
	again := exec.Command(os.Args[0], os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), isolated+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWIPC, Pdeathsig: syscall.SIGKILL}
	if err := again.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "the fault run, which needs root, failed:", err)
		os.Exit(1)
	}
}

func TestNothingIsLostRepeatedOrLeaked(t *testing.T) {
	s := newSite(t, cmp.Or(*keepDir, t.TempDir()), 48<<20+*faultCount*128<<10)
	t.Cleanup(s.readLogs)
	l, plan, seeds := newLoad(s), rand.New(rand.NewPCG(*seed, 1)), rand.New(rand.NewPCG(*seed, 2))
	t.Cleanup(l.report)
	go l.view()
	stop := func() {}
	defer func() { stop() }()

	stop = l.start(seeds)
	s.check(errors.Join(l.served(), l.served()))
	stop()
	before := s.rest(nil)
	t.Logf("at the start: %+v", before)
	for round := 0; round*roundLength < *faultCount; round++ {
		count, shots := min(roundLength, *faultCount-round*roundLength), s.shots()
		for _, at := range shots[:min(count, len(shots))] {
			l.shoot(at)
		}
		stop = l.start(seeds)
		s.check(l.served())
		l.play(s.faults(round), count-len(shots), plan)
		stop()
		t.Logf("after round %d: %+v", round+1, s.rest(before))
		l.judge()
	}
}

// play begins with every kind of fault. The load must succeed again after each burst.
func (l *load) play(faults []fault, count int, plan *rand.Rand) {
	for done := 0; done < count; {
		blows := planBurst(faults, done == 0, plan)
		blows = blows[:min(len(blows), count-done)]
		l.check(strike(blows, l.note))
		mended := l.now()
		l.check(l.served())
		done += len(blows)
		l.note("served again after %v, with %d faults done", (l.now() - mended).Round(time.Millisecond), done)
		for _, d := range l.desks {
			d.fresh = false
		}
		for _, b := range blows {
			l.record(func() { l.tally["fault: "+b.kind]++ })
		}
	}
}

func (l *load) judge() {
	l.check(l.await(l.gather))
	var found findings
	_ = l.await(func(context.Context) error { // Only the viewer may still be behind.
		if l.record(func() { found = l.findings() }); slices.ContainsFunc(found, func(f string) bool { return strings.HasPrefix(f, "event lost") }) {
			return errors.New("not yet")
		}
		return nil
	})
	if len(found) > 0 {
		l.t.Errorf("%d findings with -seed %d, the first of them:\n%s", len(found), *seed, strings.Join(found[:min(len(found), 40)], "\n"))
	}
}

func (l *load) report() {
	l.record(func() {
		for _, name := range slices.Sorted(maps.Keys(l.tally)) {
			l.t.Logf("%7d %s", l.tally[name], name)
		}
	})
}

// readLogs finds a crash that was taken for a failed start.
func (s *site) readLogs() {
	crash := regexp.MustCompile(`(?m)^(panic|fatal error):.*|http: panic.*`)
	for _, log := range []string{s.nodes[0].Log(), s.nodes[1].Log(), s.desks[0].Log(), s.desks[1].Log()} {
		if at := crash.FindStringIndex(log); at != nil {
			s.t.Errorf("a process crashed: %.3000s", log[at[0]:])
		}
	}
	if s.t.Failed() && *keepDir == "" {
		s.t.Log(s.nodes[0].Logs(), s.nodes[1].Logs(), s.database.Tail())
	}
}
