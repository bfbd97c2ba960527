package httpapi

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/auth"
)

const (
	peoplePath      = workspacePath + "/members"
	invitationsPath = workspacePath + "/invitations"
)

// PersonParams are the parts of a route that name a member of a workspace.
type PersonParams struct {
	WorkspaceParams
	Member string `path:"member" doc:"Name or ID."`
}

type workspaceBody[Body any] struct {
	WorkspaceParams
	Body Body
}

func (s *service) addPeople() {
	type roleParams struct {
		PersonParams
		Body api.RoleChange
	}
	act(s, http.MethodGet, peoplePath, "list-people", "List the workspace's members",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.People, error) {
			return s.Auth.People(ctx, actor)
		})
	act(s, http.MethodPatch, peoplePath+"/{member}", "set-role", "Make a member an owner, or an owner a member",
		func(ctx context.Context, actor auth.Actor, in *roleParams) (api.Person, error) {
			return s.Auth.SetRole(ctx, actor, in.Member, in.Body.Role)
		})
	act(s, http.MethodDelete, peoplePath+"/{member}", "remove-person", "Remove a member, or leave; the history stays", s.removePerson)
	act(s, http.MethodPost, workspacePath+"/handover", "hand-over-workspace", "Make a member an owner, and yourself a member",
		func(ctx context.Context, actor auth.Actor, in *workspaceBody[api.Handover]) (api.Person, error) {
			return s.Auth.HandOver(ctx, actor, in.Body.To)
		})

	act(s, http.MethodPost, invitationsPath, "invite-person", "Make a link with which one person can join",
		func(ctx context.Context, actor auth.Actor, in *workspaceBody[api.NewInvitation]) (api.Invitation, error) {
			return s.Auth.InvitePerson(ctx, actor, in.Body)
		})
	act(s, http.MethodGet, invitationsPath, "list-invitations", "List the invitations that can still be used",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Invitations, error) {
			return s.Auth.Invitations(ctx, actor)
		})
	act(s, http.MethodDelete, invitationsPath+"/{id}", "revoke-invitation", "End an invitation",
		func(ctx context.Context, actor auth.Actor, in *IDParams) (struct{}, error) {
			return struct{}{}, s.Auth.RevokeInvitation(ctx, actor, in.ID)
		})
}

func (s *service) removePerson(ctx context.Context, actor auth.Actor, in *PersonParams) (struct{}, error) {
	exchangeOf(ctx).watch.Stop() // Someone who leaves should still get the answer.
	machines, err := s.Chat.RemovePerson(ctx, actor, in.Member)
	for _, id := range machines {
		s.Hub.Drop(id)
	}
	return struct{}{}, err
}

func (s *service) addOwnMachines() {
	type renameParams struct {
		MachineParams
		Body api.Naming
	}
	act(s, http.MethodPost, workspacePath+"/machine-invites", "invite-machine", "Make a join string for one of your own machines",
		func(ctx context.Context, actor auth.Actor, in *workspaceBody[api.NewMachineInvite]) (api.MachineInvite, error) {
			return s.Auth.InviteMachine(ctx, actor, in.Body)
		})
	act(s, http.MethodDelete, workspacePath+"/machine-invites", "revoke-machine-invites", "End your join strings that have not been used",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (struct{}, error) {
			return struct{}{}, s.Auth.RevokeMachineInvites(ctx, actor)
		})
	act(s, http.MethodPatch, machinesPath+"/{machine}", "rename-machine", "Rename one of your machines",
		func(ctx context.Context, actor auth.Actor, in *renameParams) (api.Machine, error) {
			machine, err := s.Auth.RenameMachine(ctx, actor, in.Machine, in.Body.Name)
			if err != nil {
				return api.Machine{}, err
			}
			described, _ := s.Hub.DescribeAnywhere(ctx, machine) // It has its name, whatever is known of its link.
			return described[0], nil
		})
	act(s, http.MethodDelete, machinesPath+"/{machine}/key", "revoke-machine", "End the key and the links of one of your machines",
		func(ctx context.Context, actor auth.Actor, in *MachineParams) (struct{}, error) {
			id, err := s.Auth.RevokeMachine(ctx, actor, in.Machine)
			if err == nil {
				s.Hub.Drop(id)
			}
			return struct{}{}, err
		})
}
