package daemon

import (
	"log/slog"
	"slices"

	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/acp"
	"github.com/agentteam/agentteam/daemon/agent/claude"
	"github.com/agentteam/agentteam/daemon/agent/codex"
	"github.com/agentteam/agentteam/daemon/agent/opencode"
	"github.com/agentteam/agentteam/daemon/agent/pi"
	"github.com/agentteam/agentteam/daemon/channel"
	"github.com/agentteam/agentteam/daemon/control"
	"github.com/agentteam/agentteam/daemon/dispatcher"
	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/journal"
	"github.com/agentteam/agentteam/daemon/localapi"
	"github.com/agentteam/agentteam/daemon/memory"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/daemon/recovery"
	"github.com/agentteam/agentteam/daemon/tools"
)

// drivers are the runtimes that a machine knows without its profile.
func drivers() []agent.Driver {
	return []agent.Driver{claude.Driver{}, codex.Driver{}, opencode.Driver{}, acp.Kimi{}, pi.Driver{}, opencode.Builtin{}}
}

// agents joins the runtimes to the dispatcher, and that to the channels.
type agents struct {
	points     *recovery.Keeper
	memory     *memory.Keeper
	profile    *profile.Manager
	runtimes   *agent.Runtimes
	bridge     *tools.Bridge
	dispatcher *dispatcher.Dispatcher
}

func (a *agents) open(config Config, url string) (err error) {
	settings := func() agent.Settings { return a.profile.Current().Settings }
	a.bridge = tools.NewBridge(tools.Config{
		URL: url + control.ToolsPrefix, Version: config.Version, Logger: config.Logger,
		Exposed: func(tool string) bool { return a.profile.Current().Exposes(tool) },
	})
	a.runtimes = agent.NewRuntimes(agent.Config{Home: config.Home, Drivers: drivers(), ACP: acp.New, Settings: settings, Log: config.Logger})
	a.dispatcher, err = dispatcher.Open(dispatcher.Config{
		Home: config.Home, Settings: settings, Points: dispatcher.PointsIn(a.points), Processes: int(a.profile.Current().MaxProcesses), Logger: config.Logger,
		Bridge: a.bridge, Tools: a.tools, Equip: a.memory.Equip, Notices: a.memory.Notices, MCP: a.mcpServers,
		SkillDirs:       func() []string { return a.profile.Current().SkillDirs() },
		TrajectoryLimit: func() int64 { return int64(a.profile.Current().TrajectoryMiB()) << 20 },
		Runtimes:        a.runtimes,
	})
	return err
}

// tools are those that an agent has been given.
func (a *agents) tools(server string, agent command.Agent) []tools.Tool {
	return slices.Concat(tools.Standard(), a.memory.Tools(server, agent.ID))
}

func (a *agents) mcpServers() (servers []agent.MCPServer) {
	for _, s := range a.profile.Current().MCPServers {
		if !s.Disabled {
			servers = append(servers, agent.MCPServer{Name: s.Name, URL: s.URL, Headers: s.Headers, Command: s.Argv(), Env: s.Env})
		}
	}
	return servers
}

// machine is what the desktop app is told of this computer.
func (a *agents) machine() *localapi.Machine {
	return &localapi.Machine{Profile: a.profile, Detect: a.runtimes.Detect, Book: func(server profile.Server) *journal.Book {
		return a.dispatcher.Book(channel.LastingName(server))
	}}
}

func (a *agents) team(server string, outlet *channel.Outlet, folders *folder.Set, logger *slog.Logger) (channel.Agents, channel.Outbox) {
	team := a.dispatcher.Team(server, outlet, folders, logger)
	return team, team.Outbox()
}
