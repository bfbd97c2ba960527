package channel

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// linkPatience is how long an agent's call waits for a server that is away. Runtimes
// give up on a tool after a minute.
const linkPatience = 20 * time.Second

var errAway = errors.New("the machine is not connected to the AgentTeam server, so nothing was done: try again later")

// Server returns a client that calls the server as an agent, in one of its turns.
func (o *Outlet) Server(agent, turn string) *client.Client {
	server := client.New(o.url, "", caller{o, agent, turn})
	server.Workspace = o.credential(agent).workspace
	return server
}

func (o *Outlet) credential(agent string) credential {
	known, _ := o.credentials.Load(agent)
	as, _ := known.(credential)
	return as
}

// caller takes the agent's token as late as it can, because each new link replaces it.
type caller struct {
	outlet      *Outlet
	agent, turn string
}

func (c caller) RoundTrip(r *http.Request) (*http.Response, error) {
	patience, cancel := context.WithTimeout(r.Context(), linkPatience)
	defer cancel()
	if c.outlet.client.Await(patience) != nil {
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, errAway
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.outlet.credential(c.agent).token)
	r.Header.Set(api.TurnHeader, c.turn)
	return c.outlet.transport.RoundTrip(r)
}
