package channel

import (
	"time"

	"github.com/agentteam/agentteam/daemon/folder"
	"github.com/agentteam/agentteam/daemon/profile"
	"github.com/agentteam/agentteam/quictransport"
)

// Status is how things stand with one server. It holds no secret.
type Status struct {
	Name      string `json:"name"`
	URL       string `json:"url"`
	Machine   string `json:"machine"`
	Connected bool   `json:"connected"`
	// Carrier, Why it is that one, and RoundTrip describe the Session Link.
	Carrier   quictransport.Carrier `json:"carrier,omitempty"`
	Why       string                `json:"why,omitempty"`
	RoundTrip float64               `json:"round_trip_ms,omitempty"`
	Since     time.Time             `json:"since,omitzero"`
	// Problem says why there is no link.
	Problem string `json:"problem,omitempty"`
	// Quarantined is set until the server is repaired.
	Quarantined bool           `json:"quarantined,omitempty"`
	Links       []LinkStatus   `json:"links"`
	Folders     []FolderStatus `json:"folders"`
}

// LinkStatus is an open Elastic Request Link.
type LinkStatus struct {
	Purpose string    `json:"purpose"`
	Carrier string    `json:"carrier"`
	Busy    bool      `json:"busy"`
	Since   time.Time `json:"since"`
}

// FolderStatus is a shared folder.
type FolderStatus struct {
	Name      string `json:"name"`
	Path      string `json:"path"`
	Writable  bool   `json:"writable"`
	Available bool   `json:"available"`
}

// Describe gives what can be said of a server without a daemon.
func Describe(server profile.Server) Status {
	status := Status{Name: server.Name, URL: server.URL, Machine: server.Machine, Links: []LinkStatus{}, Folders: []FolderStatus{}}
	for _, share := range server.Shares() {
		status.Folders = append(status.Folders, FolderStatus{share.Name, share.Dir, share.Writable, folder.New(share).Available()})
	}
	return status
}

func (c *channel) status() Status {
	status, link := Describe(*c.server.Load()), c.client.Status()
	status.Connected, status.Since, status.Problem = link.Connected, link.Since, link.Problem
	if link.Connected {
		status.Carrier, status.Why = link.Carrier, link.Why
		status.RoundTrip = float64(link.RTT.Microseconds()) / 1000
	}
	for _, open := range c.links.Open() {
		status.Links = append(status.Links, LinkStatus{open.Purpose, open.Carrier, open.Busy, open.Since})
	}
	return status
}
