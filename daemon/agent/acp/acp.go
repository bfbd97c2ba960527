// Package acp drives any agent that speaks the Agent Client Protocol on its standard
// input and output. Kimi Code is one, and the profile can name others.
//
// The protocol's SDK supplies names and messages, but not the connection: its own ends
// at a line of 10 MiB, and when a reader falls 1,024 messages behind.
package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/daemon/agent"
	"github.com/agentteam/agentteam/daemon/agent/jsonrpc"
	"github.com/agentteam/agentteam/daemon/agent/permit"
)

type object = map[string]any

// New returns the driver of an agent whose command the profile gives under name.
func New(name string) agent.Driver { return driver{name} }

type driver struct{ name string }

func (d driver) Info() agent.Info {
	return agent.Info{
		Name:    d.name,
		Program: d.name,
		Install: "correct its command in the profile",
		Login:   "run " + d.name + " in a terminal and log in",
	}
}

// Login cannot tell: the protocol says so only by refusing a session.
func (driver) Login(context.Context, agent.Program) api.LoginState { return api.LoginUnknown }

func (d driver) Open(ctx context.Context, host *agent.Host) (agent.Session, error) {
	if host.Provider != nil {
		return nil, agent.Failf(api.CodeRuntimeConfig, "%s cannot be given the provider %s: set that up in %[1]s itself, and name only the model", d.name, host.Provider.Name)
	}
	s := newSession(host)
	return s, s.open(ctx, agent.Command{}, host.Model)
}

func newSession(host *agent.Host) *session {
	return &session{host: host, gate: permit.New(host), tools: map[string]*tool{}, instructions: host.Instructions + listSkills(host)}
}

// listSkills does what a runtime would. The protocol has no word for skills, and Kimi
// takes more of them only from the owner's settings or from a file in the folder.
func listSkills(host *agent.Host) string {
	if host.Shelf == "" {
		return ""
	}
	text := "\n\nYou have these skills beside your own, in place of any that AgentTeam listed earlier. When one fits the task, read " +
		filepath.Join(host.Shelf.Skills(), "NAME", "SKILL.md") + " and follow it."
	for _, skill := range host.Skills {
		text += "\n- " + skill.Name + ": " + skill.Description
	}
	return text
}

// capabilities is what we use of an agent's answer to initialize.
type capabilities struct {
	ProtocolVersion   int
	AgentCapabilities sdk.AgentCapabilities
	Meta              struct{ Steering struct{ Supported bool } } `json:"_meta"`
}

// opened is an agent's answer to opening a session, in any of the three ways.
type opened struct {
	SessionID     string
	Modes         sdk.SessionModeState
	ConfigOptions []option
}

type option struct {
	ID, Category string
	CurrentValue any
	Options      []struct{ Value string }
}

