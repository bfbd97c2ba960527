package dispatcher

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
)

func TestMessagesWaitTheirTurnAndRepeatsStartNone(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	gate := filepath.Join(t.TempDir(), "gate")
	sent := []command.Delivery{r.delivery("a", "direct", "[[wait "+gate+"]]")}
	for i := range 4 {
		sent = append(sent, r.delivery("a", "direct", fmt.Sprint("message ", i)))
	}
	for _, d := range append(sent, sent...) {
		r.deliver(d)
	}
	must(t, os.WriteFile(gate, nil, 0o600))
	r.want(sent[4].Turn, api.TurnCompleted, "echo: message 3")
	r.shut()
	r.boot()
	r.connect()
	r.deliver(sent[4])
	r.want(r.send("a", "[[history]]"), api.TurnCompleted, "turn 6")
	for i, d := range sent {
		if got, s := r.prompts()[i], r.story(d.Turn); !strings.HasSuffix(got.Text, d.Message.Text) || got.PID != r.prompts()[0].PID || s.ends != 1 {
			t.Errorf("prompt %d is %+v, with %d ends", i, got, s.ends)
		}
	}
}

func TestCutTurnIsReportedAndNeverRunAgain(t *testing.T) {
	for name, end := range map[string]func(*rig){"kill": (*rig).kill, "restart": func(r *rig) { r.shut(); r.boot() }} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.hire("a", "scripted", api.ModeAllowAll)
			cut := r.busy("a", "direct", "[[write half done]]")
			waiting := r.send("a", "[[history]]")
			end(r)
			s := r.want(cut, api.TurnCut, string(endpoint.CodeDaemonStopped))
			if len(s.Files) != 1 || s.Files[0].Path != "half" {
				t.Errorf("the cut turn changed %+v", s.Files)
			}
			if r.story(waiting).started > 0 {
				t.Error("a turn started before the server had said what the agent is")
			}
			r.connect()
			r.want(waiting, api.TurnCompleted, "turn 2")
			for i := 1; i < len(r.live); i++ {
				if name == "restart" && r.live[i].Cursor <= r.live[i-1].Cursor {
					t.Fatalf("the cursor went back: %+v", r.live[i-1:i+1])
				}
			}
			if n := len(r.prompts()); n != 2 || r.story(cut).ends != 1 {
				t.Errorf("%d prompts, and %d ends of the cut turn", n, r.story(cut).ends)
			}
		})
	}
}

// refusals passes on what is logged about a journal that cannot be written.
type refusals chan struct{}

func (r refusals) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "cannot write") {
		r <- struct{}{}
	}
	return len(line), nil
}

func TestDaemonStopsWhileAMessageWaitsForTheDisk(t *testing.T) {
	refused := make(refusals, 8)
	r := newRig(t, func(r *rig) { r.config.Logger = slog.New(slog.NewTextHandler(refused, nil)) })
	r.hire("a", "scripted", "")
	r.want(r.send("a", "hello"), api.TurnCompleted, anyText)
	must(t, r.machine.Close())
	link, cut := context.WithTimeout(t.Context(), 20*time.Second)
	defer cut()
	d, delivered := r.delivery("a", "direct", "again"), make(chan error)
	go func() { delivered <- r.Deliver(link, d) }()
	<-refused
	r.share(false)                    // so that the conversation looks at its inbox
	time.Sleep(50 * time.Millisecond) // for it to reach the lock; a slow machine only weakens the test
	if r.Close(); link.Err() != nil {
		t.Error("the team closed only after its link, which a daemon ends later")
	}
	if cut(); <-delivered == nil {
		t.Error("a message that is not on the disk was acknowledged")
	}
	r.boot()
}

func TestWithdrawAndInterruptTouchOnlyTheirTurn(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	running := r.busy("a", "direct", "")
	withdrawn, interrupted, kept := r.send("a", "no"), r.send("a", "no"), r.send("a", "[[history]]")
	r.halt("a", command.Withdraw, withdrawn)
	r.halt("a", command.Withdraw, "unheard of")
	r.halt("a", command.Withdraw, running)
	r.halt("a", command.Interrupt, interrupted)
	r.want(withdrawn, api.TurnWithdrawn, "")
	r.want("unheard of", api.TurnWithdrawn, "")
	r.want(interrupted, api.TurnInterrupted, "")
	if r.story(running).ends > 0 {
		t.Fatal("a turn that had started was withdrawn")
	}
	r.halt("a", command.Interrupt, running)
	r.want(running, api.TurnInterrupted, "")
	r.want(kept, api.TurnCompleted, "turn 2")
}

