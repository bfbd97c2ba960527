// Package codex drives Codex through its app-server, which speaks JSON-RPC. A
// conversation is a thread there.
package codex

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
)

type object = map[string]any

// Driver is the runtime codex.
type Driver struct{}

// Info implements [agent.Driver].
func (Driver) Info() agent.Info {
	return agent.Info{
		Name: "codex", Program: "codex", MinVersion: "0.177.0",
		Install: `run "npm install -g @openai/codex@latest"`, Login: `run "codex login"`,
	}
}

// Login implements [agent.Driver].
func (Driver) Login(ctx context.Context, program agent.Program) api.LoginState {
	output, err := program.Output(ctx, "login", "status")
	switch {
	case err == nil:
		return api.LoggedIn
	case strings.Contains(string(output), "Not logged in") && !namesProvider(program.Env):
		return api.LoggedOut
	}
	return api.LoginUnknown
}

// namesProvider reports whether the owner's config may need no login with OpenAI.
func namesProvider(env agent.Env) bool {
	home := cmp.Or(env.Get("CODEX_HOME"), filepath.Join(env.Home(), ".codex"))
	config, _ := os.ReadFile(filepath.Join(home, "config.toml"))
	return strings.Contains(string(config), "model_provider")
}

// keyVariable carries the key of a provider of the profile.
const keyVariable = "AGENTTEAM_PROVIDER_KEY"

// Open implements [agent.Driver].
func (Driver) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	command := agent.Command{Args: []string{"app-server"}}
	if p := host.Provider; p != nil {
		if p.API != agent.OpenAIResponses {
			return nil, host.WrongAPI(agent.OpenAIResponses)
		}
		command.Env = host.Program.Env.With(keyVariable + "=" + p.Key)
	}
	s := newSession(host)
	var err error
	if s.conn, err = jsonrpc.Spawn(host, command, s.onMessage); err != nil {
		return nil, err
	}
	// Plans and questions are in the experimental part of the protocol.
	hello := object{"clientInfo": object{"name": "agentteam", "title": "AgentTeam", "version": "1"}, "capabilities": object{"experimentalApi": true}}
	if err := s.conn.Call(ctx, "initialize", hello, nil); err != nil {
		return nil, err
	}
	if err := s.conn.Notify("initialized", nil); err != nil {
		return nil, err
	}
	if host.Shelf != "" {
		if err := s.conn.Call(ctx, "skills/extraRoots/set", object{"extraRoots": []string{host.Shelf.Skills()}}, nil); err != nil {
			return nil, err
		}
	}
	return s, s.openThread(ctx)
}

// checkLogin spares a person who never logged in the retries of a turn.
func (s *session) checkLogin(ctx context.Context) error {
	if s.host.Provider != nil {
		return nil
	}
	var login struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	err := s.conn.Call(ctx, "account/read", object{}, &login)
	if err == nil && login.RequiresOpenaiAuth && login.Account == nil {
		return s.host.LoginRequired()
	}
	return err
}

func (s *session) openThread(ctx context.Context) error {
	host := s.host
	// Ours would take the place of the owner's.
	var own struct {
		Config struct {
			Instructions string `json:"developer_instructions"`
		}
	}
	if err := s.conn.Call(ctx, "config/read", object{"cwd": host.Dir}, &own); err != nil {
		return agent.Failf(api.CodeRuntimeConfig, "codex cannot read its settings: %v", err)
	}
	if err := s.checkLogin(ctx); err != nil {
		return err
	}
	config := object{"features.default_mode_request_user_input": true}
	for _, server := range host.MCP {
		entry := object{"url": server.URL, "http_headers": server.Headers}
		if server.URL == "" {
			entry = object{"command": server.Command[0], "args": server.Command[1:], "env": server.Env}
		}
		tools := object{}
		for _, tool := range server.Unasked {
			tools[tool] = object{"approval_mode": "approve"}
		}
		entry["tools"] = tools
		config["mcp_servers."+server.Name] = entry
	}
	// Only "untrusted" asks before edits and commands. Approving is for a person, even
	// if the owner's config leaves it to a model.
	params := object{
		"config": config, "approvalPolicy": "untrusted", "approvalsReviewer": "user", "sandbox": "workspace-write",
		"developerInstructions": strings.TrimSpace(own.Config.Instructions + "\n\n" + host.Instructions),
	}
	if host.Mode == api.ModeAllowAll {
		params["approvalPolicy"], params["sandbox"] = "on-request", "danger-full-access"
	}
	if host.Model != "" {
		params["model"] = host.Model
	}
	if p := host.Provider; p != nil {
		params["modelProvider"] = "agentteam"
		config["model_providers.agentteam"] = object{"name": p.Name, "base_url": p.URL, "wire_api": "responses", "env_key": keyVariable}
	}
	// A new thread is given no cwd, and so takes the process's. Given one, Codex would
	// write into the owner's config that they trust it, and run what its settings name.
	method := "thread/start"
	if host.Resume != "" {
		method, params["threadId"], params["excludeTurns"], params["cwd"] = "thread/resume", host.Resume, true, host.Dir
	}
	var opened struct {
		Thread          struct{ ID string }
		Model           string
		ReasoningEffort *string
	}
	err := s.conn.Call(ctx, method, params, &opened)
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && host.Resume != "" {
		return host.ResumeFailed(refusal)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.thread, s.model, s.effort = opened.Thread.ID, opened.Model, opened.ReasoningEffort
	s.mu.Unlock()
	return s.instruct(ctx, opened.Thread.ID)
}

// instruct tells a resumed thread of instructions that it has not had. Codex writes them
// into the history once, and ignores those that come with a resume.
func (s *session) instruct(ctx context.Context, thread string) error {
	host := s.host
	record := filepath.Join(host.StateDir, "codex-"+filepath.Base(thread)+".md")
	if given, _ := os.ReadFile(record); host.Resume != "" && string(given) != host.Instructions {
		text := "These instructions take the place of any that AgentTeam gave earlier.\n\n" + host.Instructions
		message := object{"type": "message", "role": "developer", "content": []object{{"type": "input_text", "text": text}}}
		if err := s.conn.Call(ctx, "thread/inject_items", object{"threadId": thread, "items": []object{message}}, nil); err != nil {
			return err
		}
	}
	return os.WriteFile(record, []byte(host.Instructions), 0o600)
}
