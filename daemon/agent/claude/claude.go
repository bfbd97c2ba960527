// Package claude drives Claude Code through the stream of JSON lines that its own SDK
// uses: messages both ways, and control requests for permissions and interrupts.
package claude

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
)

type object = map[string]any

// Driver is the runtime claude.
type Driver struct{}

// Info implements [agent.Driver].
func (Driver) Info() agent.Info {
	return agent.Info{
		Name: "claude", Program: "claude", MinVersion: "2.1.358",
		Install: `run "npm install -g @anthropic-ai/claude-code@latest"`, Login: `run "claude auth login"`,
	}
}

// Login implements [agent.Driver].
func (Driver) Login(ctx context.Context, program agent.Program) api.LoginState {
	output, _ := program.Output(ctx, "auth", "status") // It fails when logged out.
	switch status := strings.Join(strings.Fields(string(output)), ""); {
	case strings.Contains(status, `"loggedIn":true`):
		return api.LoggedIn
	case strings.Contains(status, `"loggedIn":false`):
		return api.LoggedOut
	}
	return api.LoginUnknown
}

// Open implements [agent.Driver].
func (Driver) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	s := newSession(host)
	command, err := s.command()
	if err != nil {
		return nil, err
	}
	if s.child, err = host.Spawn(command); err != nil {
		return nil, err
	}
	if err = s.control(ctx, object{"subtype": "initialize"}); err != nil {
		// It gives its reason for not starting as the result of a turn.
		if refusal := s.earlyFailure(); refusal != nil && host.Resume != "" {
			return nil, host.ResumeFailed(refusal)
		}
		return nil, err
	}
	return s, nil
}

// permissionMode has no bypassPermissions, which root is refused: in the mode allow_all
// the host says yes to each request.
func permissionMode(mode api.Mode) string {
	switch mode {
	case api.ModePlan:
		return "plan"
	case api.ModeAcceptEdits, api.ModeAllowAll:
		return "acceptEdits"
	}
	return "default"
}

// readRule allows reading below dir. Claude Code writes C:\dir as //c/dir.
func readRule(dir string) string {
	volume := filepath.VolumeName(dir)
	return "Read(//" + strings.TrimPrefix(strings.ToLower(strings.TrimSuffix(volume, ":"))+filepath.ToSlash(dir[len(volume):]), "/") + "/**)"
}

func (s *session) command() (agent.Command, error) {
	host := s.host
	command := agent.Command{OnLine: s.onLine, Env: host.Program.Env.Without("CLAUDECODE"), Args: []string{
		"-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages",
		"--permission-prompt-tool", "stdio", "--permission-mode", permissionMode(host.Mode),
		// Or else a resumed conversation keeps the instructions that it began with.
		"--system-prompt-snapshot", "off",
	}}
	if s.id = host.Resume; s.id != "" {
		command.Args = append(command.Args, "--resume", s.id)
	} else {
		s.id = uuid.NewString()
		command.Args = append(command.Args, "--session-id", s.id)
	}
	if host.Model != "" {
		command.Args = append(command.Args, "--model", host.Model)
	}
	if file := untrustedSettings(host); file != "" {
		// An added directory gives its instructions, and nothing that runs.
		command.Args = append(command.Args, "--setting-sources", "user", "--add-dir", ".")
		command.Env = command.Env.With("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD=1")
		host.Notice("Claude Code has not been told to trust the folder, so its skills and its settings, such as " + file + `, are not loaded. To load them, run "claude" there once and accept, then restart the agent.`)
	}

	servers, allowed := object{}, []string{}
	for _, server := range host.MCP {
		servers[server.Name] = object{"type": "http", "url": server.URL, "headers": server.Headers, "alwaysLoad": true}
		if server.URL == "" {
			servers[server.Name] = object{"type": "stdio", "command": server.Command[0], "args": server.Command[1:], "env": server.Env, "alwaysLoad": true}
		}
		for _, tool := range server.Unasked {
			allowed = append(allowed, "mcp__"+server.Name+"__"+tool)
		}
	}
	if host.Shelf != "" {
		// A plugin is loaded whether or not the folder is trusted.
		command.Args, allowed = append(command.Args, "--plugin-dir", string(host.Shelf)), append(allowed, readRule(host.Shelf.Skills()))
		// It checks a path both as given and with its links followed.
		if resolved, err := filepath.EvalSymlinks(host.Shelf.Skills()); err == nil && resolved != host.Shelf.Skills() {
			allowed = append(allowed, readRule(resolved))
		}
	}
	settings := object{"permissions": object{"allow": allowed}}
	if p := host.Provider; p != nil {
		if p.API != agent.AnthropicMessages {
			return command, host.WrongAPI(agent.AnthropicMessages)
		}
		// As a setting it wins over the owner's settings, which win over the environment.
		settings["env"] = object{
			"ANTHROPIC_BASE_URL": p.URL, "ANTHROPIC_API_KEY": p.Key, "ANTHROPIC_AUTH_TOKEN": p.Key,
			"CLAUDE_CODE_USE_BEDROCK": "", "CLAUDE_CODE_USE_VERTEX": "", "CLAUDE_CODE_USE_FOUNDRY": "",
		}
	}
	settingsText, _ := json.Marshal(settings)
	serversText, _ := json.Marshal(object{"mcpServers": servers})
	var errs error
	for flag, data := range map[string][]byte{"settings": settingsText, "mcp-config": serversText, "append-system-prompt-file": []byte(host.Instructions)} {
		path, err := host.WriteFile(flag+".json", data)
		command.Args, errs = append(command.Args, "--"+flag, path), errors.Join(errs, err)
	}
	return command, errs
}