func TestStopKeepsTheContextAndResetDropsIt(t *testing.T) {
	for _, c := range []struct {
		text        string
		action      command.Action
		here, there string
	}{
		{text: "/stop", here: "turn 2", there: "turn 2"},
		{text: " @a /RESET\r\n", here: "turn 1", there: "turn 2"},
		{action: command.Shutdown, here: "turn 2", there: "turn 2"},
		{action: command.Reset, here: "turn 1", there: "turn 1"},
	} {
		t.Run(c.text+string(c.action), func(t *testing.T) {
			r := newRig(t)
			r.hire("a", "scripted", "")
			r.want(r.deliver(r.delivery("a", "other", "hello")), api.TurnCompleted, anyText)
			running, waiting := r.busy("a", "direct", ""), r.send("a", "no")
			before := r.lastPrompt().PID
			if c.text != "" {
				if s := r.want(r.send("a", c.text), api.TurnCompleted, anyText); s.started != 1 || len(s.replies) != 1 {
					t.Errorf("the instruction's own turn is %+v", s)
				}
			} else {
				r.halt("a", c.action, "")
			}
			r.want(r.send("a", "[[history]]"), api.TurnCompleted, c.here)
			if last := r.lastPrompt(); last.PID == before || strings.Contains(last.Text, "could not be resumed") {
				t.Errorf("afterwards: %+v", last)
			}
			r.want(running, api.TurnInterrupted, "")
			r.want(waiting, api.TurnInterrupted, "")
			r.want(r.deliver(r.delivery("a", "other", "[[history]]")), api.TurnCompleted, c.there)
		})
	}
}

func TestOnlyAPersonsWholeMessageIsAnInstruction(t *testing.T) {
	for _, message := range []api.Message{
		{Text: "/stop the server"}, {Text: "please /reset"}, {Text: "/stop /reset"}, {Text: "@a"}, {Text: "/compact"},
		{Text: "/reset", Author: api.Member{Kind: api.MemberAgent}},
	} {
		if action := instruction(command.Delivery{Message: message}); action != "" {
			t.Errorf("%+v is taken for %s", message, action)
		}
	}
}

func TestWorkForAnUnknownAgentEndsItsTurn(t *testing.T) {
	r := newRig(t)
	r.want(r.send("nobody", "hello"), api.TurnFailed, string(endpoint.CodeNotFound))
}

func TestAttachmentsStayOutOfTheFolder(t *testing.T) {
	r := newRig(t)
	r.hire("a", "scripted", "")
	d := r.delivery("a", "direct", "look")
	d.Message.Attachments = []api.Attachment{{ID: "../1", Name: "../../x\n.png"}, {ID: "2", Name: ".."}, {ID: "3"}, {ID: "4", Name: "схема.pdf"}}
	s := r.want(r.deliver(d), api.TurnCompleted, "echo: look")
	var got []string
	for line := range strings.Lines(r.lastPrompt().Text) {
		if path, ok := strings.CutPrefix(strings.TrimSpace(line), "- "+r.attachments("a")); ok {
			got = append(got, contents(r.attachments("a")+path))
		}
	}
	if left, _ := os.ReadDir(r.app); fmt.Sprint(got) != "[../1 2 3 4]" || len(left)+s.Changed > 0 {
		t.Errorf("the agent was given %q, and the folder holds %v", got, left)
	}
	d = r.delivery("a", "direct", "look again")
	d.Message.Attachments = []api.Attachment{{ID: "gone", Name: "x"}}
	if s := r.want(r.deliver(d), api.TurnFailed, string(endpoint.CodeAttachmentFailed)); s.started > 0 || !strings.Contains(s.Detail, "withdrawn") {
		t.Errorf("%+v", s)
	}
	r.want(r.send("a", "/reset"), api.TurnCompleted, anyText)
	if left, _ := os.ReadDir(r.attachments("a")); len(left) > 0 {
		t.Errorf("a reset left %v", left)
	}
}

func (r *rig) attachments(name string) string {
	return filepath.Join(r.stateDir(r.known[name].ID), "attachments")
}
