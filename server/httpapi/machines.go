package httpapi

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
	"github.com/agentteam/agentteam/server/store"
)

func (s *service) addEnrolment() {
	route(s, huma.Operation{
		OperationID: "enrol-machine", Method: http.MethodPost, Path: enrolPath, Summary: "Trade an invite for a machine key",
		DefaultStatus: http.StatusCreated, Security: anyone,
		MaxBodyBytes: 4 << 10, // anyone may send it
	}, func(ctx context.Context, in *struct{ Body api.EnrolRequest }) (api.Enrolment, error) {
		enrolment, err := s.Auth.Enrol(ctx, in.Body.Token, in.Body.Name)
		if err == nil {
			s.Hub.Drop(enrolment.Machine.ID) // The computer that had this name may still be connected.
			s.Logger.Info("a machine joined", "name", enrolment.Machine.Name, "machine", enrolment.Machine.ID, "owner", enrolment.Owner.Name)
		}
		return enrolment, err
	})
}

func (s *service) addMachines() {
	route(s, huma.Operation{OperationID: "list-machines", Method: http.MethodGet, Path: machinesPath, Summary: "List your machines, and those with a folder that is open to you"}, s.listMachines)
	route(s, huma.Operation{OperationID: "list-folders", Method: http.MethodGet, Path: foldersPath, Summary: "List a machine's folders"}, s.listFolders)
}

func (s *service) listMachines(ctx context.Context, in *WorkspaceParams) (api.Machines, error) {
	machines, err := s.Auth.Machines(ctx, exchangeOf(ctx).caller.User, in.Workspace)
	var list api.Machines
	if err != nil {
		return list, err
	}
	list.Machines, err = s.Hub.DescribeAnywhere(ctx, machines...)
	for i, machine := range machines {
		list.Machines[i].Guest = machine.OwnerID != exchangeOf(ctx).caller.User.ID
	}
	return list, err
}

func (s *service) listFolders(ctx context.Context, in *MachineParams) (api.Folders, error) {
	user, list := exchangeOf(ctx).caller.User, api.Folders{Folders: []api.Folder{}}
	machine, err := s.Auth.AnyMachine(ctx, user, in.Workspace, in.Machine)
	var grants []store.Grant
	if err == nil && machine.OwnerID != user.ID {
		grants, err = s.Auth.OpenFolders(ctx, user, machine)
	}
	if err != nil {
		return list, err
	}
	reply, err := callMachine(ctx, s, machine, endpoint.MachineFolders, endpoint.FoldersInput{}, elastic.Options{})
	for _, folder := range reply.Output.Folders {
		i := slices.IndexFunc(grants, func(g store.Grant) bool { return g.FolderID == folder.ID && strings.EqualFold(g.Folder, folder.Name) })
		if machine.OwnerID == user.ID {
			list.Folders = append(list.Folders, folderOf(folder, api.AccessOwner))
		} else if i >= 0 {
			list.Folders = append(list.Folders, folderOf(folder, grants[i].Access))
		}
	}
	return list, err
}

func folderOf(folder endpoint.Folder, access api.Access) api.Folder {
	return api.Folder{Name: folder.Name, Access: access, Writable: folder.Writable && access != api.AccessRead, Available: folder.Available}
}
