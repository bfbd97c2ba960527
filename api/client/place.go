package client

import (
	"context"
	"net/http"

	"github.com/agentteam/agentteam/api"
)

// Place asks what the client's token, which is a machine key, stands for.
func (c *Client) Place(ctx context.Context) (api.Place, error) {
	return decode[api.Place](c.send(ctx, http.MethodGet, "/enrolments/current", nil)) //nolint:bodyclose // decode closes it
}
