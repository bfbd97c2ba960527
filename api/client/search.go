package client

import (
	"cmp"
	"context"
	"net/url"
	"strconv"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

// Query is what to search for. Letter case matters only if Text has a capital.
type Query struct {
	Text string
	// Regexp makes Text an RE2 expression.
	Regexp bool
	// In is "names", "contents", or empty for both.
	In string
	// Ignored takes in what git ignores.
	Ignored bool
	// Limit is zero for the default.
	Limit int
}

// Search finds names and lines in a directory and all below it.
func (c *Client) Search(ctx context.Context, dir Location, query Query) (api.Matches, error) {
	return get[api.Matches](ctx, c, c.inFolder("search", dir)+"?"+url.Values{
		"q": {query.Text}, "regexp": {strconv.FormatBool(query.Regexp)}, "in": {cmp.Or(query.In, "both")},
		"ignored": {strconv.FormatBool(query.Ignored)}, "limit": {strconv.Itoa(cmp.Or(query.Limit, endpoint.DefaultMatches))},
	}.Encode())
}

// Scan gives the size and git state of each of a machine's folders.
func (c *Client) Scan(ctx context.Context, machine string) (api.Scan, error) {
	return get[api.Scan](ctx, c, c.machines()+"/"+url.PathEscape(machine)+"/scan")
}
