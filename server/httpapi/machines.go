package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
	"github.com/agentteam/agentteam/elastic"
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
	route(s, huma.Operation{OperationID: "list-machines", Method: http.MethodGet, Path: machinesPath, Summary: "List your machines"}, s.listMachines)
	route(s, huma.Operation{OperationID: "list-folders", Method: http.MethodGet, Path: foldersPath, Summary: "List a machine's folders"}, s.listFolders)
}

func (s *service) listMachines(ctx context.Context, in *WorkspaceParams) (api.Machines, error) {
	machines, err := s.Auth.Machines(ctx, exchangeOf(ctx).caller.User, in.Workspace)
	list := api.Machines{Machines: make([]api.Machine, len(machines))}
	for i, machine := range machines {
		list.Machines[i] = s.Hub.Describe(machine)
	}
	return list, err
}

func (s *service) listFolders(ctx context.Context, in *MachineParams) (api.Folders, error) {
	reply, err := call(ctx, s, *in, endpoint.MachineFolders, endpoint.FoldersInput{}, elastic.Options{})
	list := api.Folders{Folders: make([]api.Folder, len(reply.Output.Folders))}
	for i, folder := range reply.Output.Folders {
		list.Folders[i] = api.Folder{Name: folder.Name, Writable: folder.Writable, Available: folder.Available}
	}
	return list, err
}
