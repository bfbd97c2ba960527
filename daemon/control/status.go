package control

import (
	"context"
	"net/http"
	"runtime"

	"github.com/agentteam/agentteam/daemon/channel"
)

// Status is a daemon's account of itself. It holds no secret.
type Status struct {
	Running bool `json:"running"`
	*Identity
	URL      string `json:"url,omitempty"`
	Orphaned bool   `json:"orphaned,omitempty"`
	// KeepRunning tells an application that quits to leave its daemon be.
	KeepRunning bool `json:"keep_running,omitempty"`
	// Turns counts the agents' turns that are under way.
	Turns int `json:"turns"`
	// Goroutines shows a leak.
	Goroutines int `json:"goroutines,omitempty"`
	// ProfileProblem says why the profile's file is not in effect.
	ProfileProblem string           `json:"profile_problem,omitempty"`
	Servers        []channel.Status `json:"servers"`
}

func (l *Listener) status(config Config) Status {
	identity := l.Identity()
	status := Status{
		Running: true, Identity: &identity, URL: l.url, Orphaned: identity.Owner.Orphaned(),
		KeepRunning: config.Profile.Current().Desktop.KeepRunning, Turns: config.Daemon.Turns(), Servers: config.Daemon.Status(),
		Goroutines: runtime.NumGoroutine(),
	}
	if err := config.Profile.Problem(); err != nil {
		status.ProfileProblem = err.Error()
	}
	return status
}

// Ask returns the status of a home's daemon, or [ErrNotRunning].
func Ask(ctx context.Context, home string) (status Status, err error) {
	c, err := Attach(ctx, home)
	if err == nil {
		err = c.call(ctx, http.MethodGet, statusRoute, request{}, &status)
	}
	return status, err
}
