package daemon

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp/acptest"
	"github.com/agentteam/agentteam/daemon/internal/testserver"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// office is a server that says only what a test tells it to about one agent.
type office struct {
	*testserver.Server
	t       *testing.T
	entry   profile.Server
	agent   command.Agent
	acks    chan command.Work
	records chan command.Record
	live    chan api.Output
	outbox  atomic.Value
}

func newOffice(t *testing.T, name string, agents bool) *office {
	o := &office{Server: testserver.New(t), t: t, acks: make(chan command.Work, 1000), records: make(chan command.Record, 1000), live: make(chan api.Output, 1000)}
	command.Ack.Handle(o.Sessions, func(_ *session.Link, work command.Work) { o.acks <- work })
	command.Report.Handle(o.Sessions, func(_ *session.Link, record command.Record) { o.records <- record })
	command.Live.Handle(o.Sessions, func(_ *session.Link, output api.Output) { o.live <- output })
	command.Holds.Handle(o.Sessions, func(_ *session.Link, s command.Standing) { o.outbox.Store(s.Stored.Outbox) })
	o.entry = o.Entry(o.Listen(true))
	o.entry.Name, o.entry.Agents = name, agents
	o.agent = command.Agent{ID: "id", Name: "a", Workspace: "w", Runtime: "scripted", Token: "token of " + name}
	return o
}

// runFor starts a daemon in home, whose scripted runtime keeps its record there too.
func runFor(t *testing.T, home string, offices ...*office) *Daemon {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+filepath.Join(home, "none"))
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	saved := &profile.Profile{Settings: agent.Settings{Runtimes: []agent.RuntimeSettings{{Name: "scripted", Command: acptest.Command(home)}}}}
	for _, o := range offices {
		saved.Servers = append(saved.Servers, o.entry)
	}
	d, err := Start(t.Context(), Config{Home: home, Profile: saved, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	(&desk{Daemon: d, t: t}).await()
	return d
}

func ask[In, Out any](o *office, e remote.Endpoint[In, Out], in In) (Out, error) {
	reply, err := elastic.Call(o.t.Context(), o.Invoker, testserver.Machine, e, in, elastic.Options{})
	return reply.Output, err
}

func tell[T any](o *office, c session.Command[T], v T) {
	must(o.t, c.Send(o.Sessions.Link(testserver.Machine), v))
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(time.Minute):
		t.Fatalf("no %T came", *new(T))
		return *new(T)
	}
}

func (o *office) hire() {
	out, err := ask(o, endpoint.AgentCreate, endpoint.AgentCreateInput{Agent: o.agent, Conversation: "direct"})
	must(o.t, err)
	o.agent.Folder = out.Folder
	o.greet()
}

func (o *office) greet() {
	tell(o, command.Start, o.agent)
	tell(o, command.Roster, command.AgentIDs{IDs: []string{o.agent.ID}})
}

func (o *office) deliver(seq int64, text string, attachments ...api.Attachment) {
	work := command.Work{Agent: o.agent.ID, Seq: seq}
	tell(o, command.Deliver, command.Delivery{Work: work, Turn: fmt.Sprint(seq), Conversation: api.Ref{ID: "direct"}, Message: api.Message{Text: text, Attachments: attachments}})
	if ack := receive(o.t, o.acks); ack != work {
		o.t.Fatalf("the ack of %v is %v", work, ack)
	}
}

// outcome stores records up to a turn's end, and returns its replies or its code.
func (o *office) outcome() (text string) {
	for {
		record := receive(o.t, o.records)
		if tell(o, command.Stored, record.Position); record.Reply != nil {
			text += record.Reply.Text
		} else if record.Ended != nil {
			return text + record.Ended.Code
		}
	}
}

