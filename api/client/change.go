package client

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/agentteam/agentteam/api"
	"github.com/agentteam/agentteam/session/remote"
)

// mutate sends a request that must not be repeated blindly. If all of it may have
// left and the server's own answer did not come, the error has the code
// OUTCOME_UNKNOWN, just as when the server loses the machine.
func mutate[T any](ctx context.Context, c *Client, method, route string, body io.Reader) (T, error) {
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }})
	value, err := decode[T](c.send(ctx, method, route, body)) //nolint:bodyclose // decode closes it
	if _, answered := errors.AsType[*api.Problem](err); err == nil || answered || !sent.Load() {
		return value, err
	}
	if archive, ok := body.(archiveBody); ok && !archive.stop() {
		return value, err
	}
	return value, &api.Problem{
		Code:   string(remote.CodeOutcomeUnknown),
		Detail: "The request was sent but no answer came (" + err.Error() + "), so it may or may not have been carried out. Look before you repeat it.",
	}
}

func overwriting(overwrite bool) string { return "?overwrite=" + strconv.FormatBool(overwrite) }

func (c *Client) folder(at Location) string {
	return c.folders(at.Machine) + "/" + url.PathEscape(at.Folder)
}

// Check says whether size bytes could be written at a place. It changes nothing.
func (c *Client) Check(ctx context.Context, at Location, size int64) (api.Target, error) {
	return get[api.Target](ctx, c, c.inFolder("target", at)+"?size="+strconv.FormatInt(size, 10))
}

// Delete moves a file, a link or a whole directory to its folder's trash.
func (c *Client) Delete(ctx context.Context, at Location) (api.Change, error) {
	return mutate[api.Change](ctx, c, http.MethodDelete, c.inFolder("files", at), nil)
}

// Trash lists all of a folder's trash, newest first.
func (c *Client) Trash(ctx context.Context, folder Location) ([]api.TrashItem, error) {
	items := []api.TrashItem{}
	for cursor := ""; ; {
		page, err := get[api.Trash](ctx, c, c.folder(folder)+"/trash?cursor="+url.QueryEscape(cursor))
		if items, cursor = append(items, page.Items...), page.Next; err != nil || cursor == "" {
			return items, err
		}
	}
}

// RestoreFromTrash puts all of an item back, or none of it.
func (c *Client) RestoreFromTrash(ctx context.Context, folder Location, id string, overwrite bool) (api.Change, error) {
	return mutate[api.Change](ctx, c, http.MethodPost, c.folder(folder)+"/trash/"+url.PathEscape(id)+"/restore"+overwriting(overwrite), nil)
}

// PurgeFromTrash removes an item for good.
func (c *Client) PurgeFromTrash(ctx context.Context, folder Location, id string) (api.TrashItem, error) {
	return mutate[api.TrashItem](ctx, c, http.MethodDelete, c.folder(folder)+"/trash/"+url.PathEscape(id), nil)
}

// Unshare ends the sharing of a folder. Its files stay as they are.
func (c *Client) Unshare(ctx context.Context, folder Location) error {
	_, err := mutate[struct{}](ctx, c, http.MethodDelete, c.folder(folder), nil)
	return err
}
