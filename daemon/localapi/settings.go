package localapi

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"github.com/agentteam/agentteam/daemon/dispatcher"
)

// Settings are the machine's part of the profile. They hold no key, no value of a
// variable or a header, no argument of a command, and of a URL only the origin.
type Settings struct {
	KeepRunning      bool              `json:"keep_running" doc:"The daemon stays when the application quits."`
	MaxProcesses     uint16            `json:"max_processes" doc:"The most runtimes at once, from the daemon's next start on."`
	MaxTrajectoryMiB uint32            `json:"max_trajectory_mib" doc:"How much of each agent's trajectory is kept."`
	ImportShellEnv   bool              `json:"import_shell_env" doc:"Runtimes get the variables of the login shell."`
	Env              []string          `json:"env" nullable:"false" doc:"The names of the variables that are set for every runtime."`
	Runtimes         []RuntimeSettings `json:"runtimes" nullable:"false" doc:"Those that are configured."`
	Providers        []Provider        `json:"providers" nullable:"false"`
	MCPServers       []MCPServer       `json:"mcp_servers" nullable:"false"`
	Problem          string            `json:"problem,omitempty" doc:"Why the profile's file is not in effect. Nothing can be changed until it is put right."`
}

// Process is how a program is started.
type Process struct {
	Program   string   `json:"program,omitempty"`
	Arguments int      `json:"arguments" doc:"How many it is given."`
	Env       []string `json:"env" nullable:"false" doc:"The names of its variables."`
}

// RuntimeSettings adjust a runtime, or add an ACP agent.
type RuntimeSettings struct {
	Name string `json:"name"`
	Process
	Model string `json:"model,omitempty" doc:"For agents that name none."`
}

// Provider serves models in place of a runtime's own account.
type Provider struct {
	Name   string `json:"name"`
	API    string `json:"api" enum:"anthropic,openai-responses,openai-chat"`
	Origin string `json:"origin" doc:"The scheme, host and port of its URL."`
	HasKey bool   `json:"has_key"`
	KeyEnv string `json:"key_env,omitempty" doc:"The variable that holds its key."`
}

// MCPServer is an external one, which has either an origin or a program.
type MCPServer struct {
	Name    string   `json:"name"`
	Origin  string   `json:"origin,omitempty" doc:"The scheme, host and port of its URL."`
	Headers []string `json:"headers" nullable:"false" doc:"The names of its headers."`
	Process
	Disabled bool `json:"disabled"`
}

func (m *Machine) settings() Settings {
	p := m.Profile.Current()
	s := Settings{
		KeepRunning: p.Desktop.KeepRunning, MaxProcesses: cmp.Or(p.MaxProcesses, dispatcher.DefaultProcesses), MaxTrajectoryMiB: p.TrajectoryMiB(),
		ImportShellEnv: !p.ShellEnv.Skip, Env: names(p.ShellEnv.Set),
		Runtimes: []RuntimeSettings{}, Providers: []Provider{}, MCPServers: []MCPServer{},
	}
	for _, r := range p.Runtimes {
		s.Runtimes = append(s.Runtimes, RuntimeSettings{r.Name, processOf(r.Command, r.Env), r.Model})
	}
	for _, provider := range p.Providers {
		s.Providers = append(s.Providers, Provider{provider.Name, provider.API, origin(provider.URL), provider.Key != "", provider.KeyEnv})
	}
	for _, server := range p.MCPServers {
		s.MCPServers = append(s.MCPServers, MCPServer{server.Name, origin(server.URL), names(server.Headers), processOf(server.Command, server.Env), server.Disabled})
	}
	if err := m.Profile.Problem(); err != nil {
		s.Problem = err.Error()
	}
	return s
}

func processOf(command []string, env map[string]string) Process {
	p := Process{Env: names(env)}
	if len(command) > 0 {
		p.Program, p.Arguments = command[0], len(command)-1
	}
	return p
}

func names(values map[string]string) []string {
	return append([]string{}, slices.Sorted(maps.Keys(values))...)
}

// origin leaves out even the path, where some services put their token.
func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}
