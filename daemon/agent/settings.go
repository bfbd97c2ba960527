package agent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
)

// Settings is the part of the machine's profile that concerns runtimes. Commands,
// environments and keys come only from here, never from a server.
type Settings struct {
	Runtimes  []RuntimeSettings `yaml:"runtimes,omitempty"`
	Providers []Provider        `yaml:"providers,omitempty"`
	ShellEnv  ShellEnv          `yaml:"shell_env,omitempty"`
}

// ShellEnv says what runtimes get of the environment of the owner's login shell.
type ShellEnv struct {
	// Skip leaves the shell alone, so that runtimes start from the daemon's environment.
	Skip bool `yaml:"skip,omitempty"`
	// Omit names variables to take out, and Set gives others.
	Omit []string          `yaml:"omit,omitempty"`
	Set  map[string]string `yaml:"set,omitempty"`
}

// RuntimeSettings adjusts the driver of that name, or else adds an ACP agent.
type RuntimeSettings struct {
	Name string `yaml:"name"`
	// Command is the program and its first arguments.
	Command []string          `yaml:"command,omitempty"`
	Env     map[string]string `yaml:"env,omitempty"`
	// Model is for agents that name none.
	Model string `yaml:"model,omitempty"`
}

// The APIs that a [Provider] may speak.
const (
	AnthropicMessages = "anthropic"
	OpenAIResponses   = "openai-responses"
	OpenAIChat        = "openai-chat"
)

// Provider serves models in place of a runtime's own account.
type Provider struct {
	Name string `yaml:"name"`
	API  string `yaml:"api"`
	// URL is the base that the API's own SDK takes: with /v1 for OpenAI's, without
	// for Anthropic's.
	URL string `yaml:"url"`
	// Key is the secret, or KeyEnv names the variable of the owner's shell that holds
	// it. A driver always finds it in Key.
	Key    string `yaml:"key,omitempty"`
	KeyEnv string `yaml:"key_env,omitempty"`
}

func (s Settings) runtime(name string) RuntimeSettings {
	if i := slices.IndexFunc(s.Runtimes, func(r RuntimeSettings) bool { return strings.EqualFold(r.Name, name) }); i >= 0 {
		return s.Runtimes[i]
	}
	return RuntimeSettings{}
}

// provider splits PROVIDER/MODEL. Any other model is left to the runtime, since some
// have slashes in their own names.
func (s Settings) provider(model string, env Env) (*Provider, string, error) {
	name, rest, split := strings.Cut(model, "/")
	i := slices.IndexFunc(s.Providers, func(p Provider) bool { return strings.EqualFold(p.Name, name) })
	if !split || i < 0 {
		return nil, model, nil
	}
	p := s.Providers[i]
	if p.KeyEnv != "" {
		if p.Key = env.Get(p.KeyEnv); p.Key == "" {
			return nil, "", Failf(api.CodeLoginRequired, "the provider %s takes its key from %s, which is not set: export it in your shell's profile", p.Name, p.KeyEnv)
		}
	}
	// Without a key, a runtime would send the owner's own login to the provider.
	p.Key = cmp.Or(p.Key, "none")
	return &p, rest, nil
}
