package server

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/agentteam/agentteam/server/chat"
	"github.com/agentteam/agentteam/server/cluster"
	"github.com/agentteam/agentteam/server/httpapi"
	"github.com/agentteam/agentteam/server/hub"
)

// This file and node_data.go have all that a server on PostgreSQL is composed of beyond one on SQLite.

// join makes the server a node, if its database can be shared, and returns what its parts
// know of the others. Those are nil for a server that is alone.
func (s *Server) join(ctx context.Context, blobs string) (_ hub.Nodes, _ chat.Nodes, err error) {
	data := s.data
	if !data.store.Shared() {
		if s.config.NodeURL != "" {
			err = errors.New("--node-url is for one of several nodes, and needs --database")
		}
		return nil, nil, err
	}
	nodeURL, err := parseURL("--node-url", cmp.Or(s.config.NodeURL, guessURL(s.sockets.tcp.Addr().(*net.TCPAddr)).String()))
	if err != nil {
		return nil, nil, err
	}
	s.node, err = cluster.Join(ctx, cluster.Config{
		Store: data.store, URL: nodeURL.String(), Dir: data.dir, Blobs: blobs, Identity: data.identity, Pin: data.pin, Logger: s.config.Logger,
	})
	if err != nil {
		return nil, nil, err
	}
	data.identity = s.node.Identity
	// A guess must not take the load balancer's place in join strings.
	if recorded, err := data.URL(ctx); err == nil && s.config.URL == "" && s.node.HasCompany() {
		if s.url, err = parsePublicURL(recorded); err != nil {
			return nil, nil, err
		}
	}
	return s.node, s.node, data.auth.ShareGuesses(ctx)
}

// startNode comes once all parts are made.
func (s *Server) startNode() {
	s.data.identity.AdmitTwins(s.tls)
	s.api.Handler = s.node.Route(s.api.Handler, httpapi.Refuse)
	s.node.Start(cluster.Parts{Hub: s.hub, Chat: s.chat, Reschedule: s.work.Reschedule, ForgetMemory: s.memory.Forget})
}

// unlessTroubled leaves the handler of a server that is alone as it is.
func (s *Server) unlessTroubled(next http.HandlerFunc) http.HandlerFunc {
	if s.node == nil {
		return next
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.node.Trouble(r); err != nil {
			httpapi.Refuse(w, err)
		} else {
			next(w, r)
		}
	}
}

// NodeURL leads to this node alone. It is empty on SQLite.
func (s *Server) NodeURL() string {
	if s.node == nil {
		return ""
	}
	return s.node.URL
}
