package httpapi

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// SinceParams narrow a report on usage.
type SinceParams struct {
	Since string `query:"since" format:"date" doc:"The first day, in UTC." example:"2027-01-31"`
}

type machineUsageParams struct {
	MachineParams
	SinceParams
}

type agentUsageParams struct {
	AgentParams
	SinceParams
}

type launchesParams struct {
	MachineParams
	SinceParams
	Agent  string `query:"agent" doc:"Only this one's, by name or ID."`
	ID     string `query:"id" maxLength:"63" doc:"Only the launch with this ID."`
	Before string `query:"before" maxLength:"63" doc:"Only those that are older than the launch with this ID."`
	Limit  int    `query:"limit" minimum:"1" maximum:"500" default:"50" doc:"The most launches on a page."`
}

type trajectoryParams struct {
	AgentParams
	After        int64  `query:"after" minimum:"-1" default:"-1" doc:"Give the oldest events above this cursor. Without it they are the newest."`
	Before       int64  `query:"before" minimum:"1" doc:"Give the newest events below this cursor."`
	Conversation string `query:"conversation" doc:"Only this one's, by name or ID."`
	Turn         string `query:"turn" doc:"Only this one's, by ID."`
	Limit        int    `query:"limit" minimum:"1" maximum:"1000" default:"200" doc:"The most events on a page."`
}

type trajectoryEventParams struct {
	AgentParams
	Cursor int64 `path:"cursor"`
}

// addRuntimes adds the routes to what only a machine knows of its agents.
func (s *service) addRuntimes() {
	act(s, http.MethodGet, machinesPath+"/{machine}/runtimes", "list-runtimes", "See which runtimes a machine has",
		func(ctx context.Context, _ auth.Actor, in *MachineParams) (api.Runtimes, error) {
			reply, err := call(ctx, s, *in, endpoint.MachineRuntimes, struct{}{}, elastic.Options{})
			return api.Runtimes{Runtimes: orEmpty(reply.Output.Runtimes)}, err
		})
	act(s, http.MethodGet, machinesPath+"/{machine}/usage", "get-machine-usage", "Report the model tokens that a machine's agents have used",
		func(ctx context.Context, _ auth.Actor, in *machineUsageParams) (api.Usage, error) {
			return s.usage(ctx, in.MachineParams, endpoint.UsageInput{Since: in.Since})
		})
	act(s, http.MethodGet, agentPath+"/usage", "get-agent-usage", "Report the model tokens that an agent has used",
		func(ctx context.Context, actor auth.Actor, in *agentUsageParams) (api.Usage, error) {
			agent, at, err := s.locate(ctx, actor, in.AgentParams)
			if err != nil {
				return api.Usage{}, err
			}
			return s.usage(ctx, at, endpoint.UsageInput{Agent: agent.ID, Since: in.Since})
		})
	act(s, http.MethodGet, machinesPath+"/{machine}/launches", "list-launches", "List the processes of a machine's agents, with their tokens", s.launches)
	act(s, http.MethodGet, agentPath+"/trajectory", "get-trajectory", "Read a page of all that an agent did; as a guest, the outline of your own turns", s.trajectory)
	actRaw(s, huma.Operation{
		OperationID: "get-trajectory-event", Method: http.MethodGet, Path: agentPath + "/trajectory/{cursor}", Summary: "Read one event of a trajectory, uncut",
		Responses: map[string]*huma.Response{"200": {Description: "The event.", Content: contentOf[api.Output](s, "application/json")}},
	}, s.trajectoryEvent)
}

// locate finds one of the actor's agents, and its machine.
func (s *service) locate(ctx context.Context, actor auth.Actor, in AgentParams) (api.Agent, MachineParams, error) {
	agent, err := s.Chat.Agent(ctx, actor, in.Agent)
	return agent, MachineParams{Workspace: in.Workspace, Machine: agent.Machine.ID}, err
}

func (s *service) usage(ctx context.Context, at MachineParams, in endpoint.UsageInput) (api.Usage, error) {
	reply, err := call(ctx, s, at, endpoint.RuntimeUsage, in, elastic.Options{})
	return api.Usage{Usage: orEmpty(reply.Output.Usage)}, err
}

func (s *service) launches(ctx context.Context, actor auth.Actor, in *launchesParams) (api.Launches, error) {
	input := endpoint.LaunchesInput{UsageInput: endpoint.UsageInput{Since: in.Since}, ID: in.ID, Before: in.Before, Limit: in.Limit}
	if in.Agent != "" {
		agent, err := s.Chat.Agent(ctx, actor, in.Agent)
		if err != nil {
			return api.Launches{}, err
		}
		input.Agent = agent.ID
	}
	reply, err := call(ctx, s, in.MachineParams, endpoint.RuntimeLaunches, input, elastic.Options{})
	reply.Output.Launches = orEmpty(reply.Output.Launches)
	return reply.Output, err
}

func (s *service) trajectory(ctx context.Context, actor auth.Actor, in *trajectoryParams) (api.Trajectory, error) {
	agent, err := s.Chat.ReachableAgent(ctx, actor, in.Agent)
	if err != nil {
		return api.Trajectory{}, err
	}
	input := endpoint.TrajectoryInput{Agent: agent.ID, Turn: in.Turn, Cursor: max(in.After, in.Before), Forward: in.After >= 0, Limit: in.Limit}
	if input.Forward && in.Before != 0 {
		return api.Trajectory{}, remote.Errorf(remote.CodeBadRequest, "Give after or before, not both.")
	}
	if in.Conversation != "" {
		conversation, err := s.Chat.Conversation(ctx, actor, in.Conversation)
		if err != nil {
			return api.Trajectory{}, err
		}
		input.Conversation = conversation.ID
	}
	guest := agent.Access != api.AccessOwner
	switch {
	case !guest:
	case in.Turn != "":
		_, err = s.Chat.Turn(ctx, actor, in.Turn)
	case input.Conversation != "" && input.Conversation != agent.Conversation:
		err = remote.Errorf(api.CodeForbidden, "In a channel, others' turns are for them and the agent's owner. Name a turn of your own.")
	default:
		input.Conversation = agent.Conversation
	}
	if err != nil {
		return api.Trajectory{}, err
	}
	reply, err := callMachine(ctx, s, store.Machine{ID: agent.Machine.ID}, endpoint.RuntimeTrajectoryHistory, input, elastic.Options{})
	for i, output := range reply.Output.Events {
		if guest {
			reply.Output.Events[i] = output.ForGuest()
		}
	}
	reply.Output.Events = orEmpty(reply.Output.Events)
	return reply.Output, err
}

func (s *service) trajectoryEvent(e *exchange, actor auth.Actor, in *trajectoryEventParams) error {
	agent, at, err := s.locate(e, actor, in.AgentParams)
	if err != nil {
		return err
	}
	reply, err := call(e, s, at, endpoint.RuntimeTrajectoryEvent, endpoint.TrajectoryEventInput{Agent: agent.ID, Cursor: in.Cursor}, elastic.Options{})
	if err != nil {
		return err
	}
	if reply.Body == nil {
		return remote.Errorf(remote.CodeProtocol, "The machine answered without the event. Update its daemon.")
	}
	defer reply.Body.Close()
	e.answer.Header().Set("Content-Type", "application/json")
	if _, err := io.Copy(&progressWriter{w: e.answer}, reply.Body); err != nil {
		abort(e.answer)
	}
	return nil
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
