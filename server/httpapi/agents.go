package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/command"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/session/remote"
)

const (
	agentsPath    = workspacePath + "/agents"
	agentPath     = agentsPath + "/{agent}"
	turnPath      = workspacePath + "/turns/{id}"
	approvalsPath = workspacePath + "/approvals"
)

// AgentParams are the parts of a route that name an agent.
type AgentParams struct {
	WorkspaceParams
	Agent string `path:"agent" doc:"Name or ID."`
}

func (s *service) addAgents() {
	act(s, http.MethodPost, agentsPath, "create-agent", "Create an agent on one of your machines", s.createAgent)
	act(s, http.MethodGet, agentsPath, "list-agents", "List your agents, and those that are open to you",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Agents, error) {
			return s.Chat.ReachableAgents(ctx, actor)
		})
	act(s, http.MethodGet, agentPath, "get-agent", "Get an agent",
		func(ctx context.Context, actor auth.Actor, in *AgentParams) (api.Agent, error) {
			return s.Chat.ReachableAgent(ctx, actor, in.Agent)
		})
	act(s, http.MethodPatch, agentPath, "change-agent", "Change an agent's model, mode or instructions",
		func(ctx context.Context, actor auth.Actor, in *changeAgentParams) (api.Agent, error) {
			return s.Chat.ChangeAgent(ctx, actor, in.Agent, in.Body)
		})
	act(s, http.MethodDelete, agentPath, "remove-agent", "Remove an agent, and keep its conversations and unmerged work", s.removeAgent)
	for _, halt := range []struct {
		verb, summary string
		action        command.Action
	}{
		{"interrupt", "End an agent's oldest turn in each conversation", command.Interrupt},
		{"stop", "End all of an agent's turns and processes", command.Shutdown},
		{"restart", "Stop an agent, and give it a fresh context", command.Reset},
	} {
		act(s, http.MethodPost, agentPath+"/"+halt.verb, halt.verb+"-agent", halt.summary,
			func(ctx context.Context, actor auth.Actor, in *AgentParams) (api.Halt, error) {
				return s.Chat.Halt(ctx, actor, in.Agent, halt.action)
			})
	}
}

type changeAgentParams struct {
	AgentParams
	Body api.AgentChange
}

type createAgentParams struct {
	WorkspaceParams
	Body api.NewAgent
}

func (s *service) createAgent(ctx context.Context, actor auth.Actor, in *createAgentParams) (api.Agent, error) {
	machine, err := s.Auth.Machine(ctx, exchangeOf(ctx).caller.User, in.Workspace, in.Body.Machine)
	if err != nil {
		return api.Agent{}, err
	}
	return s.Chat.CreateAgent(ctx, actor, machine, in.Body, func(input endpoint.AgentCreateInput) (endpoint.AgentCreateOutput, error) {
		reply, err := call(ctx, s, MachineParams{in.Workspace, machine.ID}, endpoint.AgentCreate, input, elastic.Options{})
		return reply.Output, err
	})
}

type removeAgentParams struct {
	AgentParams
	Force bool `query:"force" doc:"Do not ask the machine, which may be gone for good. All of the agent's files stay on it."`
}

func (s *service) removeAgent(ctx context.Context, actor auth.Actor, in *removeAgentParams) (api.AgentRemoval, error) {
	agent, at, err := s.locate(ctx, actor, in.AgentParams)
	if err != nil {
		return api.AgentRemoval{}, err
	}
	kept := "All of its files stay on " + agent.Machine.Name + "."
	if !in.Force {
		reply, err := call(ctx, s, at, endpoint.AgentRemove, endpoint.AgentRemoveInput{Agent: agent.ID}, elastic.Options{})
		if remote.CodeOf(err) == remote.CodeMachineOffline {
			err = remote.Errorf(remote.CodeMachineOffline, "%s is offline. Start its daemon, or remove the agent by force, which leaves its files there.", agent.Machine.Name)
		}
		if err != nil {
			return api.AgentRemoval{}, err
		}
		kept = reply.Output.Kept
	}
	// The machine has let the agent go, so the server must too, even if the caller has left.
	return api.AgentRemoval{Kept: kept}, s.Chat.RemoveAgent(context.WithoutCancel(ctx), actor, agent.ID)
}
