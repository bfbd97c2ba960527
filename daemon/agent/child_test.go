//go:build unix

package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
)

func TestTurnGoesOnAfterHugeLineNULInvalidUTF8AndNoise(t *testing.T) {
	p := newMachine(t, `echo {}; read prompt
		echo 'Warning: not JSON'; echo '{"half'
		printf '{"text":"a\000b\377c\\u0000d"}\r\n'
		printf '{"text":"'; head -c 20000000 /dev/zero | tr '\0' x; echo '"}'
		printf '{"text":"'; head -c 68000000 /dev/zero; echo '"}'
		echo '{"text":"end"}'; echo {}; read prompt`).start()
	events, end := play(t, p)
	if len(events) != 4 || end.Outcome != api.OutcomeCompleted {
		t.Fatalf("%d events, then %+v", len(events), end)
	}
	if events[0].Text != "a\uFFFDb\uFFFDc\uFFFDd" || len(events[1].Text) != 20_000_000 || events[2].Kind != api.AgentNotice || events[3].Text != "end" {
		t.Errorf("got %q, %d bytes, %+v and %q", events[0].Text, len(events[1].Text), events[2], events[3].Text)
	}
}

func TestCrashInTurnQuotesLastWordsAndEndsProcess(t *testing.T) {
	p := newMachine(t, `echo {}; read prompt; echo '{"text":"so far"}'; echo 'out of cheese' >&2; exit 3`).start()
	events, end := play(t, p)
	wantFailure(t, &Failure{end.Code, end.Detail}, api.CodeRuntimeCrashed, "exit status 3", "out of cheese", "Send the message again")
	if len(events) != 1 {
		t.Errorf("what came before the crash is %+v", events)
	}
	if _, open := <-p.Events(); open || !errors.Is(p.Send("again"), ErrEnded) {
		t.Error("the process lives on")
	}
}

func TestRuntimeThatCrashesAtEachStartIsRunOncePerTry(t *testing.T) {
	m := newMachine(t, `echo >> starts; echo 'bad config' >&2; exit 1`)
	runtimes := NewRuntimes(m.config)
	for range 3 {
		_, err := runtimes.Start(t.Context(), m.launch())
		wantFailure(t, err, api.CodeRuntimeCrashed, "bad config", m.bin)
	}
	if starts, _ := os.ReadFile(filepath.Join(m.dir, "starts")); len(starts) != 3 {
		t.Errorf("%d starts", len(starts))
	}
	if left, _ := os.ReadDir(runtimes.scratch()); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRuntimeThatNeverGetsReadyIsStopped(t *testing.T) {
	m := newMachine(t, `exec sleep 300`)
	m.config.Silence = 500 * time.Millisecond
	_, err := NewRuntimes(m.config).Start(t.Context(), m.launch())
	wantFailure(t, err, api.CodeRuntimeSilent, "did not start")
}

func TestStopDoesNotWaitForSlowReader(t *testing.T) {
	p := newMachine(t, `echo {}; read prompt; yes '{"text":"more"}'`).start()
	if err := p.Send("go"); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the buffer fills", func() bool { return len(p.Events()) == cap(p.Events()) })
	p.Stop()
	if events, end := finish(t, p); len(events) > cap(p.Events()) || end.Outcome != api.OutcomeInterrupted {
		t.Errorf("%d events, then %+v", len(events), end)
	}
}

func TestMachineStaysAwakeUntilTurnEnds(t *testing.T) {
	m := newMachine(t, `echo {}; read prompt; until [ -e go-on ]; do sleep 0.01; done; echo {}; read prompt`)
	awake := filepath.Join(m.dir, "awake")
	for _, tool := range []string{"systemd-inhibit", "caffeinate"} {
		m.install(tool, `echo "$@" > `+awake+`; cat; rm `+awake)
	}
	held := func() bool {
		args, _ := os.ReadFile(awake)
		return strings.HasSuffix(string(args), " cat\n")
	}
	p := m.start()
	if held() || p.Send("go") != nil {
		t.Fatal("awake before the turn, or no turn")
	}
	eventually(t, "sleep is held off", held)
	if err := os.WriteFile(filepath.Join(m.dir, "go-on"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	finish(t, p)
	eventually(t, "sleep is allowed again", func() bool { return !held() })
}

// eventually is for what other processes do, which no simulated clock covers.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}