func TestTwoServersHaveAgentsOfOneIDAndShareNothing(t *testing.T) {
	work, play := newOffice(t, "work", true), newOffice(t, "play", true)
	d := runFor(t, t.TempDir(), work, play)
	defer func() { must(t, d.Close()) }()
	for _, o := range []*office{work, play} {
		o.hire()
		o.deliver(1, "[[history]][[say , "+o.entry.Name+"]]")
		if got := o.outcome(); got != "turn 1, "+o.entry.Name {
			t.Errorf("%s got %q", o.entry.Name, got)
		}
		page, err := ask(o, endpoint.RuntimeTrajectoryHistory, endpoint.TrajectoryInput{Agent: "id"})
		must(t, err)
		for _, stored := range page.Events {
			if live := receive(t, o.live); live.Cursor != stored.Cursor || live.Event.Text != stored.Event.Text {
				t.Errorf("stored %+v, live %+v", stored, live)
			}
		}
		whole, err := elastic.Call(t.Context(), o.Invoker, testserver.Machine, endpoint.RuntimeTrajectoryEvent, endpoint.TrajectoryEventInput{Agent: "id", Cursor: 2}, elastic.Options{})
		must(t, err)
		if text, _ := io.ReadAll(whole.Body); whole.Body.Close() != nil || !strings.Contains(string(text), o.entry.Name) {
			t.Errorf("the second event is %s", text)
		}
		if used, err := ask(o, endpoint.RuntimeUsage, endpoint.UsageInput{}); len(used.Usage) != 1 || used.Usage[0].Output != 3 {
			t.Errorf("the usage is %+v, %v", used, err)
		}
		if scan, err := ask(o, endpoint.MachineWorkspaceScan, endpoint.FoldersInput{}); len(scan.Folders) != 1 || !scan.Folders[0].Own || !slices.Equal(scan.Folders[0].Agents, []string{"a"}) {
			t.Errorf("the scan is %+v, %v", scan, err)
		}
		if _, err := ask(o, endpoint.MachineWorkspaceDelete, endpoint.FolderInput{Folder: "@a"}); remote.CodeOf(err) != endpoint.CodeFolderInUse {
			t.Errorf("deleting the agent's folder: %v", err)
		}
	}
}

func TestRequestAndResultOutliveTheLink(t *testing.T) {
	o := newOffice(t, "work", true)
	d := runFor(t, t.TempDir(), o)
	defer func() { must(t, d.Close()) }()
	o.hire()
	o.deliver(1, "[[run make]]")
	started, asked := receive(t, o.records), receive(t, o.records)
	old := o.Sessions.Link(testserver.Machine)
	o.Sessions.Disconnect(testserver.Machine, &quictransport.Refusal{Code: session.CodeStopping})
	for link := old; link == old || link == nil; link = o.Sessions.Link(testserver.Machine) {
		time.Sleep(5 * time.Millisecond)
	}
	o.greet()
	if first, second := receive(t, o.records), receive(t, o.records); first.Position != started.Position || second.Asked.Request.ID != asked.Asked.Request.ID {
		t.Fatalf("the new link brought %+v and %+v", first, second)
	}
	o.deliver(1, "[[run make]]")
	tell(o, command.Decide, command.Answer{Work: command.Work{Agent: "id", Seq: 2}, Turn: "1", Request: asked.Asked.Request.ID, Decision: api.Decision{Verdict: api.AllowOnce}})
	receive(t, o.acks)
	o.deliver(3, "[[history]]")
	if first, second := o.outcome(), o.outcome(); first != "ran make" || second != "turn 2" {
		t.Errorf("got %q and %q", first, second)
	}
}

