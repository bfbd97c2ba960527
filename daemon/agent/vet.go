package agent

import (
	"context"

	"github.com/agentteam/agentteam/api"
)

// Vet is [Runtimes.Check] for a new agent. It also asks about the login, which takes a
// run of the program, and warns if there is none.
func (r *Runtimes) Vet(ctx context.Context, launch Launch) (warning string, err error) {
	driver, h, err := r.resolve(ctx, launch)
	if err == nil && h.Provider == nil && driver.Login(ctx, h.Program) == api.LoggedOut {
		warning = h.info.Name + " is not logged in: on the machine, " + h.info.Login
	}
	return warning, err
}
