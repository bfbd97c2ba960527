// Package pi drives Pi in its RPC mode. An extension of ours, loaded beside the owner's,
// gives Pi what it lacks: permissions, questions and plans.
package pi

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the extension
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

//go:embed extension.js
var extension []byte

type object = map[string]any

// Driver drives Pi.
type Driver struct{}

// Info implements [agent.Driver].
func (Driver) Info() agent.Info {
	return agent.Info{
		Name:       "pi",
		Program:    "pi",
		MinVersion: "1.11.0",
		Install:    `run "npm install -g @earendil-works/pi-coding-agent"`,
		Login:      `run "pi auth login PROVIDER"`,
	}
}

// Login implements [agent.Driver]. Pi lists the models for which it has credentials.
func (Driver) Login(ctx context.Context, program agent.Program) api.LoginState {
	switch output, err := program.Output(ctx, "--offline", "--list-models"); {
	case err != nil:
		return api.LoginUnknown
	case bytes.Contains(output, []byte("No models available")):
		return api.LoggedOut
	}
	return api.LoggedIn
}

// Open implements [agent.Driver]. It resumes a conversation by the path of its file, as
// Pi reported that, or by the ID that Pi shows its user.
func (Driver) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	command, err := prepare(host)
	if err != nil {
		return nil, err
	}
	if host.Resume != "" {
		file := sessionFile(host)
		if err := checkSession(file, host.Dir); err != nil {
			return nil, host.ResumeFailed(err)
		}
		command.Args = append(command.Args, "--session", file)
	}
	s := &session{host: host, gate: permit.New(host)}
	command.OnLine = s.handle
	if s.child, err = host.Spawn(command); err != nil {
		return nil, err
	}
	// Pi exits if an extension fails to load, so it never runs without ours.
	var state struct{ SessionFile string }
	err = s.call(ctx, object{"type": "get_state"}, &state)
	if err != nil && strings.Contains(err.Error(), "--list-models to see") {
		return nil, agent.Failf(api.CodeRuntimeConfig, `pi does not know the model %q: choose one that "pi --list-models" shows on the machine`, host.Model)
	}
	s.file = state.SessionFile
	return s, err
}

// sessionFile looks for an ID where Pi keeps its conversations. It is empty if there is none.
func sessionFile(host *agent.Host) string {
	if filepath.IsAbs(host.Resume) {
		return host.Resume
	}
	env := host.Program.Env
	own := cmp.Or(env.Get("PI_CODING_AGENT_DIR"), filepath.Join(env.Home(), ".pi", "agent"))
	dir := cmp.Or(env.Get("PI_CODING_AGENT_SESSION_DIR"), filepath.Join(own, "sessions"))
	for _, depth := range []string{"", "*/"} {
		if found, _ := fs.Glob(os.DirFS(dir), depth+"*_"+host.Resume+".jsonl"); len(found) > 0 {
			return filepath.Join(dir, found[0])
		}
	}
	return ""
}

// checkSession comes first because Pi would take a missing file for a new conversation,
// and would work in the directory that the file names.
func checkSession(path, dir string) error {
	if path == "" {
		return errors.New("it has no session with that ID")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var header struct{ Type, Cwd string }
	if json.NewDecoder(file).Decode(&header) != nil || header.Type != "session" {
		return errors.New("that is not a session file")
	}
	if !agent.SameDir(header.Cwd, dir) {
		return errors.New("it belongs to " + header.Cwd)
	}
	return nil
}

// literal keeps Pi from reading a value as a variable's name or as a command.
var literal = strings.NewReplacer("$", "$$", "!", "$!").Replace

func literals(values map[string]string) object {
	escaped := object{}
	for name, value := range values {
		escaped[name] = literal(value)
	}
	return escaped
}

var apis = map[string]string{agent.AnthropicMessages: "anthropic-messages", agent.OpenAIResponses: "openai-responses", agent.OpenAIChat: "openai-completions"}

// prepare writes the extension, and the file from which that reads the launch.
func prepare(host *agent.Host) (agent.Command, error) {
	servers := object{}
	for _, server := range host.MCP {
		servers[server.Name] = object{"url": server.URL, "headers": literals(server.Headers), "exposure": "direct"}
		if server.URL == "" {
			servers[server.Name] = object{"command": server.Command[0], "args": server.Command[1:], "env": literals(server.Env), "exposure": "direct"}
		}
	}
	launch := object{"dialog": ourDialog, "instructions": host.Instructions, "servers": servers}
	args := []string{"--mode", "rpc"}
	if host.Mode == api.ModePlan {
		launch["planning"] = true
		launch["instructions"] = host.Instructions + "\n\nYou are in plan mode: for each message, change nothing until your plan " +
			"is approved. Read what you need, then call propose_plan. Once the plan is approved, carry it out."
		args = append(args, "--tools", "+grep,+find,+ls") // Pi otherwise searches with commands, each of which is asked about.
	}
	if p := host.Provider; p != nil {
		launch["provider"] = object{"baseUrl": p.URL, "apiKey": literal(p.Key), "api": apis[p.API], "models": []object{{
			"id": host.Model, "name": host.Model, "input": []string{"text", "image"}, "contextWindow": 128_000, "maxTokens": 16_384,
			"cost": object{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
		}}}
		args = append(args, "--provider", "agentteam")
	}
	if host.Shelf != "" {
		args = append(args, "--skill", host.Shelf.Skills())
	}
	if host.Model != "" {
		args = append(args, "--model", host.Model)
	}
	encoded, encodeErr := json.Marshal(launch)
	launchFile, launchErr := host.WriteFile("launch.json", encoded)
	extensionFile, extensionErr := host.WriteFile("agentteam.js", extension)
	return agent.Command{
		Args: append(args, "--extension", extensionFile),
		Env:  host.Program.Env.With("AGENTTEAM_PI_LAUNCH=" + launchFile),
	}, errors.Join(encodeErr, launchErr, extensionErr)
}