func (s *session) open(ctx context.Context, command agent.Command, model string) (err error) {
	if s.conn, err = jsonrpc.Spawn(s.host, command, s.handle); err != nil {
		return err
	}
	var can capabilities
	err = s.call(ctx, sdk.AgentMethodInitialize, object{
		"protocolVersion": sdk.ProtocolVersionNumber,
		"clientInfo":      object{"name": "agentteam", "version": "1"},
		"clientCapabilities": object{
			"fs":          object{"readTextFile": s.kimi(), "writeTextFile": s.kimi()},
			"elicitation": object{"form": object{}},
			"session":     object{"notices": object{}},
		},
	}, &can)
	switch {
	case err != nil:
		return err
	case can.ProtocolVersion != sdk.ProtocolVersionNumber:
		return agent.Failf(api.CodeRuntimeConfig, "%s speaks version %d of the Agent Client Protocol, and AgentTeam version %d: update the older one",
			s.host.Runtime, can.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	s.steerable = can.Meta.Steering.Supported
	state, err := s.begin(ctx, can.AgentCapabilities)
	if err != nil {
		return err
	}
	s.state = state
	s.noteMode(string(state.Modes.CurrentModeId), state.ConfigOptions)
	return s.chooseModel(ctx, state, model)
}

func (s *session) mcpServers(canHTTP bool) []object {
	pairs := func(values map[string]string) []object {
		list := []object{}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			list = append(list, object{"name": name, "value": values[name]})
		}
		return list
	}
	servers := []object{}
	for _, server := range s.host.MCP {
		switch {
		case server.URL == "":
			servers = append(servers, object{"name": server.Name, "command": server.Command[0], "args": server.Command[1:], "env": pairs(server.Env)})
		case canHTTP:
			servers = append(servers, object{"type": "http", "name": server.Name, "url": server.URL, "headers": pairs(server.Headers)})
		default:
			s.host.Notice(fmt.Sprintf("%s cannot use MCP over HTTP, so it lacks the tools of %s", s.host.Runtime, server.Name))
		}
	}
	return servers
}

func (s *session) begin(ctx context.Context, can sdk.AgentCapabilities) (state opened, err error) {
	params := object{"cwd": s.host.Dir, "mcpServers": s.mcpServers(can.McpCapabilities.Http)}
	if s.host.Resume == "" {
		err = s.call(ctx, sdk.AgentMethodSessionNew, params, &state)
		s.id = state.SessionID
		return state, err
	}

	method := sdk.AgentMethodSessionResume
	if can.SessionCapabilities.Resume == nil {
		if !can.LoadSession {
			return state, s.host.ResumeFailed(errors.New("it keeps no conversations"))
		}
		method = sdk.AgentMethodSessionLoad // What this replays comes outside a turn, and is dropped.
	}
	s.id, params["sessionId"] = s.host.Resume, s.host.Resume
	if err = s.call(ctx, method, params, &state); refused(err) {
		err = s.host.ResumeFailed(err)
	}
	return state, err
}

func (o opened) option(category sdk.SessionConfigOptionCategory) option {
	if i := slices.IndexFunc(o.ConfigOptions, func(c option) bool { return c.Category == string(category) }); i >= 0 {
		return o.ConfigOptions[i]
	}
	return option{}
}

func (s *session) setOption(ctx context.Context, id, value string) error {
	return s.call(ctx, sdk.AgentMethodSessionSetConfigOption, object{"sessionId": s.id, "configId": id, "value": value}, nil)
}

func (s *session) chooseModel(ctx context.Context, state opened, model string) (err error) {
	choice := state.option(sdk.SessionConfigOptionCategoryModel)
	current, _ := choice.CurrentValue.(string)
	if s.model = cmp.Or(model, current, s.host.Runtime); model == "" || model == current {
		return nil
	}
	if choice.ID != "" {
		err = s.setOption(ctx, choice.ID, model)
	} else {
		err = s.call(ctx, "session/set_model", object{"sessionId": s.id, "modelId": model}, nil)
	}
	if refused(err) {
		return agent.Failf(api.CodeRuntimeConfig, "%s does not take the model %q (%v): choose one that it knows, or none", s.host.Runtime, model, err)
	}
	return err
}

// chooseMode leaves a mode in which the agent would not ask, whatever the owner's
// default: the gate answers for the modes that allow more. The protocol fixes no
// names for modes, so these are the customary ones. It runs before each turn, because an
// agent changes its own mode, as when a plan is approved.
func (s *session) chooseMode(ctx context.Context) error {
	state, wanted := s.state, []string{"default", "manual"}
	if s.host.Mode == api.ModePlan {
		wanted = slices.Insert(wanted, 0, "plan")
	}
	choice := state.option(sdk.SessionConfigOptionCategoryMode)
	for _, mode := range wanted {
		var err error
		switch {
		case s.mode.Load() == mode:
		case slices.ContainsFunc(state.Modes.AvailableModes, func(m sdk.SessionMode) bool { return string(m.Id) == mode }):
			err = s.call(ctx, sdk.AgentMethodSessionSetMode, object{"sessionId": s.id, "modeId": mode}, nil)
		case slices.Contains(choice.Options, struct{ Value string }{mode}):
			err = s.setOption(ctx, choice.ID, mode)
		default:
			continue
		}
		if err == nil {
			s.mode.Store(mode)
		}
		return err
	}
	return nil
}

// noteMode takes the agent's mode in either of the ways that the protocol has.
func (s *session) noteMode(id string, options []option) {
	value, _ := opened{ConfigOptions: options}.option(sdk.SessionConfigOptionCategoryMode).CurrentValue.(string)
	if mode := cmp.Or(id, value); mode != "" {
		s.mode.Store(mode)
	}
}
