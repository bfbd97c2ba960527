package opencode

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

// providerID is what OpenCode calls a provider of the profile. The profile's own name
// could be one for which the owner has settings or a login.
const providerID = "agentteam"

// configure adds our settings to the owner's, by a way that the owner does not use and
// that puts no file in the folder.
func configure(host *agent.Host, env agent.Env) (agent.Env, error) {
	permission, servers := object{}, object{}
	for _, r := range askRules {
		permission[r.Permission] = r.Action
	}
	secrets := vault{host: host}
	for _, server := range host.MCP {
		if server.URL != "" {
			servers[server.Name] = object{"type": "remote", "url": secrets.keep(server.URL), "headers": secrets.keepAll(server.Headers), "oauth": false}
		} else {
			servers[server.Name] = object{"type": "local", "command": server.Command, "environment": secrets.keepAll(server.Env)}
		}
	}
	// Recovery points do what OpenCode's snapshots would, at every step, do again.
	config := object{"permission": permission, "mcp": servers, "snapshot": false}
	if host.Shelf != "" {
		config["skills"] = object{"paths": append(ownSkillPaths(host.Dir, env), host.Shelf.Skills())}
	}
	if p := host.Provider; p != nil {
		library, url := "@ai-sdk/openai-compatible", p.URL
		switch p.API {
		case agent.OpenAIResponses:
			library = "@ai-sdk/openai"
		case agent.AnthropicMessages:
			library, url = "@ai-sdk/anthropic", strings.TrimSuffix(url, "/")+"/v1"
		}
		config["provider"] = object{providerID: object{"npm": library, "options": object{"baseURL": url, "apiKey": p.Key}, "models": object{host.Model: object{}}}}
		config["model"], config["small_model"] = providerID+"/"+host.Model, providerID+"/"+host.Model
	}
	encoded, err := json.Marshal(config)
	if err = errors.Join(err, secrets.err); err != nil {
		return nil, err
	}
	// OpenCode would put a variable's value or a file's text in place of these.
	text := strings.NewReplacer("{env:", `\u007benv:`, "{file:", `\u007bfile:`).Replace(string(encoded))
	text = strings.NewReplacer(secrets.references...).Replace(text)

	switch {
	case env.Get("OPENCODE_CONFIG_CONTENT") == "":
		return manage(env, map[string]string{"OPENCODE_CONFIG_CONTENT": text}), nil
	case env.Get("OPENCODE_CONFIG") == "":
		path, err := host.WriteFile("opencode.json", []byte(text))
		return manage(env, map[string]string{"OPENCODE_CONFIG": path}), err
	}
	return nil, agent.Failf(api.CodeRuntimeConfig, "OPENCODE_CONFIG and OPENCODE_CONFIG_CONTENT are both set, and AgentTeam needs one of them: in the profile, set one to \"\" for opencode")
}

// vault keeps secrets out of the settings, which are in a variable that every command
// of the agent inherits. OpenCode reads each from a file instead.
type vault struct {
	host *agent.Host
	// references are pairs: what stands for a secret until the settings are encoded, and
	// what does then.
	references []string
	err        error
}

func (v *vault) keep(secret string) (standIn string) {
	standIn = rand.Text()
	path, err := v.host.WriteFile(standIn, []byte(secret))
	v.references, v.err = append(v.references, standIn, "{file:"+path+"}"), errors.Join(v.err, err)
	return standIn
}

func (v *vault) keepAll(secrets map[string]string) object {
	standIns := object{}
	for name, secret := range secrets {
		standIns[name] = v.keep(secret)
	}
	return standIns
}
