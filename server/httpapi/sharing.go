package httpapi

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/server/auth"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session/remote"
)

// GranteeParams are the part of a route that says whom a grant is for.
type GranteeParams struct {
	Member string `path:"member" doc:"Name or ID, or * for everyone in the workspace."`
}

type folderGrantParams struct {
	FolderParams
	GranteeParams
}

type agentGrantParams struct {
	AgentParams
	GranteeParams
}

type openFolderParams struct {
	FolderParams
	GranteeParams
	Body api.FolderOpening
}

type openAgentParams struct {
	AgentParams
	GranteeParams
	Body api.AgentOpening
}

func (s *service) addSharing() {
	act(s, http.MethodGet, workspacePath+"/grants", "list-grants", "List what you have opened to others",
		func(ctx context.Context, actor auth.Actor, _ *WorkspaceParams) (api.Grants, error) {
			return s.Auth.Grants(ctx, actor)
		})
	act(s, http.MethodPut, folderPath+"/grants/{member}", "open-folder", "Let a member, or everyone, read or write a folder", s.openFolder)
	act(s, http.MethodDelete, folderPath+"/grants/{member}", "close-folder-to-member", "End one grant on a folder, and list those that are left",
		func(ctx context.Context, actor auth.Actor, in *folderGrantParams) (api.Grants, error) {
			return s.closeFolder(ctx, actor, in.FolderParams, in.Member)
		})
	act(s, http.MethodDelete, folderPath+"/grants", "close-folder", "End all grants on a folder",
		func(ctx context.Context, actor auth.Actor, in *FolderParams) (api.Grants, error) {
			return s.closeFolder(ctx, actor, *in, "")
		})
	act(s, http.MethodPut, agentPath+"/grants/{member}", "open-agent", "Let a member, or everyone, talk to an agent; or name an approver",
		func(ctx context.Context, actor auth.Actor, in *openAgentParams) (api.Grant, error) {
			auth.Detail(ctx, string(in.Body.Access))
			return s.Chat.OpenAgent(ctx, actor, in.Agent, in.Member, in.Body.Access)
		})
	act(s, http.MethodDelete, agentPath+"/grants/{member}", "close-agent-to-member", "End one grant on an agent, and list those that are left",
		func(ctx context.Context, actor auth.Actor, in *agentGrantParams) (api.Grants, error) {
			return s.Chat.CloseAgent(ctx, actor, in.Agent, in.Member)
		})
	act(s, http.MethodDelete, agentPath+"/grants", "close-agent", "End all grants on an agent",
		func(ctx context.Context, actor auth.Actor, in *AgentParams) (api.Grants, error) {
			return s.Chat.CloseAgent(ctx, actor, in.Agent, "")
		})
}

// openFolder asks the machine, so that the grant is for the directory that has the name now.
func (s *service) openFolder(ctx context.Context, actor auth.Actor, in *openFolderParams) (api.Grant, error) {
	auth.Detail(ctx, string(in.Body.Access))
	machine, err := s.Auth.Machine(ctx, exchangeOf(ctx).caller.User, in.Workspace, in.Machine)
	if err = cmp.Or(err, auth.CheckOpener(actor)); err != nil {
		return api.Grant{}, err
	}
	reply, err := callMachine(ctx, s, machine, endpoint.MachineFolders, endpoint.FoldersInput{}, elastic.Options{})
	if err != nil {
		return api.Grant{}, err
	}
	i := slices.IndexFunc(reply.Output.Folders, func(f endpoint.Folder) bool { return strings.EqualFold(f.Name, in.Folder) })
	if i < 0 {
		return api.Grant{}, remote.Errorf(api.CodeNotFound, `The machine shares no folder named %.80q. Run "agentteam share" on it first.`, in.Folder)
	}
	folder := reply.Output.Folders[i]
	if folder.ID == "" {
		return api.Grant{}, remote.Errorf(endpoint.CodeFolderUnavailable, `The directory of the folder %q is missing. Run "agentteam status" on its machine.`, folder.Name)
	}
	if in.Body.Access == api.AccessWrite && !folder.Writable {
		return api.Grant{}, remote.Errorf(endpoint.CodeReadOnly, `The folder %q is read-only, for you too. Run "agentteam share DIR --name %[1]s --write" on its machine first.`, folder.Name)
	}
	grant := api.Grant{Machine: api.Ref{ID: machine.ID, Name: machine.Name}, Folder: folder.Name, Access: in.Body.Access}
	return s.Auth.OpenFolder(ctx, actor, store.Grant{Grant: grant, FolderID: folder.ID}, in.Member)
}

func (s *service) closeFolder(ctx context.Context, actor auth.Actor, at FolderParams, member string) (api.Grants, error) {
	machine, err := s.Auth.Machine(ctx, exchangeOf(ctx).caller.User, at.Workspace, at.Machine)
	if err != nil {
		return api.Grants{}, err
	}
	return s.Auth.CloseFolder(ctx, actor, machine, at.Folder, member)
}

// callAsGuest is [call] on another member's machine: it asks for a guest's view of the
// folder, and for no longer than that is open to the caller.
func callAsGuest[In, Out any](ctx context.Context, s *service, machine store.Machine, e remote.Endpoint[In, Out], in In, options elastic.Options) (reply elastic.Reply[Out], err error) {
	user := exchangeOf(ctx).caller.User
	need, allowed := endpoint.GuestAccess[e.ID]
	if !allowed {
		return reply, s.Auth.RefuseGuest(ctx, user, machine)
	}
	folder := endpoint.FolderIn(&in)
	grant, err := s.Auth.Visit(ctx, user, machine, *folder, need)
	if err != nil {
		return reply, err
	}
	exchangeOf(ctx).watch.Require(func(ctx context.Context) error {
		_, err := s.Auth.Visit(ctx, user, machine, grant.Folder, need)
		return err
	})
	*folder = endpoint.GuestFolder(grant.Folder, grant.FolderID)
	return callMachine(ctx, s, machine, e, in, options)
}
