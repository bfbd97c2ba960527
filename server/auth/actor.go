package auth

import (
	"context"
	"errors"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// ErrAgent refuses an agent what is for people.
var ErrAgent = remote.Errorf(api.CodeForbidden, "An agent's token only reads and writes that agent's conversations. Ask its owner to do this.")

// Actor is a person or an agent, in one workspace.
type Actor struct {
	api.Member
	// Workspace is an ID.
	Workspace string
	// Person is the ID of the one whose rights the actor has. For an agent that is its owner
	// until [Authority.InTurn] has said who began its chain, and may then be empty.
	Person string
	// Turn and Chain are those that an agent works in, if it has had any.
	Turn, Chain string
	// Service is set if a program acts for the person, with a service token.
	Service bool
}

// OnlyPeople keeps from an agent what would widen its own reach.
func (a Actor) OnlyPeople() error {
	if a.Kind != api.MemberPerson {
		return ErrAgent
	}
	return nil
}

// Actor places a caller in a workspace that they belong to.
func (a *Authority) Actor(ctx context.Context, caller Caller, workspaceRef string) (Actor, error) {
	if agent := caller.Agent; agent != nil {
		workspace, err := a.Workspace(ctx, store.User{ID: agent.Person}, workspaceRef)
		if err == nil && workspace.ID != agent.Workspace {
			err = noWorkspace(workspaceRef)
		}
		return *agent, err
	}
	user := caller.User
	workspace, err := a.Workspace(ctx, user, workspaceRef)
	return Actor{Member: api.Member{Kind: api.MemberPerson, ID: user.ID, Name: user.Name}, Workspace: workspace.ID, Person: user.ID, Service: caller.Service}, err
}

// IssueAgentToken makes an agent's token, and ends the one that it had.
func IssueAgentToken(tx *store.Tx, agentID string) (string, error) {
	token, hash := newSecret(agentPrefix)
	return token, tx.SetAgentToken(agentID, hash)
}

func (a *Authority) authenticateAgent(ctx context.Context, sum digest) (Caller, error) {
	agent, err := a.store.View(ctx).AgentByToken(sum.String())
	if errors.Is(err, store.ErrNotFound) {
		return Caller{}, remote.Errorf(api.CodeUnauthenticated, "This agent's token has ended: the agent was removed, or its machine has a new link and with it a new token.")
	}
	return Caller{Service: true, Agent: &Actor{
		Member: api.Member{Kind: api.MemberAgent, ID: agent.ID, Name: agent.Name}, Workspace: agent.WorkspaceID, Person: agent.Owner.ID,
	}}, err
}
