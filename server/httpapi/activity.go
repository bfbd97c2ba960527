package httpapi

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/agentteam/agentteam/api"
)

// addActivity answers from the server's memory, so a page may poll it without keeping a link warm.
func (s *service) addActivity() {
	route(s, huma.Operation{
		OperationID: "get-machine-activity", Method: http.MethodGet, Path: machinesPath + "/{machine}/activity",
		Summary: "See a machine's links, and how long its recent requests took",
	}, func(ctx context.Context, in *MachineParams) (api.MachineActivity, error) {
		machine, err := s.Auth.Machine(ctx, exchangeOf(ctx).caller.User, in.Workspace, in.Machine)
		if err == nil {
			err = s.Hub.Reach(ctx, machine.ID)
		}
		if err != nil {
			return api.MachineActivity{}, err
		}
		return api.MachineActivity{Machine: s.Hub.Describe(machine), Requests: s.Hub.Latencies.Recent(machine.ID)}, nil
	})
}
