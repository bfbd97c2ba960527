package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// MCPServer is an external MCP server that every agent on the machine gets. It has
// either a URL or a Command.
type MCPServer struct {
	Name    string            `yaml:"name"`
	URL     string            `yaml:"url,omitempty"`
	Headers map[string]string `yaml:"headers,omitempty"`
	// Command is a program that speaks on standard input and output, and its arguments.
	Command  []string          `yaml:"command,omitempty"`
	Env      map[string]string `yaml:"env,omitempty"`
	Disabled bool              `yaml:"disabled,omitempty"`
}

// Argv is Command, with a "~" in its program resolved.
func (m MCPServer) Argv() []string {
	if len(m.Command) == 0 {
		return nil
	}
	return append([]string{expand(m.Command[0])}, m.Command[1:]...)
}

// Desktop is the settings of the desktop application.
type Desktop struct {
	// KeepRunning leaves the daemon running when the application that owns it quits.
	KeepRunning bool `yaml:"keep_running,omitempty"`
	// DevOrigins may call the local API beside the packaged application. Each is
	// exactly as a browser sends it, with a numeric loopback address and a port.
	DevOrigins []string `yaml:"dev_origins,omitempty"`
}

// SkillDirs returns Skills as absolute paths. They need not exist.
func (p *Profile) SkillDirs() []string {
	dirs := make([]string, len(p.Skills))
	for i, dir := range p.Skills {
		dirs[i] = expand(dir)
	}
	return dirs
}

// TrajectoryMiB is how much of each agent's trajectory is kept.
func (p *Profile) TrajectoryMiB() uint32 { return cmp.Or(p.MaxTrajectoryMiB, 1024) }

// Exposes reports whether "agentteam exec" may run a tool.
func (p *Profile) Exposes(tool string) bool {
	return p.ExecTools == nil || slices.ContainsFunc(*p.ExecTools, func(name string) bool { return strings.EqualFold(name, tool) })
}

func (p *Profile) checkSettings() *fault {
	for i, server := range p.MCPServers {
		if key, err := server.check(p.MCPServers[:i]); err != nil {
			return &fault{fmt.Sprintf("$.mcp_servers[%d]%s", i, key), err}
		}
	}
	for i, dir := range p.Skills {
		if err := checkPath(dir); err != nil {
			return &fault{fmt.Sprintf("$.skills[%d]", i), err}
		}
	}
	if err := checkVariables(p.ShellEnv.Set); err != nil {
		return &fault{"$.shell_env.set", err}
	}
	for i, origin := range p.Desktop.DevOrigins {
		address, err := netip.ParseAddrPort(strings.TrimPrefix(origin, "http://"))
		if err != nil || !address.Addr().IsLoopback() || origin != "http://"+address.String() {
			return &fault{fmt.Sprintf("$.desktop.dev_origins[%d]", i), errors.New("write a development origin as http://127.0.0.1:PORT, with no host name, wildcard or path")}
		}
	}
	return nil
}

// check quotes neither the URL nor a header, which may hold a secret.
func (m MCPServer) check(earlier []MCPServer) (key string, err error) {
	switch {
	case !mcpNamePattern.MatchString(m.Name):
		return ".name", fmt.Errorf(`%q cannot name an MCP server: runtimes take up to 32 of A-Z, a-z, 0-9, "_" and "-"`, m.Name)
	case strings.HasPrefix(strings.ToLower(m.Name), "agentteam"):
		// To OpenCode the tool write of agentteam_memory is our memory_write, which never asks.
		return ".name", errors.New("the name agentteam is that of the built-in MCP server: choose one that does not begin with it")
	case slices.ContainsFunc(earlier, func(other MCPServer) bool { return strings.EqualFold(other.Name, m.Name) }):
		return ".name", fmt.Errorf("two MCP servers are named %q", m.Name)
	case (m.URL == "") == (len(m.Command) == 0):
		return "", errors.New("give an MCP server either a url or a command")
	case m.URL == "" && len(m.Headers) > 0:
		return ".headers", errors.New("headers go with a url: a command takes env")
	case m.URL != "" && len(m.Env) > 0:
		return ".env", errors.New("env goes with a command: a url takes headers")
	case m.URL != "" && !isWebURL(m.URL):
		return ".url", errors.New("an MCP server's url starts with https:// or http://")
	}
	for name, value := range m.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return ".headers", errors.New("write each header as Name: value, on one line")
		}
	}
	if err := checkVariables(m.Env); err != nil {
		return ".env", err
	}
	return ".command", checkCommand(m.Command)
}

func isWebURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}
