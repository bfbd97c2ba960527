package localapi

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/profile"
)

// Values sets variables or headers by name. Null removes one, and those that are not
// named stay.
type Values map[string]*string

// SettingsChange sets the fields that are present.
type SettingsChange struct {
	KeepRunning      *bool   `json:"keep_running,omitempty"`
	MaxProcesses     *uint16 `json:"max_processes,omitempty" minimum:"1" maximum:"1000"`
	MaxTrajectoryMiB *uint32 `json:"max_trajectory_mib,omitempty" minimum:"1" maximum:"1048576"`
	ImportShellEnv   *bool   `json:"import_shell_env,omitempty"`
	Env              Values  `json:"env,omitempty" doc:"Null removes a variable. Those that are not named stay."`
}

// ProcessChange sets the fields that are present.
type ProcessChange struct {
	Command *[]string `json:"command,omitempty" doc:"The program and all its arguments. Empty removes it."`
	Env     Values    `json:"env,omitempty" doc:"Null removes a variable. Those that are not named stay."`
}

// RuntimeChange sets the fields that are present.
type RuntimeChange struct {
	ProcessChange
	Model *string `json:"model,omitempty" maxLength:"255"`
}

// ProviderChange sets the fields that are present. A new provider needs api and url.
type ProviderChange struct {
	API    *string `json:"api,omitempty" enum:"anthropic,openai-responses,openai-chat"`
	URL    *string `json:"url,omitempty" doc:"One with another origin needs key or key_env too, if there was one."`
	Key    *string `json:"key,omitempty" doc:"Empty removes it."`
	KeyEnv *string `json:"key_env,omitempty" doc:"Empty removes it. A provider has this or a key."`
}

// MCPServerChange sets the fields that are present. A server has a url or a command.
type MCPServerChange struct {
	URL     *string `json:"url,omitempty" doc:"Empty removes it. One with another origin needs each header given again or removed."`
	Headers Values  `json:"headers,omitempty" doc:"Null removes a header. Those that are not named stay."`
	ProcessChange
	Disabled *bool `json:"disabled,omitempty"`
}

// NameParams name an entry of the profile, in any letter case.
type NameParams struct {
	Name string `path:"name"`
}

type entryParams[Change any] struct {
	NameParams
	Body Change
}

func changeGeneral(p *profile.Profile, in *struct{ Body SettingsChange }) (profile.Change, error) {
	desktop, env := p.Desktop, p.ShellEnv
	set(&desktop.KeepRunning, in.Body.KeepRunning)
	env.Set = merged(env.Set, in.Body.Env, sameVariable)
	if imported := in.Body.ImportShellEnv; imported != nil {
		env.Skip = !*imported
	}
	return profile.Change{Desktop: &desktop, ShellEnv: &env, MaxProcesses: in.Body.MaxProcesses, MaxTrajectoryMiB: in.Body.MaxTrajectoryMiB}, nil
}

func changeRuntime(p *profile.Profile, in *entryParams[RuntimeChange]) (profile.Change, error) {
	r, _ := findRuntime(p, in.Name)
	r.Name, r.Env = cmp.Or(r.Name, in.Name), merged(r.Env, in.Body.Env, sameVariable)
	set(&r.Command, in.Body.Command)
	setText(&r.Model, in.Body.Model)
	return profile.Change{SetRuntime: &r}, nil
}

func changeProvider(p *profile.Profile, in *entryParams[ProviderChange]) (profile.Change, error) {
	old, _ := findProvider(p, in.Name)
	provider, to := old, in.Body
	provider.Name = cmp.Or(old.Name, in.Name)
	setText(&provider.API, to.API)
	setText(&provider.URL, to.URL)
	setText(&provider.Key, to.Key)
	setText(&provider.KeyEnv, to.KeyEnv)
	if old.Key != "" && to.Key == nil || old.KeyEnv != "" && to.KeyEnv == nil {
		return profile.Change{SetProvider: &provider}, checkStays("its key", old.URL, provider.URL)
	}
	return profile.Change{SetProvider: &provider}, nil
}

func changeMCPServer(p *profile.Profile, in *entryParams[MCPServerChange]) (profile.Change, error) {
	old, _ := findMCPServer(p, in.Name)
	server, to := old, in.Body
	server.Name, server.Env, server.Headers = cmp.Or(old.Name, in.Name), merged(old.Env, to.Env, sameVariable), merged(old.Headers, to.Headers, strings.EqualFold)
	setText(&server.URL, to.URL)
	set(&server.Command, to.Command)
	set(&server.Disabled, to.Disabled)
	if kept := unnamed(old.Headers, to.Headers, strings.EqualFold); len(kept) > 0 {
		return profile.Change{SetMCPServer: &server}, checkStays("the header "+names(kept)[0], old.URL, server.URL)
	}
	return profile.Change{SetMCPServer: &server}, nil
}

// checkStays keeps a saved secret from following a URL to a host that it was not given
// for.
func checkStays(secret, from, to string) error {
	if next := origin(to); next != "" && !strings.EqualFold(next, origin(from)) {
		return badRequest(fmt.Sprintf("The new URL is not at %s, for which %s was saved. Give that again with the URL, or remove it.", origin(from), secret))
	}
	return nil
}

func removeRuntime(p *profile.Profile, in *NameParams) (profile.Change, error) {
	_, err := findRuntime(p, in.Name)
	return profile.Change{RemoveRuntime: in.Name}, err
}

func removeProvider(p *profile.Profile, in *NameParams) (profile.Change, error) {
	_, err := findProvider(p, in.Name)
	return profile.Change{RemoveProvider: in.Name}, err
}

func removeMCPServer(p *profile.Profile, in *NameParams) (profile.Change, error) {
	_, err := findMCPServer(p, in.Name)
	return profile.Change{RemoveMCPServer: in.Name}, err
}

func findRuntime(p *profile.Profile, name string) (agent.RuntimeSettings, error) {
	return find(p.Runtimes, "runtime", name, func(r agent.RuntimeSettings) string { return r.Name })
}

func findProvider(p *profile.Profile, name string) (agent.Provider, error) {
	return find(p.Providers, "provider", name, func(p agent.Provider) string { return p.Name })
}

func findMCPServer(p *profile.Profile, name string) (profile.MCPServer, error) {
	return find(p.MCPServers, "MCP server", name, func(m profile.MCPServer) string { return m.Name })
}

func find[Entry any](entries []Entry, kind, name string, nameOf func(Entry) string) (entry Entry, err error) {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return strings.EqualFold(nameOf(e), name) }); i >= 0 {
		return entries[i], nil
	}
	return entry, notFound(fmt.Sprintf("The profile has no %s named %.80q.", kind, name))
}

func set[T any](field, to *T) {
	if to != nil {
		*field = *to
	}
}

// setText drops the spaces that come with pasting.
func setText(field, to *string) {
	if to != nil {
		*field = strings.TrimSpace(*to)
	}
}

func sameVariable(a, b string) bool { return a == b }

// unnamed returns a copy of old without what the change names.
func unnamed(old map[string]string, change Values, same func(a, b string) bool) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, old)
	for name := range change {
		maps.DeleteFunc(kept, func(other, _ string) bool { return same(name, other) })
	}
	return kept
}

func merged(old map[string]string, change Values, same func(a, b string) bool) map[string]string {
	next := unnamed(old, change, same)
	for name, value := range change {
		if value != nil {
			next[name] = *value
		}
	}
	if len(next) == 0 {
		return nil
	}
	return next
}
