package dispatcher

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/session/remote"
)

func alive(pid int) bool {
	exists, _ := process.PidExists(int32(pid))
	return exists
}

func TestChangedSettingsReplaceTheProcessBetweenTurns(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	running := r.busy("a", "direct", "")
	first, settings := r.lastPrompt(), r.known["a"]
	settings.Instructions = "Answer in French."
	must(t, r.Configure(t.Context(), settings))
	next := r.send("a", "[[history]]")
	if r.story(running).ends > 0 || !alive(first.PID) {
		t.Fatal("the change ended a turn")
	}
	r.halt("a", command.Interrupt, running)
	r.want(next, api.TurnCompleted, "turn 2")
	second := r.lastPrompt()
	if alive(first.PID) || !strings.Contains(second.Text, "Answer in French.") {
		t.Errorf("after the change: %+v", second)
	}
	must(t, r.Configure(t.Context(), settings))
	if r.want(r.send("a", "again"), api.TurnCompleted, anyText); r.lastPrompt().PID != second.PID {
		t.Error("the same settings replaced the process")
	}
}

func TestRuntimeThatCannotResumeIsToldTheConversationOnce(t *testing.T) {
	r := newRig(t)
	r.hire("a", "forgetful", "")
	r.want(r.send("a", "the word is plum"), api.TurnCompleted, anyText)
	r.halt("a", command.Shutdown, "")
	turn := r.send("a", "[[history]]")
	r.want(turn, api.TurnCompleted, "turn 1")
	if text := r.lastPrompt().Text; !strings.Contains(text, "> the word is plum") || !strings.Contains(text, "> echo: the word is plum") || !r.shown(turn, api.AgentNotice, "afresh") {
		t.Errorf("the prompt is %q", text)
	}
	if r.want(r.send("a", "next"), api.TurnCompleted, anyText); r.lastPrompt().Text != "next" {
		t.Errorf("the prompt after it is %q", r.lastPrompt().Text)
	}
}

func TestAdoptedConversationIsCheckedAndContinued(t *testing.T) {
	r := newRig(t)
	r.hire("terminal", "scripted", "")
	r.want(r.send("terminal", "hello"), api.TurnCompleted, anyText)
	_, err := r.tryCreate(command.Agent{Name: "a", Runtime: "scripted"}, false, "mistyped")
	if wantCode(t, err, api.CodeResumeFailed); len(r.folders.All()) != 1 {
		t.Error("a failed creation left a folder")
	}
	_, err = r.tryCreate(command.Agent{Name: "a", Runtime: "scripted", Folder: "app"}, false, r.lastPrompt().Session)
	must(t, err)
	r.want(r.send("a", "[[history]]"), api.TurnCompleted, "turn 2")
}

func TestCapEndsTheLongestIdleAndMakesOthersWait(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Processes = 2 })
	for _, name := range []string{"a", "b", "c"} {
		r.hire(name, "scripted", "")
		r.want(r.send(name, "hello"), api.TurnCompleted, anyText)
	}
	if p := r.prompts(); alive(p[0].PID) || !alive(p[1].PID) || !alive(p[2].PID) {
		t.Fatal("the first process should have ended, and no other")
	}
	running := r.busy("b", "direct", "")
	r.busy("c", "direct", "")
	given, waiting := r.deliver(r.delivery("a", "other", "no")), r.send("a", "[[history]]")
	r.until("the notices", func() bool {
		return r.shown(waiting, api.AgentNotice, "at most 2") && r.shown(given, api.AgentNotice, "at most 2")
	})
	r.halt("a", command.Withdraw, given)
	r.halt("b", command.Interrupt, running)
	r.want(waiting, api.TurnCompleted, "turn 2")
	if r.want(given, api.TurnWithdrawn, ""); alive(r.prompts()[1].PID) {
		t.Error("three processes are alive")
	}
}

func TestIdleOrKilledProcessResumesOnDemand(t *testing.T) {
	for name, idle := range map[string]time.Duration{"idle": time.Millisecond, "killed": time.Hour} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(r *rig) { r.config.Idle, r.config.Processes = idle, 1 })
			r.hire("a", "scripted", "")
			r.want(r.send("a", "hello"), api.TurnCompleted, anyText)
			if p, err := os.FindProcess(r.lastPrompt().PID); name == "killed" && err == nil {
				must(t, p.Kill())
			}
			r.until("the process to be given up", func() bool { return len(r.machine.admission.places) == 0 })
			r.want(r.send("a", "[[history]]"), api.TurnCompleted, "turn 2")
		})
	}
}

