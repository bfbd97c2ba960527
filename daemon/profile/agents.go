package profile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/daemon/agent"
)

func runtimePath(i int) string  { return fmt.Sprintf("$.runtimes[%d]", i) }
func providerPath(i int) string { return fmt.Sprintf("$.providers[%d]", i) }

func (p *Profile) checkAgents() *fault {
	for i, r := range p.Runtimes {
		if key, err := checkRuntime(r, p.Runtimes[:i]); err != nil {
			return &fault{runtimePath(i) + key, err}
		}
	}
	for i, provider := range p.Providers {
		if key, err := checkProvider(provider, p.Providers[:i]); err != nil {
			return &fault{providerPath(i) + key, err}
		}
	}
	return nil
}

var variablePattern = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func checkRuntime(r agent.RuntimeSettings, earlier []agent.RuntimeSettings) (key string, err error) {
	if err := checkName(r.Name); err != nil {
		return ".name", err
	}
	if slices.ContainsFunc(earlier, func(other agent.RuntimeSettings) bool { return strings.EqualFold(other.Name, r.Name) }) {
		return ".name", fmt.Errorf("two runtimes are named %q", r.Name)
	}
	if err := checkVariables(r.Env); err != nil {
		return ".env", err
	}
	return ".command", checkCommand(r.Command)
}

func checkVariables(env map[string]string) error {
	for name := range env {
		if !variablePattern.MatchString(name) {
			return errors.New("write each variable as NAME: value, with only letters, digits and _ in its name")
		}
	}
	return nil
}

func checkCommand(command []string) error {
	switch {
	case len(command) == 0:
	case command[0] == "":
		return errors.New("a command starts with its program, as in [gemini, --acp]")
	case strings.ContainsAny(command[0], `/\`):
		return checkPath(command[0])
	}
	return nil
}

// checkProvider quotes neither the URL nor key_env, where a key may have been pasted.
func checkProvider(p agent.Provider, earlier []agent.Provider) (key string, err error) {
	if err := checkName(p.Name); err != nil {
		return ".name", err
	}
	apis := []string{agent.AnthropicMessages, agent.OpenAIResponses, agent.OpenAIChat}
	switch {
	case slices.ContainsFunc(earlier, func(other agent.Provider) bool { return strings.EqualFold(other.Name, p.Name) }):
		return ".name", fmt.Errorf("two providers are named %q", p.Name)
	case !slices.Contains(apis, p.API):
		return ".api", fmt.Errorf("a provider's api is one of %s", strings.Join(apis, ", "))
	case !isWebURL(p.URL):
		return ".url", errors.New("a provider needs a url that starts with https:// or http://")
	case p.Key != "" && p.KeyEnv != "":
		return ".key_env", errors.New("give a provider either a key or a key_env")
	case p.KeyEnv != "" && !variablePattern.MatchString(p.KeyEnv):
		return ".key_env", errors.New("key_env is the name of a variable, without a $: the secret itself goes under key")
	}
	return "", nil
}
