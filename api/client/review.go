package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/api/endpoint"
)

func (c *Client) review(view string, at Location, sides endpoint.Sides, query url.Values) string {
	for name, value := range map[string]string{"path": at.Path, "base": sides.Ref, "merge_base": sides.MergeBase, "point": sides.Point, "to": sides.To} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return c.folder(at) + "/review/" + view + "?" + query.Encode()
}

// Summary says where a folder stands, and how much has changed at a place in it.
func (c *Client) Summary(ctx context.Context, at Location, sides endpoint.Sides) (endpoint.Summary, error) {
	return get[endpoint.Summary](ctx, c, c.review("summary", at, sides, url.Values{}))
}

// ChangedFiles returns all pages of the changes at a place as one.
func (c *Client) ChangedFiles(ctx context.Context, at Location, sides endpoint.Sides) (api.ChangedFiles, error) {
	all := api.ChangedFiles{Files: []api.ChangedFile{}}
	for query := (url.Values{"limit": {strconv.Itoa(endpoint.MaxPageSize)}}); ; {
		page, err := get[api.ChangedFiles](ctx, c, c.review("files", at, sides, query))
		all.Files, all.NotCompared = append(all.Files, page.Files...), append(all.NotCompared, page.NotCompared...)
		if err != nil || page.Next == "" {
			return all, err
		}
		query.Set("cursor", page.Next)
	}
}

// Diff starts reading a patch. If it is cut short, Read fails instead of ending.
func (c *Client) Diff(ctx context.Context, at Location, sides endpoint.Sides) (io.ReadCloser, error) {
	resp, err := c.send(ctx, http.MethodGet, c.review("diff", at, sides, url.Values{}), nil)
	if err != nil {
		return nil, err
	}
	if resp.Header.Get("Content-Type") != api.DiffType {
		_ = resp.Body.Close()
		return nil, foreign(resp)
	}
	return resp.Body, nil
}

// Points lists a folder's recovery points.
func (c *Client) Points(ctx context.Context, folder Location) (endpoint.Points, error) {
	return get[endpoint.Points](ctx, c, c.folder(folder)+"/points")
}

// SavePoint makes a recovery point.
func (c *Client) SavePoint(ctx context.Context, folder Location, label string) (endpoint.Point, error) {
	body, _ := json.Marshal(api.NewPoint{Label: label}) // A string cannot fail.
	return mutate[endpoint.Point](ctx, c, http.MethodPost, c.folder(folder)+"/points", bytes.NewReader(body))
}

// RestorePoint puts files back as a recovery point has them, or previews that.
func (c *Client) RestorePoint(ctx context.Context, folder Location, point string, request api.RestoreRequest) (api.Restored, error) {
	body, _ := json.Marshal(request) // Strings and booleans cannot fail.
	route := c.folder(folder) + "/points/" + url.PathEscape(point) + "/restore"
	if request.Preview {
		return decode[api.Restored](c.send(ctx, http.MethodPost, route, bytes.NewReader(body))) //nolint:bodyclose // decode closes it
	}
	return mutate[api.Restored](ctx, c, http.MethodPost, route, bytes.NewReader(body))
}
