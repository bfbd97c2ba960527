package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/quictransport"
	"github.com/agentteam/agentteam/server/store"
)

// What nodes ask of each other, beside forwarding. Each takes a list of machine IDs.
const (
	answersPath  = "/node/answers"
	describePath = "/node/describe"

	dialLimit = 2 * time.Second
	// askLimit leaves time for the other node to wait for a daemon's answer.
	askLimit = 4 * time.Second
)

func newTransport(identity *quictransport.Identity) *http.Transport {
	return &http.Transport{
		DialContext:         (&net.Dialer{Timeout: dialLimit}).DialContext,
		TLSClientConfig:     identity.TwinConfig(),
		TLSHandshakeTimeout: dialLimit,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		IdleConnTimeout:     time.Minute,
		// A body waits until the other node wants it, so that a refusal leaves it unread.
		ExpectContinueTimeout: time.Hour,
		HTTP2:                 &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 20, SendPingTimeout: time.Second, PingTimeout: store.NodeSilence},
	}
}

// FromNode reports whether another node is at the far end. It is true only on a connection that [quictransport.Identity.AdmitTwins] has let
// in, since no other asks its client for a certificate.
func FromNode(state *tls.ConnectionState) bool {
	return state != nil && len(state.PeerCertificates) > 0
}

func (n *Node) ask(ctx context.Context, node, path string, machineIDs []string, answer any) error {
	limited, cancel := context.WithTimeout(ctx, askLimit)
	defer cancel()
	body, _ := json.Marshal(machineIDs)
	request, err := http.NewRequestWithContext(limited, http.MethodPost, node+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := n.peers.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func (n *Node) answer(w http.ResponseWriter, r *http.Request) {
	var ids []string
	switch err := json.NewDecoder(r.Body).Decode(&ids); {
	case err == nil && r.URL.Path == answersPath:
		_ = json.NewEncoder(w).Encode(slices.ContainsFunc(ids, func(id string) bool { return n.Hub.Sessions.Answers(r.Context(), id) }))
	case err == nil && r.URL.Path == describePath:
		machines := map[string]api.Machine{}
		for _, id := range ids {
			machines[id] = n.Hub.Describe(store.Machine{ID: id})
		}
		_ = json.NewEncoder(w).Encode(machines)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

// answersOn reports whether a machine's daemon answers on its link to a node. If the
// node itself does not, that link is of no use either.
func (n *Node) answersOn(ctx context.Context, node, machineID string) (answers bool) {
	return n.ask(ctx, node, answersPath, []string{machineID}, &answers) == nil && answers
}

// Complete fills in how those machines are connected that other nodes hold. Where the node
// does not answer, a machine stays offline, as requests would find it.
func (n *Node) Complete(ctx context.Context, machines []api.Machine) error {
	unlinked := map[string]*api.Machine{}
	for i, machine := range machines {
		if !machine.Online {
			unlinked[machine.ID] = &machines[i]
		}
	}
	if len(unlinked) == 0 {
		return nil
	}
	seats, err := n.Store.View(ctx).Seats(slices.Collect(maps.Keys(unlinked))...)
	byNode := map[string][]string{}
	for _, seat := range seats {
		if n.isElsewhere(seat) {
			byNode[seat.Node] = append(byNode[seat.Node], seat.Machine)
		}
	}
	var asking sync.WaitGroup
	for node, ids := range byNode {
		asking.Go(func() {
			var described map[string]api.Machine
			if n.ask(ctx, node, describePath, ids, &described) != nil {
				return
			}
			for _, id := range ids {
				here, there := unlinked[id], described[id]
				there.ID, there.Name, there.Revoked = here.ID, here.Name, here.Revoked
				*here = there
			}
		})
	}
	asking.Wait()
	return err
}
