package hub

import (
	"context"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/server/store"
	"github.com/agentteam/agentteam/session"
)

// Nodes is all that a hub knows of other nodes. They, and not the hub, then record who is
// online, wait for machines after a restart, and follow revocations.
type Nodes interface {
	// Claim is [session.ServerConfig.Claim].
	Claim(ctx context.Context, key string, peer session.Peer, process string) error
	// Record is told of machines that have come or gone.
	Record(ctx context.Context, machineIDs []string) error
	// Reach is [Hub.Reach] for a machine that has no link here.
	Reach(ctx context.Context, machineID string) error
	// Complete fills in how those machines are connected that other nodes hold.
	Complete(ctx context.Context, machines []api.Machine) error
}

// Reach comes before anything that needs a machine's link. If another node holds that, it
// fails with [api.CodeMisdirected]; the handler must then return having changed nothing,
// and that node answers the request in its place.
func (h *Hub) Reach(ctx context.Context, machineID string) error {
	if h.config.Nodes == nil || h.Sessions.Link(machineID) != nil {
		return nil
	}
	return h.config.Nodes.Reach(ctx, machineID)
}

// DescribeAnywhere is [Hub.Describe] for machines that may be on other nodes.
func (h *Hub) DescribeAnywhere(ctx context.Context, machines ...store.Machine) ([]api.Machine, error) {
	described := make([]api.Machine, len(machines))
	for i, machine := range machines {
		described[i] = h.Describe(machine)
	}
	if h.config.Nodes == nil {
		return described, nil
	}
	return described, h.config.Nodes.Complete(ctx, described)
}