func TestFailedTurnLeavesTheNextOneWhole(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	crash, logout, fail, next := r.send("a", "[[crash]]"), r.send("a", "[[logout]]"), r.send("a", "[[fail no]]"), r.send("a", "[[history]]")
	r.want(crash, api.TurnFailed, api.CodeRuntimeCrashed)
	r.want(logout, api.TurnFailed, api.CodeLoginRequired)
	r.want(fail, api.TurnFailed, api.CodeTurnFailed)
	r.want(next, api.TurnCompleted, "turn 4")
}

func TestCrashLoopIsNamedAndEndsWithAStop(t *testing.T) {
	r := newRig(t, func(r *rig) { r.config.Processes = 1 })
	r.hire("a", "broken", "")
	for range maxCrashes {
		r.want(r.send("a", "hello"), api.TurnFailed, api.CodeRuntimeCrashed)
	}
	if s := r.want(r.send("a", "hello"), api.TurnFailed, string(endpoint.CodeCrashLoop)); !strings.Contains(s.Detail, "the scripted agent crashed") {
		t.Errorf("the cause is missing from %q", s.Detail)
	}
	r.halt("a", command.Shutdown, "")
	r.want(r.send("a", "hello"), api.TurnFailed, api.CodeRuntimeCrashed)
}

func TestAgentStopsWhenItLosesItsRightToRun(t *testing.T) {
	for code, revoke := range map[remote.Code]func(*rig){
		endpoint.CodeReadOnly:       func(r *rig) { r.share(false) },
		endpoint.CodeAgentsDisabled: func(r *rig) { r.Serve(r.shares, false) },
		endpoint.CodeNotFound:       func(r *rig) { must(r.t, r.Retain(r.t.Context(), nil)) },
	} {
		t.Run(string(code), func(t *testing.T) {
			r := newRig(t)
			r.hire("a", "scripted", "")
			r.want(r.deliver(r.delivery("a", "other", "hello")), api.TurnCompleted, anyText)
			running, waiting := r.busy("a", "direct", ""), r.send("a", "no")
			revoke(r)
			r.want(running, api.TurnFailed, string(code))
			r.want(waiting, api.TurnFailed, string(code))
			r.until("both processes to end", func() bool { return !alive(r.prompts()[0].PID) && !alive(r.prompts()[1].PID) })
			r.share(true)
			r.connect()
			r.want(r.send("a", "[[history]]"), api.TurnCompleted, "turn 2")
		})
	}
}

func TestHugeOutputIsCutForDisplayAndKeptWhole(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	s := r.want(r.send("a", "[[junk]][[say "+strings.Repeat("é", api.MaxMessage)+"]][[say end]]"), api.TurnCompleted, anyText)
	if reply := s.replies[0]; len(reply) > api.MaxMessage || !strings.HasSuffix(reply, "éend") {
		t.Errorf("the reply has %d bytes", len(reply))
	}
	page, err := r.history(t.Context(), endpoint.TrajectoryInput{Agent: r.known["a"].ID})
	must(t, err)
	longest := 0
	for i, shown := range page.Events {
		if live := r.live[i]; shown.Event.Size() > maxShown || shown.Cursor != live.Cursor || shown.Event.Size() != live.Event.Size() {
			t.Errorf("event %d has %d bytes, and had %d live", i, shown.Event.Size(), live.Event.Size())
		}
		whole, err := r.book.Event(r.member(shown.Agent).key, shown.Cursor)
		must(t, err)
		longest = max(longest, whole.Event.Size())
	}
	if longest < 20<<20 || len(page.Events) != len(r.live) {
		t.Errorf("%d of %d events, the longest of %d bytes", len(page.Events), len(r.live), longest)
	}
}

func TestWhatWasAllowedForTheSessionEndsWithAnotherPersonsTurn(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	turn := r.send("a", "[[run true]]")
	r.decide("a", turn, r.request(turn), api.AllowSession)
	r.want(turn, api.TurnCompleted, anyText)
	trusted := r.lastPrompt().PID
	for _, person := range []string{"", "guest"} {
		delivery := r.delivery("a", "direct", "hello")
		delivery.Person = person
		r.want(r.deliver(delivery), api.TurnCompleted, anyText)
		if kept := r.lastPrompt().PID == trusted; kept != (person == "") {
			t.Errorf("for %q the process was kept: %t", person, kept)
		}
	}
}
