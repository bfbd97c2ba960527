package enrol

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/quictransport"
)

const probeTimeout = 6 * time.Second

// TCP comes first, because its failures say more than UDP's silence.
var (
	tcpCarriers = []quictransport.Carrier{quictransport.WebSocket, quictransport.HTTP2}
	anyCarrier  = append(slices.Clip(tcpCarriers), quictransport.QUIC)
)

// reach succeeds as soon as any of the carriers does, and otherwise gives the
// failure of the first. It sends no secret.
func reach(ctx context.Context, dialer *quictransport.Dialer, carriers []quictransport.Carrier) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	errs := make([]error, len(carriers))
	var probes sync.WaitGroup
	for i, carrier := range carriers {
		probes.Go(func() {
			if _, errs[i] = dialer.Probe(ctx, carrier); errs[i] == nil {
				cancel()
			}
		})
	}
	probes.Wait()
	if slices.Contains(errs, nil) {
		return nil
	}
	return errs[0]
}
