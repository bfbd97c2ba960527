package endpoint

import (
	"time"

	"github.com/agentteam/agentteam/session/remote"
)

// change describes a mutation of files. Its time allows for copying a large tree
// to a trash that is on another disk.
func change(id string, body int64) remote.Descriptor {
	return remote.Descriptor{
		ID: id, Version: 1, Policy: remote.ElasticDemand, Timeout: 10 * time.Minute,
		Warm: remote.WarmMetadata{Safety: remote.DemandOnly}, Limits: remote.Limits{RequestBody: body},
	}
}

// sessionRead describes a read that needs no link of its own.
func sessionRead(id string, timeout time.Duration) remote.Descriptor {
	return remote.Descriptor{
		ID: id, Version: 1, Policy: remote.SessionPreferred, SafeRetry: true, Timeout: timeout,
		Warm: remote.WarmMetadata{Safety: remote.ReadOnly},
	}
}

// warmRead admits an endpoint to the default warm profile. Warm links are opened
// before anyone has asked for anything, and a request that fails on one is sent
// again, so only an endpoint that changes nothing belongs there.
func warmRead(rationale string) remote.WarmMetadata {
	return remote.WarmMetadata{Eligible: true, Profile: remote.DefaultProfile, Safety: remote.ReadOnly, Rationale: rationale}
}
