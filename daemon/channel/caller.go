package channel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/client"
)

// linkPatience is how long an agent's call waits for a server that is away. Runtimes
// give up on a tool after a minute.
const linkPatience = 20 * time.Second

// A refused token's successor is looked for tokenLooks times.
const (
	tokenLooks = 20
	tokenPause = 50 * time.Millisecond
)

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
	token := c.outlet.credential(c.agent).token
	response, err := c.send(r, r.Body, token)
	// A new link's token comes a moment after the link. A refused call has done nothing.
	if err != nil || response.StatusCode != http.StatusUnauthorized || r.Body != nil && r.GetBody == nil {
		return response, err
	}
	for range tokenLooks {
		if next := c.outlet.credential(c.agent).token; next != token {
			response.Body.Close()
			body := r.Body
			if body != nil {
				body, _ = r.GetBody() // It is in memory.
			}
			return c.send(r, body, next)
		}
		time.Sleep(tokenPause)
	}
	return response, nil
}

func (c caller) send(r *http.Request, body io.ReadCloser, token string) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set(api.TurnHeader, c.turn)
	if body != nil && body != http.NoBody {
		r.Body = c.outlet.client.Pacer().Body(body)
	}
	response, err := c.outlet.transport.RoundTrip(r)
	if err != nil && r.Method != http.MethodGet {
		err = fmt.Errorf("the server's answer was lost, so look whether this took effect before you repeat it (%w)", err)
	}
	return response, err
}