func TestAgentsStateOutlivesANewKeyNameAndAddress(t *testing.T) {
	o, home := newOffice(t, "work", true), t.TempDir()
	var outboxes []any
	for seq := range int64(2) {
		d := runFor(t, home, o)
		if seq == 0 {
			o.hire()
		}
		o.greet()
		o.deliver(seq+1, "[[history]]")
		outboxes = append(outboxes, o.outbox.Swap(""))
		if got := o.outcome(); got != fmt.Sprint("turn ", seq+1) {
			t.Errorf("run %d got %q", seq, got)
		}
		must(t, d.Close())
		o.entry.Name, o.entry.URL, o.entry.Key = "renamed", o.Listen(true), o.NewKey()
	}
	if outboxes[0] == nil || outboxes[0] != outboxes[1] {
		t.Errorf("the outboxes were %v", outboxes)
	}
}

func TestReportsKeepToTheirWindow(t *testing.T) {
	o := newOffice(t, "work", true)
	d := runFor(t, t.TempDir(), o)
	defer func() { must(t, d.Close()) }()
	tell(o, command.Roster, command.AgentIDs{})
	const extra = 20
	for seq := range int64(command.ReportWindow + extra) {
		o.deliver(seq+1, "to an agent that is not there")
	}
	var last command.Record
	for seq := int64(1); seq <= command.ReportWindow+extra; seq++ {
		if last = receive(t, o.records); last.Seq != seq {
			t.Fatalf("record %d came as number %d", last.Seq, seq)
		}
		if seq == command.ReportWindow {
			if len(o.records) > 0 {
				t.Fatal("the daemon sent past the window")
			}
			tell(o, command.Stored, last.Position)
		}
	}
}

func TestAttachmentComesWithTheAgentsTokenWhichIsNeverStored(t *testing.T) {
	o, home := newOffice(t, "work", true), t.TempDir()
	var tries atomic.Int32
	o.Routes.HandleFunc("GET "+api.Prefix+"/workspaces/w/attachments/file", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer token of work" {
			w.Header().Set(api.SizeHeader, "5")
			_, _ = io.WriteString(w, "whole"[:min(5, 3*tries.Add(1))])
		}
	})
	d := runFor(t, home, o)
	defer func() { must(t, d.Close()) }()
	o.hire()
	o.deliver(1, "look", api.Attachment{ID: "file", Name: "notes.txt", Size: 5})
	if got := o.outcome(); got != "echo: look" {
		t.Fatalf("got %q", got)
	}
	must(t, filepath.WalkDir(home, func(path string, _ os.DirEntry, _ error) error {
		text, _ := os.ReadFile(path)
		if strings.Contains(string(text), "token of work") || filepath.Base(path) == "notes.txt" && string(text) != "whole" {
			t.Errorf("%s holds %.100q", path, text)
		}
		return nil
	}))
	if text := acptest.Prompts(t, home)[0].Text; !strings.Contains(text, "notes.txt") || tries.Load() != 2 {
		t.Errorf("after %d tries the prompt is %q", tries.Load(), text)
	}
}

func TestNoAgentsRefusesAllOfIt(t *testing.T) {
	o, home := newOffice(t, "work", false), t.TempDir()
	d := runFor(t, home, o)
	defer func() { must(t, d.Close()) }()
	_, create := ask(o, endpoint.AgentCreate, endpoint.AgentCreateInput{Agent: o.agent})
	_, runtimes := ask(o, endpoint.MachineRuntimes, struct{}{})
	_, usage := ask(o, endpoint.RuntimeUsage, endpoint.UsageInput{})
	_, history := ask(o, endpoint.RuntimeTrajectoryHistory, endpoint.TrajectoryInput{})
	_, event := ask(o, endpoint.RuntimeTrajectoryEvent, endpoint.TrajectoryEventInput{})
	for i, err := range []error{create, runtimes, usage, history, event} {
		if remote.CodeOf(err) != endpoint.CodeAgentsDisabled {
			t.Errorf("request %d: %v", i, err)
		}
	}
	o.greet()
	o.deliver(1, "hello")
	if got := o.outcome(); got != string(endpoint.CodeAgentsDisabled) || acptest.Prompts(t, home) != nil {
		t.Errorf("a message gave %q", got)
	}
}
