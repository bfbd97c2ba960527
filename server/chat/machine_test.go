package chat_test

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic/desktop"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
	"github.com/agentteam/agentteam/session/remote"
)

// machine is on the real transport, but does nothing by itself: a test takes its
// commands and decides what it acknowledges and reports, also what no daemon would.
type machine struct {
	r          *rig
	name, key  string
	owner      *client.Client
	link       *session.Client
	stop       func()
	work       chan any
	stored     chan command.Position
	trajectory chan endpoint.TrajectoryInput
	reported   int64

	mu       sync.Mutex
	settings map[string]command.Agent // by name
	roster   []string
	rosters  int // how many have come
}

func (r *rig) laptop() *machine { return r.machine("laptop", r.admin, r.Client) }

func (r *rig) machine(name string, owner store.User, calls *client.Client) *machine {
	m := &machine{r: r, name: name, owner: calls, key: must(r.auth.IssueKey(r.ctx, owner, api.DefaultWorkspace, name))}
	m.connect()
	r.t.Cleanup(func() { m.stop() })
	return m
}

func (m *machine) connect() {
	m.work, m.stored, m.trajectory = make(chan any, 1000), make(chan command.Position, 1000), make(chan endpoint.TrajectoryInput, 1)
	m.settings = map[string]command.Agent{}
	dialer := must(quictransport.NewDialer(quictransport.DialerConfig{URL: m.r.web.URL, Carrier: quictransport.WebSocket}))
	m.link = session.NewClient(session.ClientConfig{Dialer: dialer, Key: m.key, Executor: m.executor(), Logger: silent})
	desktop.Attach(m.link)
	greeted := make(chan struct{})
	greet := sync.OnceFunc(func() { close(greeted) })
	command.Start.Handle(m.link, func(_ *session.Generation, agent command.Agent) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.settings[agent.Name] = agent
	})
	command.Roster.Handle(m.link, func(_ *session.Generation, roster command.AgentIDs) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.roster = roster.IDs
		m.rosters++
		greet()
	})
	command.Deliver.Handle(m.link, func(_ *session.Generation, work command.Delivery) { m.work <- work })
	command.Stop.Handle(m.link, func(_ *session.Generation, work command.Halt) { m.work <- work })
	command.Decide.Handle(m.link, func(_ *session.Generation, work command.Answer) { m.work <- work })
	command.Stored.Handle(m.link, func(_ *session.Generation, position command.Position) { m.stored <- position })
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { m.link.Run(ctx) })
	m.stop = func() { cancel(); running.Wait() }
	next(m.r.t, greeted)
}

func (m *machine) executor() *remote.Executor {
	executor := remote.NewExecutor(remote.ExecutorConfig{Logger: silent})
	answer(executor, endpoint.AgentCreate, func(in endpoint.AgentCreateInput) (endpoint.AgentCreateOutput, error) {
		if in.Agent.Runtime != "claude" {
			return endpoint.AgentCreateOutput{}, remote.Errorf(api.CodeRuntimeMissing, "Install it.")
		}
		if in.Worktree {
			return endpoint.AgentCreateOutput{Folder: in.Agent.Name, Branch: "agent/" + in.Agent.Name, Base: in.Resume}, nil
		}
		return endpoint.AgentCreateOutput{Folder: cmp.Or(in.Agent.Folder, in.Agent.Name)}, nil
	})
	answer(executor, endpoint.AgentRemove, func(endpoint.AgentRemoveInput) (endpoint.AgentRemoveOutput, error) {
		return endpoint.AgentRemoveOutput{Kept: "Its branch."}, nil
	})
	answer(executor, endpoint.MachineRuntimes, func(struct{}) (endpoint.RuntimesOutput, error) {
		return endpoint.RuntimesOutput{Runtimes: []api.Runtime{{Name: "claude"}}}, nil
	})
	answer(executor, endpoint.RuntimeUsage, func(in endpoint.UsageInput) (endpoint.UsageOutput, error) {
		return endpoint.UsageOutput{Usage: []api.DailyUsage{{Agent: in.Agent, Day: in.Since}}}, nil
	})
	answer(executor, endpoint.RuntimeTrajectoryHistory, func(in endpoint.TrajectoryInput) (api.Trajectory, error) {
		m.trajectory <- in
		return api.Trajectory{Older: true}, nil
	})
	remote.Handle(executor, endpoint.RuntimeTrajectoryEvent, func(context.Context, endpoint.TrajectoryEventInput, io.Reader) (remote.Answer[struct{}], error) {
		const event = `{"cursor":7}`
		return remote.Answer[struct{}]{Body: io.NopCloser(strings.NewReader(event)), Size: int64(len(event))}, nil
	})
	return executor
}

func answer[In, Out any](executor *remote.Executor, to remote.Endpoint[In, Out], handle func(In) (Out, error)) {
	remote.Handle(executor, to, func(_ context.Context, in In, _ io.Reader) (remote.Answer[Out], error) {
		out, err := handle(in)
		return remote.Answer[Out]{Output: out}, err
	})
}

// disconnect returns once the server has noticed.
func (m *machine) disconnect() {
	m.stop()
	eventually(m.r.t, "the machine is offline", func() bool {
		return !slices.ContainsFunc(must(m.owner.Machines(m.r.ctx)), func(listed api.Machine) bool { return listed.Name == m.name && listed.Online })
	})
}

func (m *machine) agent(name string) api.Agent {
	return must(m.owner.CreateAgent(m.r.ctx, api.NewAgent{Name: name, Machine: m.name, Runtime: "claude"}))
}

func (m *machine) told(name string) (agent command.Agent) {
	eventually(m.r.t, "the machine knows "+name, func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		agent = m.settings[name]
		return agent.ID != ""
	})
	return agent
}

func (m *machine) awaitRoster(ids ...string) {
	m.r.t.Helper()
	eventually(m.r.t, "the roster is right", func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return slices.Equal(m.roster, ids)
	})
}

// expect returns the next command, which must be a T.
func expect[T any](m *machine) T {
	m.r.t.Helper()
	got := next(m.r.t, m.work)
	work, ok := got.(T)
	if !ok {
		m.r.t.Fatalf("the machine got %+v, want a %T", got, work)
	}
	return work
}

// take acknowledges the next delivery.
func (m *machine) take() command.Delivery {
	m.r.t.Helper()
	delivery := expect[command.Delivery](m)
	check(command.Ack.Send(m.link, delivery.Work))
	return delivery
}

// report numbers records of a turn, and waits until they are stored.
func (m *machine) report(turn string, records ...command.Record) {
	m.r.t.Helper()
	for _, record := range records {
		m.reported++
		record.Turn, record.Position = turn, command.Position{Outbox: "first", Seq: m.reported}
		check(command.Report.Send(m.link, record))
	}
	for covered := int64(0); covered < m.reported; {
		covered = next(m.r.t, m.stored).Seq
	}
}

var started = command.Record{Started: &command.Started{Before: "before"}}

func reply(text string) command.Record { return command.Record{Reply: &command.Reply{Text: text}} }

func ended(status api.TurnStatus) command.Record {
	return command.Record{Ended: &command.Ended{Status: status}}
}

func asks(request api.AgentRequest) command.Record {
	return command.Record{Asked: &command.Asked{Request: request}}
}
