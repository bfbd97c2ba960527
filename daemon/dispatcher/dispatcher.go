// Package dispatcher stands between a daemon's channels and its runtimes. It
// decides which process gets a message, when, and what is kept of the result. It
// knows neither a link nor a runtime's protocol.
//
// A [Dispatcher] has what the whole machine shares, and gives each server a [Team]
// for its agents. Each conversation of an agent has an inbox in the journal, and
// while it has work or a process, one goroutine that empties the inbox in order.
//
// A message is in its inbox before it is acknowledged, and is marked as started
// before a runtime sees it. So it starts one turn at most, and whatever happens to
// the daemon, that turn's end reaches the outbox exactly once.
package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/daemon/tools"
	"github.com/agentteam/agentteam/daemon/workdir"
	"github.com/agentteam/agentteam/session/remote"
)

// DefaultProcesses is the cap on live runtimes, each of which takes hundreds of MiB.
const DefaultProcesses = 8

// Points keeps the recovery points of folders.
type Points interface {
	Save(ctx context.Context, f *folder.Folder, label string) (recovery.Point, error)
	// Changes gives the first [api.MaxTurnFiles] files that differ between two points,
	// and the number of all that do.
	Changes(ctx context.Context, f *folder.Folder, before, after string) ([]api.TurnFile, int, error)
	// Forget drops the points of a directory that is gone.
	Forget(dir string) error
}

// Source is where a team's messages come from.
type Source interface {
	// Show passes an event on to whoever is watching. It never waits.
	Show(api.Output)
	// Download saves an attachment as a file. It waits for a server that is away.
	Download(ctx context.Context, agent string, attachment api.Attachment, path string) error
	// Skill fetches one of an agent's skills, or the zero value if it has it no longer.
	Skill(ctx context.Context, agent, name string) (api.SkillFolder, error)
	// Server calls the HTTP API as an agent, in one of its turns.
	Server(agent, turn string) *client.Client
}

// Config is what [Open] needs. Processes and Idle are optional.
type Config struct {
	Home     string
	Runtimes *agent.Runtimes
	// Settings returns what Runtimes reads from the profile at this moment.
	Settings func() agent.Settings
	Points   Points
	Bridge   *tools.Bridge
	// Tools returns those that an agent of a server has at this moment. It is asked at
	// each turn and each call, with no lock held.
	Tools func(server string, agent command.Agent) []tools.Tool
	// Equip, if set, adds to a launch what comes with the agent's Memories.
	Equip func(server, agent, person string, launch agent.Launch) agent.Launch
	// Notices, if set, returns what is amiss with an agent, for its owner alone.
	Notices func(server, agent string) []string
	// MCP returns the external servers that every agent gets.
	MCP func() []agent.MCPServer
	// SkillDirs, if set, returns the folders of the skills that every agent gets.
	SkillDirs func() []string
	// TrajectoryLimit, if set, returns how many bytes of each agent's are kept.
	TrajectoryLimit func() int64
	// Processes is the cap on live runtimes, over all servers.
	Processes int
	// Idle is how long a process is kept without a turn: by default, ten minutes.
	Idle   time.Duration
	Logger *slog.Logger
}

// Dispatcher is a machine's. It starts nothing itself.
type Dispatcher struct {
	config    Config
	journal   *journal.Journal
	admission *admission
	running   running
	dirs      workdir.Root
	// maxOverlap is less than a model takes to come up with a tool call.
	maxOverlap time.Duration
}

// Open reads nothing and makes nothing on a machine that has never had an agent.
func Open(config Config) (*Dispatcher, error) {
	config.Idle = cmp.Or(config.Idle, 10*time.Minute)
	if config.SkillDirs == nil {
		config.SkillDirs = func() []string { return nil }
	}
	j, err := journal.Open(filepath.Join(config.Home, "agents", "journal.db"), config.Logger)
	if err != nil {
		return nil, err
	}
	if config.TrajectoryLimit != nil {
		j.LimitTrajectories(config.TrajectoryLimit)
	}
	return &Dispatcher{
		config: config, journal: j, dirs: workdir.Root(filepath.Join(config.Home, "folders")),
		admission: newAdmission(cmp.Or(config.Processes, DefaultProcesses)), maxOverlap: 200 * time.Millisecond,
	}, nil
}

// Book is for reading what the server with that lasting name has in the journal.
func (d *Dispatcher) Book(server string) *journal.Book { return d.journal.Of(server) }

// Close comes after that of each team.
func (d *Dispatcher) Close() error { return d.journal.Close() }

var (
	errDisabled    = remote.Errorf(endpoint.CodeAgentsDisabled, `The machine does not let this server run agents. To allow it, set "agents: true" for the server in the machine's profile.`)
	errNoAgent     = remote.Errorf(endpoint.CodeNotFound, "The agent has been removed from its machine. If it is still listed, remove it there too, and create it again.")
	errMoved       = remote.Errorf(endpoint.CodeNotFound, "The agent's folder is now another directory, so its turn in the old one was ended. Send the message again to have it work in the new one.")
	errInterrupted = errors.New("a person interrupted the turn")
	errStopping    = remote.Errorf(endpoint.CodeDaemonStopped, "The machine's daemon stopped in the middle of this turn, which is not run again. See what it changed, then send the message again if you still want it.")
)

// public gives a runtime's or a disk's error the form that may cross a link.
func public(err error) error {
	if failure, ok := errors.AsType[*agent.Failure](err); ok {
		return &remote.Error{Code: remote.Code(failure.Code), Message: failure.Detail}
	}
	return folder.Explain(err)
}
